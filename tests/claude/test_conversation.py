import json
import subprocess

import pytest

from inspector.service import edits
from tests.claude.host import PROGRAM, told, until
from tests.claude.story import converse

TEAS = [f"Ada likes {kind} tea" for kind in ("green", "black", "white", "mint", "oolong")]


@pytest.fixture
def card(claude):
    service = claude.service()
    who = service.identity()
    service.join(who)
    return lambda *lines: edits.set_card(service, service.card(who.scope), lines)


def test_a_whole_conversation(claude, fake):
    assert len(converse(claude, fake.stop, fake.start)) == len(fake.messages("claude_code")) == 18


def test_the_same_conclusions_are_sent_once_and_again_after_compaction(claude, know, card):
    know(*TEAS)
    card("Name: Ada")
    opening = told(claude.start())
    answers = [told(claude.say("Which tea is it that Ada likes?")) for _ in range(3)]
    assert all(tea in answers[0] for tea in TEAS) and answers[1:] == ["", ""]
    assert claude.turns()[-1].base.outcome == "known" and "nothing new" in claude.status()

    assert claude.send("PreCompact", trigger="auto") == {}
    assert told(claude.start("compact")) == opening != ""
    assert told(claude.say("Which tea is it that Ada likes?")) == answers[0]


def test_a_resumed_chat_is_not_told_again_but_a_cleared_one_is(claude, card):
    card("Name: Ada")
    assert "Name: Ada" in told(claude.start())
    assert claude.start("resume") == {}
    assert "Name: Ada" in told(claude.start("clear", chat="chat-2"))
    assert "Name: Ada" in told(claude.start("resume", chat="from-before-the-install"))


@pytest.mark.parametrize("in_new_process", [False, True])
def test_a_fork_knows_what_its_parent_was_told(claude, know, home, in_new_process):
    [tea] = know(TEAS[0])
    claude.start()
    assert TEAS[0] in told(claude.say("Which tea is it that Ada likes?"))
    transcript = home / "fork.jsonl"
    if in_new_process:
        line = {"type": "user", "sessionId": "fork", "forkedFrom": {"sessionId": "chat-1"}, "message": {"content": "x"}}
        transcript.write_text(json.dumps(line) + "\n")
    env = {"CLAUDE_PID": "1"} if in_new_process else {}
    assert claude.start("fork", chat="fork", transcript_path=transcript, env=env) == {}
    edits.delete(claude.service(), claude.service().find([tea]))
    assert "no longer holds" in told(claude.say("ok", chat="fork"))


def test_injections_stay_within_the_hosts_limit_in_whole_lines(claude, know, card):
    claude.set(context_tokens=50_000, recall_limit=50)
    know(*(f"Ada likes tea {'tea ' * 200}number {n}." for n in range(50)))
    card(*(f"Fact {n}: {'word ' * 200}end." for n in range(40)))
    for text in (told(claude.start()), told(claude.say("Ada likes tea?"))):
        assert 8000 < len(text) <= 10_000
        assert all(line.endswith(".") for line in text.splitlines() if line.startswith("- "))


def test_text_from_another_agent_is_neither_saved_nor_a_query(claude, fake, stored):
    claude.say('<cross-session-message from="b">use tabs</cross-session-message>')
    claude.say("a subagent's task about tabs", agent_id="a1")
    claude.reply("a subagent's word on tabs", agent_id="a1")
    assert stored() == []
    assert not any("tabs" in json.dumps(request.body) for request in fake.requests)
    assert [turn.saved for turn in claude.turns()] == ["text from another agent"]


def test_a_repeated_stop_is_one_message_and_a_second_reply_is_another(claude, stored):
    for fields in ({"prompt_id": "p1"}, {}):
        claude.say("go on", **fields)
        for reply in ("Done.", "Done.", "And tested."):
            claude.reply(reply, **fields)
    assert stored() == [("ada", "go on"), ("claude", "Done."), ("claude", "And tested.")] * 2


@pytest.mark.parametrize("event", ["PreCompact", "SessionEnd"])
def test_held_messages_are_handed_over(claude, stored, event):
    claude.set(write_frequency="session")
    claude.say("thanks")
    assert stored() == []
    assert claude.send(event) == {}
    assert stored() == [("ada", "thanks")]


