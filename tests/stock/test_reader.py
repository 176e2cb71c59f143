"""What holds for every record."""

import json
import os
import shutil
import tempfile
from datetime import UTC, datetime
from pathlib import Path

from hypothesis import given
from hypothesis import strategies as st

from inspector.config.settings import Request
from inspector.diagnose.stock.reader import StockReader
from inspector.journal import Journal
from inspector.journal.scrub import scrub
from inspector.model import PURGED, Turn, stamp
from inspector.text import digest
from tests.stock.records import START, Claude, Hermes, append, fenced, representation

KEY = "sk-" + "a1B2" * 8


def everything(journal):
    return json.dumps([journal.db.rows(f"SELECT * FROM {table}") for table in ("turns", "notes")])


def served_by_us(journal, host, prompt, at):
    when = stamp(datetime.fromtimestamp(at, UTC))
    journal.turns.save(Turn(host, "shop", 1, prompt, created_at=when, conversation="s1"), f"ours {host} {at}")


def test_no_records_are_no_problem_and_nothing_is_created(home, reader):
    assert reader.catch_up()
    assert reader.problems == []
    assert list(home.iterdir()) == []


def test_a_bad_source_hides_no_other_and_is_forgotten_once_mended(home, claude, reader, journal):
    (home / ".hermes").mkdir()
    (home / ".hermes/state.db").write_text("not a database" * 100)
    claude.turn("one", "likes tea")
    os.mkfifo(claude.path.with_name("pipe.jsonl"))
    assert reader.catch_up()
    assert len(journal.turns.ids()) == 1
    assert sorted("state.db" in problem for problem in reader.problems) == [False, True]

    (home / ".hermes/state.db").unlink()
    Hermes(home).turn("two", representation("likes tea"))
    reader.catch_up()
    assert len(journal.turns.ids()) == 2
    assert ["pipe.jsonl" in problem for problem in reader.problems] == [True]


def test_our_own_providers_turns_are_not_shown_again(hermes, claude, journal, read):
    ours = "[honcho-inspector memory]\nAda likes tea"
    hermes.turn("before", representation("likes tea"))
    hermes.turn("told", ours)
    hermes.turn(f"my key is {KEY}")
    served_by_us(journal, "hermes", "my key is [redacted]", hermes.at)
    claude.turn("before", "likes tea")
    claude.user("told")
    claude.hook(content=[ours])
    claude.user("ok")
    read()
    served_by_us(journal, "claude", "ok", claude.at)
    claude.add("assistant")
    assert [turn.prompt for turn in read() if turn.source != "provider"] == ["before", "before"]


def test_secrets_never_reach_the_journal(home, hermes, claude, journal, read):
    (home / "inspector").mkdir()
    (home / "inspector/config.toml").write_text("redact_patterns = ['ACME-\\d+']")
    hermes.turn(f"use {KEY}", representation("her badge is ACME-4711"))
    claude.turn("badge ACME-4711 \ud800\0", f"her key is {KEY}")
    assert {turn.prompt for turn in read()} == {"use [redacted]", "badge [redacted] \ufffd\ufffd"}
    assert KEY not in everything(journal)
    assert "ACME-4711" not in everything(journal)


def test_purged_text_does_not_come_back(claude, hermes, journal, read):
    secret = "Ada has asthma; it is mild"
    claude.turn(f"Note that {secret}, please", secret)
    read()
    scrub(journal.db, [secret, "Ada has asthma", "it is mild"])
    journal.notes("purged").set(digest(secret), True)
    claude.path.write_text("\n" + claude.path.read_text())
    claude.turn("two", "likes tea", secret)
    hermes.at = claude.at
    hermes.turn("three", representation(secret))
    turns = read()
    assert [[line.text for line in turn.lines] for turn in turns[1:]] == [["likes tea", PURGED], [PURGED]]
    assert "asthma" not in everything(journal)


def test_the_workspace_is_known_only_for_turns_after_the_settings_were_saved(hermes, read):
    settings = hermes.path.with_name("honcho.json")
    settings.write_text(json.dumps({"baseUrl": "http://127.0.0.1:9", "workspace": "home", "peerName": "ada"}))
    hermes.turn("before")
    os.utime(settings, (hermes.at + 0.5, hermes.at + 0.5))
    hermes.turn("after")
    assert [(turn.workspace, turn.observed) for turn in read()] == [(None, "ada"), ("home", "ada")]


TEXT = st.text(st.characters(exclude_categories=())) | st.sampled_from(
    ["user", "attachment", "hook_cancelled", "SessionStart", "[Honcho Memory for ada]: Profile: x", "0001-01-01"]
)
JUNK = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | TEXT,
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["text", "content", "sessionId"]), inner)
    ),
    max_leaves=4,
)
LINE_FIELDS = ["type", "uuid", "timestamp", "sessionId", "cwd", "message", "forkedFrom", "ts", "turn", "payload"]
HOOK_FIELDS = ["type", "hookEvent", "content", "command", "stderr", "durationMs", "timeoutMs", "reason", "session_key"]
CELL = st.none() | st.integers(-(2**63), 2**63 - 1) | st.floats() | st.binary() | st.text()


def junk(fields):
    return st.dictionaries(st.sampled_from(fields), JUNK, max_size=3)


@given(st.lists(st.tuples(junk(LINE_FIELDS), junk(HOOK_FIELDS), st.binary(), st.tuples(CELL, CELL, CELL)), max_size=4))
def test_junk_is_no_error_and_hides_no_turn(damage):
    home = Path(tempfile.mkdtemp())
    claude, hermes = Claude(home), Hermes(home)
    user, hook, _ = claude.turn("first", "likes tea")
    hermes.turn("first", representation("likes tea"))
    for line, attachment, noise, (content, sent, at) in damage:
        for path in (claude.path, hermes.log_path):
            broken = hook | {"uuid": str(noise), "attachment": hook["attachment"] | attachment}
            logged = {"ts": "2026-01-01T09:00:00", "turn": 1}
            append(path, user | {"uuid": str(line)} | line, broken, logged | attachment | line)
            with path.open("ab") as file:
                file.write(noise + b'"user"\n')
        hermes.row("user", content, sent, at)
    claude.turn("the last", "likes tea")
    hermes.row("user", "the last", fenced("the last", "likes tea"), START + 100)

    journal = Journal(home / "journal.db")
    reader = StockReader(Request(env={"HOME": str(home)}), journal)
    assert reader.catch_up()
    assert reader.problems == []
    assert sorted(turn.host for turn in journal.turns.each() if turn.prompt == "the last") == ["claude", "hermes"]
    shutil.rmtree(home)
