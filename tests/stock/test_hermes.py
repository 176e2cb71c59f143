import json
import shutil
import sqlite3
from contextlib import closing

import pytest

from inspector.config.settings import Request
from inspector.diagnose.stock import tail
from inspector.diagnose.stock.reader import StockReader
from tests.stock.records import SYSTEM_PROMPT, Hermes, fenced, representation

TEA = representation("Ada likes oolong").strip()
CAT = representation("Ada has a cat").strip()


def outline(turns):
    return [(turn.turn, turn.epoch, turn.prompt) for turn in turns]


def test_a_conversation(hermes, read):
    hermes.session(system_prompt=SYSTEM_PROMPT)
    hermes.turn("Which tea?", TEA)
    hermes.turn("ok", "Ada is in a hurry.")
    hermes.turn("\0json:" + json.dumps([{"type": "text", "text": "Look"}, {"type": "image_url"}]))
    start, asked, trivial, image = read()
    assert (start.turn, start.injected) == (0, "# Honcho Memory\nActive (hybrid mode). Context is injected.")
    assert (asked.host, asked.source, asked.conversation, asked.session) == ("hermes", "state.db", "s1", "shop")
    assert (asked.injected, asked.base.outcome, asked.blocked_ms) == (TEA, "injected", None)
    assert (trivial.base.outcome, trivial.dialectic.outcome) == ("unknown", "injected")
    assert (image.turn, image.prompt, image.lines) == (3, "Look", [])


def test_only_the_fence_after_the_prompt_counts(hermes, read):
    prompt = "What is <memory-context>this</memory-context>?"
    hermes.session()
    hermes.row("user", prompt, fenced(prompt, TEA) + "\n\nAnother plugin's note")
    assert [turn.injected for turn in read()] == [TEA]


def test_other_providers_and_subagents_are_left_out(hermes, read):
    (hermes.path.parent / "config.yaml").write_text("memory:\n  provider: mem0\n")
    hermes.turn("one", "Mem0 says hello", "other")
    hermes.session("child", "subagent")
    hermes.turn("two", TEA, "child")
    hermes.turn("three", TEA)
    assert [turn.prompt for turn in read()] == ["three"]


def test_every_profile_is_read(home, hermes, read):
    hermes.turn("at home", TEA)
    Hermes(home, ".hermes/profiles/work").turn("at work", CAT, "w1")
    assert {turn.prompt for turn in read()} == {"at home", "at work"}


@pytest.mark.parametrize("live", [False, True])
@pytest.mark.parametrize("step", [1e-6, None])
def test_compactions_copies_are_dropped_but_a_repeated_prompt_is_not(hermes, read, step, live):
    for prompt in ("one", "ok", "two", "ok", "compact", "ok", "three", "compact", "one"):
        hermes.compact(step) if prompt == "compact" else hermes.turn(prompt, TEA)
        if live:
            read()
    prompts = ["one", "ok", "two", "ok", "ok", "three", "one"]
    assert outline(read()) == list(zip(range(1, 8), [0, 0, 0, 0, 1, 1, 2], prompts, strict=True))


def test_copies_are_known_by_their_place_alone(hermes, read):
    for prompt in ("one", "two", "three"):
        hermes.turn(prompt, TEA)
    hermes.compact(step=0.5)
    hermes.turn("two", TEA)
    assert outline(read()) == [(1, 0, "one"), (2, 0, "two"), (3, 0, "three"), (4, 1, "two")]


@pytest.mark.parametrize("step", [1e-6, None])
def test_a_retry_takes_the_place_of_the_first_try(hermes, read, step):
    hermes.turn("one", TEA)
    hermes.turn("two", TEA)
    read()
    rows = hermes.history()
    hermes.sql("DELETE FROM messages")
    hermes.copy(rows[:2], step)
    read()
    hermes.turn("two", CAT)
    hermes.turn("two", TEA)
    assert [(turn.turn, turn.prompt, turn.injected) for turn in read()] == [
        (1, "one", TEA),
        (2, "two", CAT),
        (3, "two", TEA),
    ]


def test_a_retry_after_compaction_of_a_prompt_that_came_before(hermes, read):
    for prompt in ("ok", "two", "three"):
        hermes.turn(prompt, TEA)
    hermes.compact()
    hermes.turn("ok", TEA)
    read()
    rows = hermes.history()
    hermes.sql("DELETE FROM messages")
    hermes.copy(rows[:-2])
    hermes.turn("ok", CAT)
    assert [(turn.turn, turn.epoch, turn.injected) for turn in read()][2:] == [(3, 0, TEA), (4, 1, CAT)]


