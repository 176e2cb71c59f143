import os

import pytest
from hypothesis import settings

from tests.fake_honcho import FakeHoncho
from tests.world import World

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """An empty HOME, and no setting of the machine that runs the tests."""
    for name in list(os.environ):
        if name.startswith(("HONCHO_", "HERMES_", "CLAUDE_", "XDG_")) and not name.startswith("HONCHO_TEST_"):
            monkeypatch.delenv(name)
    folder = tmp_path / "home"
    folder.mkdir()
    monkeypatch.setenv("HOME", str(folder))
    monkeypatch.setenv("USER", "ada")
    monkeypatch.setenv("HONCHO_INSPECTOR_HOME", str(folder / "inspector"))
    return folder


@pytest.fixture
def fake():
    with FakeHoncho() as server:
        yield server


@pytest.fixture
def local(home):
    world = World({"store": home / "inspector" / "memory.db"}).seed()
    yield world
    world.close()


@pytest.fixture
def remote(fake):
    world = World({"url": fake.url}, fake).seed()
    yield world
    world.close()


@pytest.fixture(params=["local", "remote"])
def world(request):
    return request.getfixturevalue(request.param)
