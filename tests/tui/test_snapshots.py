"""How each pane and state looks, in a world where nothing moves. `pytest --snapshot-update` accepts a change."""

import time
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest

from inspector.diagnose import demo
from inspector.errors import Unavailable
from inspector.model import Peer, stamp
from inspector.service import Service
from inspector.tui.app import Inspector
from inspector.tui.desk import Desk
from tests.tui.driver import User

NOW = datetime(2026, 5, 8, 14, tzinfo=UTC)
SMALL, LARGE = (80, 24), (200, 50)
TOURS = {
    "main": "",
    "turn": "enter",
    "source": "enter enter",
    "edit": "enter enter e",
    "conclusions": "3 / t e a enter",
    "no_match": "3 / z z",
    "bulk_delete": "3 / s t e p enter * d",
    "card_editor": "2 e",
    "other_pair": "1 j enter",
    "search": "4 t e a enter",
    "conversation": "4 t e a enter enter",
    "review": "6",
    "ask": "7",
    "why": "W v i m enter",
    "cost": "c",
    "history": "H",
    "help": "?",
    "light": "T",
    "palette": ": p e",
    "jump": "ctrl+o",
    "wrap": "w",
}


@pytest.fixture(autouse=True)
def frozen(monkeypatch):
    class Frozen(datetime):
        @classmethod
        def now(cls, tz=None):
            return NOW

    with monkeypatch.context() as patch:
        patch.setattr(demo, "datetime", Frozen)
        patch.setenv("TZ", "UTC")
        time.tzset()
        yield
    time.tzset()


@pytest.fixture
def still(config, service):
    turns = service.journal.turns
    deadline = time.monotonic() + 20
    while any(turn.call and turn.call.ms is None for turn in turns.each()) and time.monotonic() < deadline:
        time.sleep(0.01)
    for turn in list(turns.each()):
        turn.created_at, turn.blocked_ms = stamp(NOW + timedelta(minutes=turn.turn)), 10 * turn.turn
        for part, ms in ((turn.base, 8), (turn.dialectic, 2100), (turn.call, 2100)):
            if part and part.ms is not None:
                part.ms = ms
        turns.save(turn)
    return config


@pytest.fixture
def looks_right(snap_compare):
    def compare(config, keys="", size=SMALL):
        async def tour(pilot):
            user = User(pilot)
            await user.settle()
            await user.press(*keys.split())

        app = Inspector(config, clock=NOW.timestamp)
        return snap_compare(app, terminal_size=size, run_before=tour)

    return compare


@pytest.mark.parametrize("name", TOURS)
def test_small(looks_right, still, name):
    assert looks_right(still, TOURS[name])


def test_large(looks_right, still):
    assert looks_right(still, "3", LARGE)


def test_middle(looks_right, still):
    assert looks_right(still, "3", (120, 36))


def test_no_color(looks_right, still, monkeypatch):
    monkeypatch.setenv("NO_COLOR", "1")
    assert looks_right(still, "3 space")


def test_empty(looks_right, config, service, tmp_path):
    service.at("new").backend.create([Peer("ada")])
    assert looks_right(replace(service.at("new").config, journal=tmp_path / "empty.db"))


def test_error(looks_right, still, monkeypatch):
    def down(*_):
        raise Unavailable("Can't reach localhost:8000. Check that Honcho is running.")

    for read in ("scopes", "card", "pages"):
        monkeypatch.setattr(Service, read, down)
    assert looks_right(still)


def test_loading(snap_compare, config, monkeypatch):
    monkeypatch.setattr(Desk, "start", lambda desk: None)
    assert snap_compare(Inspector(config), terminal_size=SMALL)
