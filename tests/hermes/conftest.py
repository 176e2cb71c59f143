import json
import subprocess
import sys
import time

import pytest

from inspector.config.load import load
from inspector.config.settings import Request
from inspector.hosts.hermes.install import NAME, install
from inspector.model import Scope
from inspector.service import Service, edits
from tests.hermes.harness import Hermes, hermes_python, launch_hermes  # noqa: F401

TEA, BIKE = "Ada drinks oolong tea", "Ada rides a green bicycle"


def until(condition):
    """The first true value."""
    deadline = time.monotonic() + 20
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return value


class World:
    """Hermes with our plugin, and a server that knows two things about Ada."""

    def __init__(self, hermes, fake):
        self.hermes, self.fake, self.agent = hermes, fake, hermes.agent

    def set_up(self, home=None, more=None, **honcho):
        home = home or self.hermes.home
        usual = {"baseUrl": self.fake.url, "peerName": "ada", "writeFrequency": "turn", "dialecticCadence": 0}
        # Waits are long, so that a busy machine makes no recall late.
        usual |= {"firstTurnBaseWait": 6}
        chosen = {key: value for key, value in (usual | honcho).items() if value is not None}
        self.hermes.configure("", home, more, **chosen)
        install(Request(host="hermes", hermes_home=home))
        if not self.own_file.exists():
            self.own_file.parent.mkdir(exist_ok=True)
            self.own_file.write_text("recall_wait = 5\n")
        return self

    @property
    def own_file(self):
        return self.hermes.home.with_name("inspector") / "config.toml"

    @property
    def plugin(self):
        return self.hermes.home / "plugins" / NAME

    @property
    def service(self):
        return Service(load(Request(host="hermes", cwd=self.hermes.cwd)))

    def seed(self, *texts, observer="hermes", observed="ada", workspace="hermes"):
        rows = [{"observer": observer, "observed": observed, "content": text} for text in texts]
        return self.fake.seed_conclusions(workspace, rows)

    def set_card(self, *lines, scope=("hermes", "ada")):
        edits.set_card(self.service, self.service.card(Scope(*scope)), lines)

    def cli(self, *arguments):
        """Another process, as the user's terminal is."""
        command = [sys.executable, "-m", "inspector", "--host", "hermes", "--json", *arguments]
        done = subprocess.run(command, cwd=self.hermes.cwd, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    def turns(self):
        rows = self.service.journal.db.rows("SELECT record FROM turns ORDER BY id")
        return [json.loads(record) for (record,) in rows]

    def stored(self, count=0, workspace="hermes", field="content"):
        """The server's messages, once there are so many."""
        until(lambda: len(self.fake.messages(workspace)) >= count)
        return [message[field] for message in self.fake.messages(workspace)]

    def conclusions(self):
        return sorted((row.observer, row.observed, row.content) for row in self.service.conclusions())


@pytest.fixture(scope="session")
def running_hermes(hermes_python, tmp_path_factory):  # noqa: F811
    with Hermes(hermes_python, tmp_path_factory.mktemp("hermes") / "home") as hermes:
        yield hermes


@pytest.fixture
def bare(running_hermes, fake, home):
    """Nothing is set up or stored yet. Tests share the Hermes process, but not our child."""
    running_hermes.move(home)
    yield World(running_hermes, fake)
    fake.heal()
    running_hermes.move(home)


@pytest.fixture
def world(bare):
    bare.ids = bare.seed(TEA, BIKE)
    return bare.set_up()
