import json
import os
import subprocess

import pytest

from inspector.config.load import load
from inspector.config.settings import Request


class Machine:
    """A home folder to put real settings files in."""

    def __init__(self, home):
        self.home = home
        self.config_file = home / "inspector" / "config.toml"

    def write(self, name, content):
        path = self.home / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content if isinstance(content, str) else json.dumps(content))
        return path

    def toml(self, text):
        return self.write(self.config_file, text)

    def hermes(self, block=None, **root):
        return self.write(".hermes/honcho.json", root | ({"hosts": {"hermes": block}} if block else {}))

    def shared(self, block=None, **root):
        return self.write(".honcho/config.json", root | ({"hosts": {"claude_code": block}} if block else {}))

    def folder(self, name):
        (self.home / name).mkdir(parents=True, exist_ok=True)
        return self.home / name

    def git(self, name, *args):
        author = ["-c", "user.name=Ada", "-c", "user.email=ada@example.com"]
        subprocess.run(["git", *author, *args], cwd=self.folder(name), check=True, capture_output=True)

    def repository(self, name, worktree=None):
        self.git(name, "init", "-b", "main")
        if worktree:
            self.git(name, "commit", "--allow-empty", "-m", "Start")
            self.git(name, "worktree", "add", "-b", "Fix/Cart", self.home / worktree)
        return self.home / name

    def request(self, cwd="shop", env=None, **flags):
        return Request(cwd=self.folder(cwd), env={**os.environ, **(env or {})}, **flags)

    def load(self, **request):
        return load(self.request(**request))

    def settings(self, **request):
        return self.load(**request).settings

    def connection(self, **request):
        settings = self.settings(**request)
        return settings.base_url, settings.api_key


@pytest.fixture
def machine(home):
    return Machine(home)
