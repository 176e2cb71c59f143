import json
import os
import sqlite3
import subprocess
from contextlib import closing

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from inspector.hosts.claude.event import MAX_BYTES
from inspector.hosts.claude.hook import EVENTS
from tests.claude.host import PROGRAM, told, until
from tests.world import our_files

SECRET = "ghp_" + "a1B2" * 9
TEA = "Ada likes green tea"
QUESTION = "Which tea is it that Ada likes?"
PROMPT = json.dumps({"session_id": "s", "hook_event_name": "UserPromptSubmit", "prompt": "ok"}).encode()
FIELDS = "cwd source prompt prompt_id last_assistant_message tool_name tool_input tool_use_id transcript_path"

texts = st.text(st.characters(), max_size=20) | st.sampled_from(
    ["fork", "compact", "resume", "Bash", "\0", "\ud800", "/", "/no/such/place", "x" * 5000, "\x1b[2J", QUESTION]
)
values = texts | st.recursive(
    texts | st.none() | st.booleans() | st.integers() | st.floats(),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(["command", "file_path"]), inner),
    max_leaves=3,
)
events = st.fixed_dictionaries(
    {"hook_event_name": st.sampled_from(EVENTS), "session_id": texts}, optional=dict.fromkeys(FIELDS.split(), values)
)


def hook(claude, data, *flags):
    done = subprocess.run([PROGRAM, *flags, "--config", claude.config, "hook"], input=data, capture_output=True)
    assert done.returncode == 0
    return json.loads(done.stdout or "{}")


