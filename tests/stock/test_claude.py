import json
import os

from inspector.config.settings import Request
from inspector.diagnose.stock import tail, watch
from inspector.diagnose.stock.reader import StockReader
from inspector.journal import Journal
from tests.stock.records import START, Claude, append

HOOK = "bun run ${CLAUDE_PLUGIN_ROOT}/hooks/user-prompt.ts"


def outline(turns):
    return [(turn.turn, turn.epoch, turn.prompt) for turn in turns]


def test_a_conversation(claude, read):
    claude.hook(event="SessionStart", content="[Honcho Memory for ada]: Profile: Name: Ada")
    claude.user("Which tea?")
    told = "[Honcho Memory for ada]: Relevant conclusions: likes oolong; hates mint"
    claude.hook("hook_success", content="", stdout=json.dumps({"additionalContext": told}), durationMs=410)
    claude.hook(content=["Lint before you commit.", told])
    claude.turn("ok")

    start, asked, trivial = read()
    assert (start.turn, start.lines[0].kind) == (0, "card")
    assert (asked.host, asked.source, asked.conversation, asked.session) == ("claude", "transcript", "s1", "ada-shop")
    assert (asked.turn, asked.prompt, asked.injected, asked.blocked_ms) == (1, "Which tea?", told, 410)
    assert [line[:3] for line in asked.lines] == [("text", None, "likes oolong"), ("text", None, "hates mint")]
    assert (asked.base.outcome, asked.dialectic.outcome) == ("injected", "unknown")
    assert (trivial.base.outcome, trivial.blocked_ms) == ("unknown", None)
    assert "does not say" in trivial.base.reason


def test_what_is_no_turn(claude, read):
    claude.turn('What is a "tool_result"?', "likes tea")
    claude.user([{"type": "tool_result", "content": "done"}])
    claude.user("Caveat", isMeta=True)
    claude.user("Explore", isSidechain=True)
    claude.user("<task-notification>done</task-notification>")
    claude.user([{"type": "text", "text": "[Request interrupted by user]"}])
    claude.add("something-new", message="user")
    claude.user([{"type": "text", "text": "<system-reminder>hm</system-reminder>\nAnd now?"}, {"type": "image"}])
    assert outline(read()) == [(1, 0, 'What is a "tool_result"?'), (2, 0, "And now?")]


def test_hook_failures_explain_a_missing_injection(claude, read):
    claude.turn("one", "likes tea")
    claude.user("two")
    claude.hook("hook_cancelled", command=HOOK, timedOut=True, timeoutMs=7000, durationMs=7004)
    claude.user("three")
    claude.hook("hook_non_blocking_error", command=HOOK, stderr="bun: not found")
    claude.user("four")
    claude.hook("hook_non_blocking_error", command="./lint.sh", stderr="no")
    _, late, failed, other = read()
    assert (late.base.outcome, late.blocked_ms) == ("late", 7004)
    assert (failed.base.outcome, failed.base.reason) == ("error", "Honcho's hook failed: bun: not found")
    assert other.base.outcome == "unknown"


def test_a_conversation_shows_once_honcho_turns_out_to_serve_it(claude, read):
    claude.turn("hi")
    assert read() == []
    claude.turn("Which tea?", "likes tea")
    assert outline(read()) == [(1, 0, "hi"), (2, 0, "Which tea?")]


def test_a_conversation_that_honcho_could_have_served_shows_even_with_broken_settings(home, claude, read):
    (home / ".honcho").mkdir()
    (home / ".honcho/config.json").write_text("{broken")
    claude.turn("hi")
    assert [(turn.prompt, turn.session) for turn in read()] == [("hi", "s1")]