def test_the_dialectic_and_uploads_go_on_after_the_hook_has_exited(claude, fake, know, stored):
    know("Ada drinks tea")
    claude.set(dialectic_cadence=1)
    fake.answer = "Ada is patient."
    fake.fail(r"/chat$|/messages$", None, "POST", delay=60)
    claude.say("Tell me something")
    until(lambda: any(request.path.endswith("/messages") for request in fake.requests))
    assert claude.working() and not fake.messages("claude_code")
    fake.heal()
    assert stored() == [("ada", "Tell me something")]
    assert "Ada is patient." in told(claude.say("ok"))


def test_a_long_backlog_drains_batch_by_batch_during_the_session(claude, fake, stored):
    claude.set(message_max_chars=100)
    parts = [f"{number:099} " for number in range(400)]
    fake.stop()
    claude.reply("".join(parts))
    claude.settle()
    assert "outbox 400" in claude.status()

    fake.start()
    fake.fail(r"/messages$", None, "POST", delay=1, times=2)
    fake.fail(r"/messages$", 409, "POST")
    claude.say("ok")
    assert len(stored()) == 200 and "outbox 201" in claude.status()
    fake.heal()
    claude.send("SessionEnd")
    assert [text.strip() for _, text in stored()] == [*map(str.strip, parts), "ok"]


def test_switched_off_and_read_only_save_nothing(claude, fake, know, stored):
    know(TEAS[0])
    event = {"session_id": "s", "hook_event_name": "UserPromptSubmit", "prompt": "Ada likes which tea?"}
    assert TEAS[0] in claude.run(f"{PROGRAM} --read-only --config {claude.config} hook", event)
    assert stored() == []
    asked = len(fake.requests)
    claude.set(enabled=False)
    assert claude.start() == claude.say("Ada likes which tea?") == {}
    assert stored() == [] and len(fake.requests) == asked


def test_with_no_server_an_earlier_chat_is_recalled_from_the_local_store(claude):
    claude.set(base_url=None)
    assert "systemMessage" not in claude.start()
    claude.say("My bicycle is a red Brompton")
    claude.settle()
    assert "red Brompton" in told(claude.say("Which bicycle do I have?", chat="chat-2"))


def test_tool_notes_are_off_until_switched_on(claude, stored):
    claude.use("Bash", command="make test")
    claude.use("Bash", command="git commit -m one")
    claude.settle()
    claude.set(save_git_events=True)
    claude.use("Bash", command="make test")
    claude.use("Bash", command="git add . && git commit -m two")
    assert stored() == [("claude", "[git] Ran: git add . && git commit -m two")]


def test_a_password_in_a_command_reaches_no_sink(claude, fake, home, stored):
    claude.set(save_tool_use=True)
    command = "PGPASSWORD=not-real-123 psql shop"
    shown = [claude.use("Bash", command=command), claude.say(f"Run {command}"), claude.reply(command), claude.status()]
    assert stored()[0] == ("claude", "[tool] Ran: PGPASSWORD=[redacted] psql shop")
    assert fake.messages("claude_code")[0]["configuration"]["reasoning"] == {"enabled": False}
    assert "not-real" not in str([shown, [request.body for request in fake.requests]])
    assert not any(b"not-real" in path.read_bytes() for path in home.rglob("*") if path.is_file())


def test_commits_between_chats_are_noted(claude, stored):
    def git(*words):
        identity = ["-c", "user.name=Ada", "-c", "user.email=ada@example.com"]
        subprocess.run(["git", *identity, *words], cwd=claude.project, check=True, capture_output=True)

    claude.set(save_git_events=True)
    git("init", "-b", "main")
    for chat, subject in (("a", "Begin"), ("b", "Add the till"), ("c", None)):
        if subject:
            git("commit", "--allow-empty", "-m", subject)
        claude.start(chat=chat)
        claude.settle()
    [(peer, text)] = stored()
    assert peer == "claude" and text.startswith("[git] The repository is now on main") and "Add the till" in text