@settings(max_examples=30, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(events)
def test_no_event_is_a_fault(claude, event):
    claude.set(save_tool_use=True, save_git_events=True)
    answer = hook(claude, json.dumps(event).encode())
    assert answer.keys() <= {"systemMessage", "hookSpecificOutput"}
    assert "Error(" not in answer.get("systemMessage", "")
    assert not answer or event["hook_event_name"] in ("SessionStart", "UserPromptSubmit")


def test_input_that_is_no_event_gets_no_answer(claude):
    for data in (b"", b"\xff\xfe{", b"[]", b"null", b"[" * 200_000, b'{"hook_event_name": "Other", "session_id": "s"}'):
        assert hook(claude, data) == {}
    assert "MB" in hook(claude, b" " * (MAX_BYTES + 1))["systemMessage"]


def test_a_byte_order_mark_changes_nothing(claude, stored):
    hook(claude, b"\xef\xbb\xbf" + PROMPT + b"\r\n")
    assert stored() == [("ada", "ok")]


def test_bad_flags_never_block_the_prompt(claude, fake):
    assert hook(claude, PROMPT, "--no-such-flag") == hook(claude, PROMPT, "--host", "nobody") == {}
    assert "--store" in hook(claude, PROMPT, "--url", fake.url, "--store", "x.db")["systemMessage"]


def test_closed_pipes_and_a_deleted_directory_still_exit_0(claude, home, stored):
    command = claude.registered["hooks"]["Stop"][0]["hooks"][0]["command"]
    for line in (f"{command} <&-", f"{command} >&- 2>&-", f"mkdir gone; cd gone; rmdir ../gone; {command}"):
        assert subprocess.run(line, shell=True, input=PROMPT, cwd=home).returncode == 0
    assert len(stored()) == 2


def test_a_broken_config_is_told_once_and_so_is_its_repair(claude):
    claude.config.write_text("recall_wait = soon")
    assert "not valid TOML" in claude.start()["systemMessage"]
    assert claude.say("ok") == claude.reply("Fine.") == {}
    assert "! Memory is off" in claude.status()
    claude.set()
    assert "on again" in claude.say("ok")["systemMessage"]
    assert "!" not in claude.status()


def test_what_is_said_under_broken_settings_is_saved_once_they_are_mended(claude, stored):
    claude.config.write_text("recall_wait = soon")
    assert "not being saved yet" in claude.say(f"Use {SECRET}")["systemMessage"]
    assert claude.reply("Fine.") == claude.reply("Fine.") == {}
    assert SECRET.encode() not in our_files()
    claude.set()
    claude.say("Elsewhere", chat="other", env={"HONCHO_WORKSPACE": "other"})
    assert stored("other") == [("ada", "Elsewhere")]
    claude.say("ok", chat="next")
    assert stored() == [("ada", "Use [redacted]"), ("claude", "Fine."), ("ada", "ok")]


def test_nothing_is_kept_that_the_users_own_patterns_might_have_hidden(claude):
    claude.config.write_text('redact_patterns = ["zeppelin"')
    assert "not being saved:" in claude.say("The word is zeppelin")["systemMessage"]
    assert b"is zeppelin" not in our_files()


@pytest.mark.parametrize(("mode", "failing"), [("hybrid", "/messages$"), ("tools", "")])
def test_a_failure_that_only_hits_saving_is_told_once_and_so_is_its_end(claude, fake, stored, mode, failing):
    claude.set(recall_mode=mode)
    fake.fail(failing, 429, headers={"Retry-After": 600})
    news = []
    for number in range(5):
        if number == 3:
            fake.heal()
            subprocess.run([PROGRAM, "--host", "claude", "outbox", "--send"], check=True, capture_output=True)
        news.append(claude.say(f"{QUESTION} {number}").get("systemMessage", ": :").split(":")[1].strip())
        claude.settle()
    assert [each for each in news if each] == ["Messages wait to be saved", "Messages are saved again."]
    assert len(stored()) == 5


def test_no_key_and_no_secret_is_in_any_request_file_or_answer(claude, fake, stored):
    fake.keys = {"key-of-ada": None}
    claude.set(api_key="key-of-ada", save_tool_use=True, save_git_events=True, dialectic_cadence=1)
    shown = [claude.start(), claude.say(f"Use {SECRET}"), claude.reply(f"I used {SECRET}")]
    shown += [claude.use("Bash", command=f"{verb} {SECRET}") for verb in ("deploy", "git push")]
    assert len(stored()) == 4
    claude.config.unlink()
    everywhere = repr([shown, claude.status(), [(each.path, each.body) for each in fake.requests], our_files()])
    assert SECRET not in everywhere and "key-of-ada" not in everywhere


def test_with_a_broken_journal_the_user_is_told_and_memory_goes_on(claude, know, stored):
    know(TEA)
    claude.journal.db.path.write_text("not a database" * 100)
    answer = claude.say(QUESTION)
    assert TEA in told(answer) and answer["systemMessage"].count("journal.db") == 1
    assert stored() == [("ada", QUESTION)]
    assert "! Can't use the journal" in claude.status()
    assert "systemMessage" not in claude.say(QUESTION)
    claude.settle()
    claude.journal.db.path.unlink()
    assert "records again" in claude.say("ok")["systemMessage"]


def test_a_locked_journal_loses_no_message(claude, know, stored):
    know(TEA)
    claude.start()
    claude.settle()
    with closing(sqlite3.connect(claude.journal.db.path)) as other:
        other.execute("BEGIN IMMEDIATE")
        assert TEA in told(claude.say(QUESTION))
    assert stored() == [("ada", QUESTION)]


def test_a_hung_server_makes_a_turn_late_and_leaves_no_process(claude, fake):
    claude.set(first_turn_base_wait=0.2, timeout=1)
    fake.fail("", None, delay=600)
    assert claude.say(QUESTION) == {}
    assert claude.turns()[-1].base.outcome == "late"
    claude.settle()
    assert "outbox 1" in claude.status()


def test_a_worker_that_hangs_is_not_waited_for(claude):
    claude.config.unlink()
    os.mkfifo(claude.config)
    assert "no answer in time" in claude.say("ok")["systemMessage"]
    claude.config.write_text("enabled = false")


def test_what_a_cancelled_hook_never_delivered_is_sent_next_time(claude, fake, know):
    know(TEA)
    fake.fail("conclusions/query", None, delay=60)
    event = {"session_id": "chat-1", "hook_event_name": "UserPromptSubmit", "prompt": QUESTION}
    with subprocess.Popen([PROGRAM, "--config", claude.config, "hook"], stdin=subprocess.PIPE, text=True) as process:
        process.stdin.write(json.dumps(event))
        process.stdin.close()
        until(lambda: any("query" in request.path for request in fake.requests))
        process.kill()
    fake.heal()
    claude.settle()
    assert claude.turns()[-1].injected == ""
    assert TEA in told(claude.say(QUESTION))


@pytest.mark.parametrize("data", [{"session_id": "new"}, None, {"session_id": 3}])
def test_the_status_line_needs_no_journal_and_makes_none(claude, data):
    claude.config.write_text("broken")
    assert claude.run(claude.registered["statusLine"]["command"], data) == "honcho · no turn yet\n"
    assert not claude.journal.db.path.exists()


def test_the_status_line_shows_only_its_own_chat_and_asks_no_server(claude, fake, know):
    know(TEA)
    claude.say(QUESTION)
    claude.settle()
    asked = len(fake.requests)
    assert claude.status() == f"honcho claude_code · turn 1: 1 line, {claude.turns()[-1].tokens} tok · outbox 0"
    assert claude.status("another") == "honcho · no turn yet · outbox 0"
    assert len(fake.requests) == asked


def test_the_status_line_loads_no_heavy_library(claude):
    claude.say("ok", chat="s")
    env = {**os.environ, "PYTHONPROFILEIMPORTTIME": "1"}
    done = subprocess.run([PROGRAM, "statusline"], input=PROMPT, capture_output=True, env=env)
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.decode().splitlines()}
    assert "click" in loaded and not loaded & {"httpx", "pydantic", "mcp", "textual", "rich"}
