"""A stand-in for Claude Code: it runs whatever `install claude` has registered, as the host's documents describe."""

import json
import os
import re
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import tomlkit

from inspector.config.load import load
from inspector.config.settings import Request
from inspector.hosts.claude.install import install
from inspector.journal import Journal
from inspector.service import Service

PROGRAM = str(Path(sys.executable).with_name("honcho-inspector"))


def told(answer):
    return answer.get("hookSpecificOutput", {}).get("additionalContext", "")


def until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it never came about"
        time.sleep(0.02)


class Claude:
    def __init__(self, home, **settings):
        self.home = home
        self.project = home / "shop"
        self.project.mkdir()
        self.config = home / "inspector" / "config.toml"
        self.config.parent.mkdir(exist_ok=True)
        self.settings = {}
        self.set(**{"keep_pooled": [str(self.project)], **settings})
        self.journal = Journal(home / "inspector" / "journal.db")
        install(Request(host="claude", config=self.config), None)
        self.registered = json.loads((home / ".claude" / "settings.json").read_text())

    def set(self, **settings):
        self.settings |= settings
        self.config.write_text(tomlkit.dumps({key: value for key, value in self.settings.items() if value is not None}))

    def service(self):
        return Service(load(Request(host="claude", cwd=self.project)))

    def turns(self):
        return list(self.journal.turns.each())

    def send(self, event, chat="chat-1", env=None, **fields):
        """The hook's JSON answer, with `{}` for none."""
        [group] = self.registered["hooks"][event]
        if not re.fullmatch(group.get("matcher", ".*"), fields.get("tool_name", "")):
            return {}
        data = {"session_id": chat, "cwd": str(self.project), "hook_event_name": event, **fields}
        return json.loads(self.run(group["hooks"][0]["command"], data, env) or "{}")

    def run(self, command, data, env=None):
        env = {**os.environ, "CLAUDE_PID": str(os.getpid()), **(env or {})}
        text = json.dumps(data, default=str)
        done = subprocess.run(command, shell=True, input=text, text=True, capture_output=True, env=env, cwd=self.home)
        assert (done.returncode, done.stderr) == (0, "")
        return done.stdout

    def start(self, source="startup", **fields):
        return self.send("SessionStart", source=source, **fields)

    def say(self, prompt, **fields):
        return self.send("UserPromptSubmit", prompt=prompt, **fields)

    def reply(self, text, **fields):
        return self.send("Stop", last_assistant_message=text, stop_hook_active=False, **fields)

    def use(self, tool, **tool_input):
        return self.send("PostToolUse", tool_name=tool, tool_input=tool_input, tool_response={"stdout": "its output"})

    def status(self, chat="chat-1"):
        return self.run(self.registered["statusLine"]["command"], {"session_id": chat}).removesuffix("\n")

    def working(self):
        """Whether a worker of ours is alive. Each has this test's config file on its command line."""
        for process in Path("/proc").glob("[0-9]*"):
            with suppress(OSError):
                if f"{self.config}\0hook".encode() in (process / "cmdline").read_bytes():
                    return True
        return False

    def settle(self):
        until(lambda: not self.working())
