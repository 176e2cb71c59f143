"""Real turns through the real hermes-agent, with a stand-in model.

Outside this folder, import the fixtures `hermes_python` and `launch_hermes`:

    hermes = launch_hermes()
    hermes.configure("honcho", baseUrl=fake.url, peerName="ada")
    seen = hermes.agent().say("Which tea do I like?")
"""

import fcntl
import json
import os
import subprocess
import uuid
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

import platformdirs
import pytest

from tests.hermes.model import Model

VERSION = "0.19.0"
# Taken before any test has its temporary HOME, where uv would find neither its cache nor its Pythons.
_REAL_ENV = dict(os.environ)
_CACHE = platformdirs.user_cache_path("honcho-inspector-tests")


@pytest.fixture(scope="session")
def hermes_python():
    """Hermes needs an older Python, so it gets an environment of its own, built once for all runs."""
    folder = _CACHE / f"hermes-{VERSION}"
    python, ready = folder / "bin" / "python", folder / "ready"
    _CACHE.mkdir(parents=True, exist_ok=True)
    with (_CACHE / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (ready.exists() and python.exists()):
            _uv("venv", "--clear", "--no-project", "--python", ">=3.11,<3.14", folder)
            _uv("pip", "install", "--python", python, f"hermes-agent[honcho]=={VERSION}")
            ready.touch()
    return python


def _uv(*arguments):
    command = [_REAL_ENV.get("UV", "uv"), *arguments]
    done = subprocess.run(command, env=_REAL_ENV, cwd=_CACHE, capture_output=True, text=True)
    if done.returncode:
        pytest.fail(f"uv could not build Hermes's environment:\n{done.stderr}", pytrace=False)


@pytest.fixture
def launch_hermes(hermes_python, home):
    """Starts a Hermes process in the test's HOME. Keywords are added to its environment."""
    with ExitStack() as stack:
        yield lambda **env: stack.enter_context(Hermes(hermes_python, home, **env))


class Seen(NamedTuple):
    """What the model was sent for one prompt."""

    system: str
    prompt: str  # with whatever was injected
    tools: list[str]
    messages: list[dict]


class Hermes:
    """One Hermes process. It works in HOME/project."""

    def __init__(self, python, home, **env):
        self.model = Model()
        self.log = home.parent / f"hermes-{uuid.uuid4().hex}.log"  # all that would reach the user's terminal
        self._settle(home, env)
        with self.log.open("w") as log:
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": log}
            command = [python, "-I", Path(__file__).with_name("driver.py")]
            self.process = subprocess.Popen(command, env=self.env, cwd=self.cwd, text=True, **pipes)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.exit()
        self.process.stdout.close()
        self.model.shutdown()
        self.model.server_close()

    def _settle(self, home, env):
        self.home, self.cwd = home / ".hermes", home / "project"
        self.home.mkdir(parents=True, exist_ok=True)
        self.cwd.mkdir(exist_ok=True)
        places = {"HOME": home, "HERMES_HOME": self.home, "HONCHO_INSPECTOR_HOME": home / "inspector"}
        self.env = {name: str(value) for name, value in ({"PATH": os.defpath} | places | env).items() if value}

    def move(self, home, **env):
        """Go on in another HOME. It saves the seconds that Hermes takes to start."""
        self._settle(home, env)
        self.model.script.clear()
        self.do("move", env=self.env, cwd=str(self.cwd))

    def configure(self, provider, home=None, more=None, **honcho):
        """Write config.yaml, with `more` in it, and honcho.json if there are keys for it."""
        home = home or self.home
        home.mkdir(parents=True, exist_ok=True)
        model = {"provider": "custom", "default": "stub", "base_url": self.model.url, "api_key": "x"}
        config = {
            "model": model | {"context_length": 128_000},
            "memory": {"provider": provider},
            "model_catalog": {"enabled": False},
            "security": {"allow_lazy_installs": False, "tirith_enabled": False},
            "auxiliary": {"title_generation": {"enabled": False}},
        }
        (home / "config.yaml").write_text(json.dumps(config | (more or {})))
        if honcho:
            (home / "honcho.json").write_text(json.dumps(honcho))

    def do(self, action, **arguments):
        print(json.dumps([action, arguments]), file=self.process.stdin, flush=True)
        reply = json.loads(self.process.stdout.readline() or json.dumps({"error": self.log.read_text()}))
        assert "error" not in reply, reply["error"]
        return reply["result"]

    def agent(self, home=None, **options):
        """`options` are those of Hermes's `AIAgent`; with `resume`, the stored history of `session_id` is loaded."""
        return Agent(self, home or self.home, options)

    def exit(self):
        self.process.stdin.close()
        try:
            return self.process.wait(30)
        finally:
            self.process.kill()


class Agent:
    def __init__(self, hermes, home, options):
        self._hermes, self._name = hermes, uuid.uuid4().hex
        self.session = self.do("new", home=str(home), url=hermes.model.url, **options)

    def do(self, action, **arguments):
        return self._hermes.do(action, name=self._name, **arguments)

    def say(self, prompt, *answers):
        """One turn, in which the model gives these answers. Returns once the provider has been given it to save."""
        model = self._hermes.model
        model.script += answers
        self.do("turn", prompt=prompt)
        messages, tools = model.requests[-1]["messages"], model.requests[-1].get("tools", [])
        prompts = [message["content"] for message in messages if message["role"] == "user"]
        return Seen(messages[0]["content"], prompts[-1], [tool["function"]["name"] for tool in tools], messages)

    def use(self, tool, **arguments):
        """A turn in which the model calls one tool. Returns the tool's answer."""
        answer = self.say("ok", (tool, arguments)).messages[-1]["content"]
        return json.JSONDecoder().raw_decode(answer)[0]

    @property
    def warnings(self):
        return self.do("warnings")

    def close(self):
        self.do("close")