def test_compaction_raises_the_epoch_and_its_copies_are_dropped(claude, read):
    kept = claude.turn("one", "likes tea")
    claude.turn("two")
    read()
    claude.add("system", subtype="compact_boundary")
    claude.user("This session is being continued", isCompactSummary=True)
    append(claude.path, *kept)
    claude.hook(event="SessionStart", content=["[Honcho Memory for ada]: Profile: Name: Ada"])
    claude.turn("three")
    assert outline(read()) == [(1, 0, "one"), (2, 0, "two"), (0, 1, ""), (3, 1, "three")]


def test_a_fork_shows_only_its_own_turns(home, claude, read):
    copied = claude.turn("one", "likes tea")
    fork = Claude(home, "s2", claude.at)
    append(fork.path, *(line | {"sessionId": "s2", "forkedFrom": {"sessionId": "s1"}} for line in copied))
    fork.turn("two")
    resumed = Claude(home, "s3", fork.at)
    append(resumed.path, *(line | {"sessionId": "s3"} for line in copied))
    os.utime(resumed.path, (START, START))
    assert [(turn.conversation, turn.turn, turn.prompt) for turn in read()] == [("s1", 1, "one"), ("s2", 2, "two")]


def test_reading_as_it_is_written_equals_reading_at_once(home, claude, read, reader):
    claude.hook(event="SessionStart", content=["[Honcho Memory for ada]: Profile: Name: Ada"])
    claude.turn("one", "likes tea")
    claude.add("system", subtype="compact_boundary")
    claude.turn("two")
    claude.turn("three", "has a cat")
    whole = claude.path.read_bytes()
    at_once = Journal(home / "other.db")
    StockReader(Request(), at_once).catch_up()
    for size in range(0, len(whole) + 37, 37):
        claude.path.write_bytes(whole[:size])
        reader.catch_up()
    turns, expected = read(), list(at_once.turns.each())
    for turn in (*turns, *expected):
        turn.id = 0
    assert turns == expected
    assert len(turns) == 4


def test_a_rewritten_file_is_read_again(claude, read):
    claude.turn("one", "likes tea")
    kept = claude.turn("two", "likes tea")
    read()
    claude.path.write_bytes(b"\xef\xbb\xbf" + b"".join(json.dumps(line).encode() + b"\r\n\r\n" for line in kept))
    claude.turn("three" * 200, "has a cat")
    assert [turn.prompt[:5] for turn in read()] == ["one", "two", "three"]


def test_the_newest_turns_come_first_and_a_new_reader_goes_on(home, claude, journal, reader, monkeypatch):
    monkeypatch.setattr(tail, "STEP", 16_000)
    old = Claude(home, "old", START - 1000)
    old.turn("long ago", "likes tea")
    os.utime(old.path, (old.at, old.at))
    for number in range(1, 201):
        claude.turn(f"prompt {number}", "likes tea")
    while not journal.turns.ids():
        assert not reader.catch_up(0)
    first = [turn.prompt for turn in journal.turns.each()]
    assert first[-1] == "prompt 200"
    assert not {"prompt 1", "long ago"} & {*first}

    for _ in range(3):
        reader.catch_up(0)
    assert StockReader(Request(), journal).catch_up()
    assert outline(journal.turns.each())[1:] == [(number, 0, f"prompt {number}") for number in range(1, 201)]
    revision = journal.turns.revision()
    assert StockReader(Request(), journal).catch_up()
    assert journal.turns.revision() == revision


def test_an_old_conversation_that_goes_on_is_noticed_among_many(home, read, monkeypatch):
    monkeypatch.setattr(watch, "HOT", 2)
    monkeypatch.setattr(watch, "SWEEP", 5)
    conversations = [Claude(home, f"s{number}") for number in range(20)]
    for conversation in conversations:
        conversation.turn("one", "likes tea")
    read()
    conversations[0].turn("again")
    assert [read() for _ in range(4)][-1][-1].prompt == "again"


def test_an_overlong_line_is_passed_over(claude, read, monkeypatch):
    monkeypatch.setattr(tail, "LONGEST", 2000)
    claude.user("x" * 9000)
    claude.turn("one", "likes tea")
    assert outline(read()) == [(1, 0, "one")]