def test_a_branch_shows_only_its_own_turns(hermes, read):
    hermes.turn("one", TEA)
    hermes.turn("two", TEA)
    hermes.sql("UPDATE sessions SET end_reason = 'branched'")
    hermes.session("s2", parent="s1")
    hermes.copy(hermes.history(), 0.01, "s2")
    hermes.turn("one", CAT, "s2")
    assert [(turn.conversation, turn.prompt) for turn in read()] == [("s1", "one"), ("s1", "two"), ("s2", "one")]


def test_an_injection_that_is_filled_in_later(hermes, read):
    hermes.turn("one", TEA)
    hermes.row("user", "two", at=hermes.at + 5)
    read()
    hermes.sql("UPDATE messages SET api_content = ? WHERE content = 'two'", fenced("two", CAT))
    assert [turn.injected for turn in read()] == [TEA, CAT]


def test_a_replaced_database_is_read_from_its_start(home, hermes, read):
    hermes.turn("one", TEA)
    read()
    hermes.path.unlink()
    fresh = Hermes(home)
    fresh.at += 100
    fresh.turn("two", TEA, "s2")
    fresh.turn("three", TEA, "s3")
    assert [turn.prompt for turn in read()] == ["one", "two", "three"]


def test_the_newest_turns_of_a_long_session_come_first(hermes, reader, journal, read):
    for number in range(1, 61):
        hermes.turn(f"prompt {number}", TEA)
    while not journal.turns.ids():
        reader.catch_up(0)
    assert [turn.turn for turn in journal.turns.each()] == list(range(11, 61))
    assert len(read()) == 60


@pytest.mark.parametrize("beside", [(), ("-wal",), ("-wal", "-shm")])
def test_nothing_is_created_or_changed_beside_the_database(home, journal, beside):
    source = Hermes(home, "elsewhere")
    source.turn("one", TEA)
    folder = home / ".hermes"
    folder.mkdir()
    with closing(sqlite3.connect(source.path)) as running:
        running.execute("SELECT * FROM messages").fetchall()
        source.turn("two", TEA)
        for suffix in ("", *beside):
            shutil.copy(f"{source.path}{suffix}", folder)

    def contents():
        return {path.name: path.name.endswith("shm") or path.read_bytes() for path in folder.iterdir()}

    before = contents()
    StockReader(Request(), journal).catch_up()
    assert len(journal.turns.ids()) == (2 if beside else 1)
    assert contents() == before


def test_the_log_alone(hermes, read):
    hermes.log(1, TEA)
    hermes.log(2, reason="trivial-prompt")
    hermes.log(3, reason="something-new")
    with hermes.log_path.open("a") as file:
        file.write('{"ts": "2026-')
    turns = sorted(read(), key=lambda turn: turn.turn)
    assert [turn.base.outcome for turn in turns] == ["injected", "trivial", "unknown"]
    assert (turns[0].source, turns[0].session, turns[0].injected) == ("injection.log", "shop", TEA)
    assert "something-new" in turns[2].base.reason


@pytest.mark.parametrize("late", ["path", "log_path", None])
def test_a_turn_in_both_records_is_one(hermes, read, late):
    for number, (prompt, block) in enumerate([("one", TEA), ("ok", ""), ("three", TEA)], 1):
        hermes.turn(prompt, block)
        hermes.log(number, block, "injected" if block else "trivial-prompt")
    if late:
        hidden = getattr(hermes, late).rename(hermes.path.with_name("hidden"))
        assert len(read()) == 3
        hidden.rename(getattr(hermes, late))
    expected = [("one", "s1", "injected"), ("ok", "s1", "trivial"), ("three", "s1", "injected")]
    assert [(turn.prompt, turn.conversation, turn.base.outcome) for turn in read()] == expected

    hermes.log_path.rename(f"{hermes.log_path}.1")
    hermes.turn("four", CAT)
    hermes.log(4, CAT)
    assert [(turn.prompt, turn.conversation, turn.base.outcome) for turn in read()][:-1] == expected


def test_a_long_log_is_read_from_its_end_and_a_new_reader_goes_on(hermes, reader, journal, monkeypatch):
    monkeypatch.setattr(tail, "STEP", 1000)
    for number in range(1, 61):
        hermes.at += 1
        hermes.log(number, TEA)
    while not journal.turns.ids():
        reader.catch_up(0)
    numbers = [turn.turn for turn in journal.turns.each()]
    assert numbers[0] > 50
    assert numbers[-1] == 60
    hermes.at += 1
    hermes.log(61, TEA)
    assert StockReader(Request(), journal).catch_up()
    assert [turn.turn for turn in journal.turns.each()] == list(range(1, 62))
