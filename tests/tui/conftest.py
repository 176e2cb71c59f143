import threading
from itertools import islice

import pytest

from inspector.config.load import load
from inspector.config.settings import Request
from inspector.diagnose import demo
from inspector.errors import InspectorError
from inspector.service import Service
from inspector.tui import desk, jobs


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture(autouse=True)
def no_surprises(monkeypatch):
    """The app shows an unexpected exception as a message. A test must fail on it."""
    surprises, explain = [], jobs.explain

    def note(error):
        if not isinstance(error, InspectorError | OSError):
            surprises.append(error)
        return explain(error)

    monkeypatch.setattr(jobs, "explain", note)
    monkeypatch.setattr(desk, "HEALTH_SECONDS", 0.2)
    monkeypatch.delenv("NO_COLOR", raising=False)
    yield
    if surprises:
        raise surprises[0]


@pytest.fixture
def script(tmp_path):
    """The demo's store, and its conversation played up to the wrong answer."""
    config, stop = demo.create(tmp_path), threading.Event()
    turns = demo.play(config, stop, pace=0)
    list(islice(turns, len(demo.SCRIPT) + 1))
    yield config, turns
    stop.set()


@pytest.fixture
def config(script):
    return script[0]


@pytest.fixture
def service(config):
    return Service(config)


@pytest.fixture
def remote(fake, home):
    rows = [{"observer": "ada", "observed": "ada", "content": f"Ada knows fact {n}."} for n in range(3)]
    fake.seed_conclusions("work", rows)
    return load(Request(url=fake.url, cwd=home))
