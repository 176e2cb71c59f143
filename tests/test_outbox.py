"""Saving exactly once: capture, the outbox, the sender and the courier, against a server that misbehaves."""

import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from dataclasses import replace
from itertools import count

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from inspector.config.load import load
from inspector.config.settings import Request
from inspector.errors import InspectorError
from inspector.provider.capture import Capture, split
from inspector.provider.courier import Courier
from inspector.provider.speech import speech
from inspector.service import Service
from inspector.service.sender import DOUBT, Sender
from tests.fake_honcho import FakeHoncho
from tests.faults.child import run
from tests.world import World

POST = "/messages$"


class Desk:
    """A conversation whose messages are sent only when the test says so, by a clock that it moves."""

    def __init__(self, fake, workspace="w", conversation="c", **chosen):
        self.fake, self.workspace = fake, workspace
        self.service = Service(load(Request(host="hermes", url=fake.url, workspace=workspace), chosen))
        self.identity = self.service.identity(conversation)
        self.courier = Courier(self.service)
        self.capture = Capture(self.service, self.identity, self.courier, gather=0)
        self.outbox = self.service.journal.outbox
        self.ahead = 0
        self.restart()

    def restart(self):
        self.sender = Sender(self.service, lambda: time.time() + self.ahead)

    def say(self, *texts):
        for text in texts:
            assert self.capture.exchange(text, text)
        return list(texts)

    def send(self, after=0):
        self.ahead += after
        self.sender.send()
        return self.stored

    @property
    def stored(self):
        return [message["content"] for message in self.fake.messages(self.workspace)]

    @property
    def batches(self):
        return [len(each.body["messages"]) for each in self.fake.requests if each.path.endswith("/messages")]


@pytest.fixture
def desk(fake):
    return Desk(fake)


def until(condition):
    deadline = time.monotonic() + 20
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def numbered(many, word="message"):
    return [f"{word} {n}" for n in range(many)]


def refuse(fake, monkeypatch, word, status):
    perform = fake.perform

    def picky(request):
        poisoned = request.path.endswith("/messages") and word in str(request.body)
        return (status, b'{"detail": "Not that one"}') if poisoned else perform(request)

    monkeypatch.setattr(fake, "perform", picky)


def test_an_exchange_is_stored_under_its_speakers_once(desk, fake):
    for _ in range(2):
        desk.capture.exchange("turn 1", "Hello", "Hi")
        desk.send()
    said = [(message["peer_id"], message["content"]) for message in fake.messages("w")]
    assert said == [(desk.identity.user, "Hello"), ("hermes", "Hi")]
    assert desk.sender.next_due() is None


def test_the_same_words_on_another_turn_are_another_message(desk):
    desk.capture.exchange("turn 1", "yes")
    desk.capture.exchange("turn 2", "yes")
    assert desk.send() == ["yes", "yes"]


def test_a_backlog_goes_in_batches_of_100_and_only_the_unsent_part_is_retried(desk, fake):
    said = desk.say(*numbered(116))
    fake.fail(POST, 503, skip=1, times=1)
    assert desk.send() == said[:100]
    assert desk.send(after=2) == said
    assert desk.batches == [100, 16, 16]


def test_progress_through_a_large_backlog_survives_a_restart(desk, fake):
    said = desk.say(*numbered(400))
    fake.fail(POST, 503, skip=2)
    desk.send()
    assert desk.outbox.backlog().waiting == 200
    fake.heal()
    desk.restart()
    assert desk.send(after=2) == said


@pytest.mark.parametrize("status", ["drop", "half", "html", 500, 502, 504])
def test_a_write_whose_reply_was_lost_is_not_sent_again(desk, fake, status):
    fake.fail(POST, status, times=1, after_write=True)
    said = desk.say("first")
    desk.send()
    said += desk.say("second")
    assert desk.send(after=2) == said
    assert desk.batches == [1, 1]


def test_a_write_that_timed_out_may_still_land(fake):
    desk = Desk(fake, timeout=0.3)
    desk.service.join(desk.identity)
    fake.fail(POST, None, delay=60, times=1)
    said = desk.say("slow")
    desk.send()
    said += desk.say("next")
    assert desk.send(after=DOUBT / 2) == []
    fake.heal()
    until(lambda: desk.stored)
    assert desk.send(after=DOUBT) == said


def test_a_write_that_never_landed_is_sent_again_after_a_minute(desk, fake):
    fake.fail(POST, "drop", times=1)
    said = desk.say("lost")
    desk.send()
    assert desk.send(after=DOUBT - 10) == []
    assert desk.send(after=11) == said


def test_failures_back_off_up_to_a_minute_and_a_rate_limit_is_heeded(desk, fake):
    fake.fail("", 503)
    said, pauses = desk.say("patient"), [0]
    for _ in range(8):
        desk.send(after=pauses[-1] + 0.01)
        pauses.append(desk.sender.next_due() - time.time() - desk.ahead)
    assert pauses == sorted(pauses[:-2]) + pauses[-2:]
    assert 30 < pauses[-1] <= 60
    fake.heal()
    fake.fail(POST, 429, times=1, headers={"Retry-After": 300})
    desk.send(after=61)
    assert desk.send(after=200) == []
    assert desk.send(after=101) == said


def test_a_new_process_ends_a_back_off_but_not_a_pause_that_the_server_asked_for(desk, fake):
    fake.fail(POST, 429, times=1, headers={"Retry-After": 300})
    said = desk.say("patient")
    desk.send()
    assert Courier(desk.service).close(1) and desk.stored == []
    fake.fail(POST, 409, times=1)
    desk.outbox.hurry(held=True)
    assert desk.send(after=100) == []
    assert Courier(desk.service).close(5) and desk.stored == said


def test_a_refused_message_is_set_aside_and_blocks_no_other(desk, fake, monkeypatch):
    refuse(fake, monkeypatch, "poison", 422)
    desk.say("one", "poison", "two", "three")
    assert desk.send() == ["one", "two", "three"]
    [aside] = desk.outbox.letters(set_aside=True)
    assert (aside.message.content, "Not that one" in aside.error) == ("poison", True)
    monkeypatch.undo()
    desk.outbox.retry_set_aside()
    assert desk.send()[-1] == "poison"


def test_a_message_that_crashes_the_server_is_set_aside_in_the_end(desk, fake, monkeypatch):
    refuse(fake, monkeypatch, "poison", 500)
    desk.say("one", "poison", "two", "three")
    for _ in range(12):
        desk.send(after=61)
    assert desk.stored == ["one", "two", "three"]
    assert [each.message.content for each in desk.outbox.letters(set_aside=True)] == ["poison"]


def test_a_server_that_crashes_on_everything_sets_nothing_aside(desk, fake):
    fake.fail(POST, 500)
    said = desk.say("one", "two", "three")
    for _ in range(14):
        desk.send(after=61)
    fake.heal()
    assert desk.send(after=61) == said


def test_a_mended_key_is_picked_up_without_a_restart(fake, home):
    fake.keys = {"right": None}
    (home / "inspector").mkdir()
    config = home / "inspector" / "config.toml"
    config.write_text(f'base_url = "{fake.url}"\napi_key = "wrong"\n')
    desk = Desk(fake)
    said = desk.say("kept")
    assert desk.send() == []
    assert "refused the API key" in desk.outbox.backlog().error
    config.write_text(f'base_url = "{fake.url}"\napi_key = "right"\n')
    assert desk.send(after=2) == said


def test_each_message_goes_to_its_own_server_and_a_hung_one_holds_up_no_other(desk, fake):
    with FakeHoncho() as hung:
        hung.fail("", None, delay=60)
        stuck = Desk(hung, "a")
        stuck.say("stuck")
        desk.say("free")
        desk.courier.start()
        until(lambda: desk.stored == ["free"])
        hung.heal()
        until(lambda: stuck.stored == ["stuck"])
        assert desk.courier.close(1)


@pytest.mark.parametrize(("frequency", "stored"), [("turn", [2, 4, 6]), (2, [0, 4, 4]), ("session", [0, 0, 0])])
def test_rule_4_write_frequency_is_honoured(fake, frequency, stored):
    desk, counts = Desk(fake, write_frequency=frequency), []
    for turn in "abc":
        for _ in range(2):  # a host that repeats itself has made no further turn
            desk.capture.exchange(turn, "Question", "Answer")
        counts.append(len(desk.send()))
    desk.capture.flush()
    assert (counts, len(desk.send())) == (stored, 6)


def test_turns_that_come_close_together_share_a_request(desk):
    capture = Capture(desk.service, desk.identity, desk.courier, gather=30)
    for turn in "abc":
        capture.exchange(turn, "Question", "Answer")
        desk.send()
    desk.send(after=31)
    assert desk.batches == [6]


def test_a_long_message_is_split_and_nothing_of_it_is_lost(desk):
    text = " ".join(numbered(9000))
    desk.capture.exchange("long", text)
    assert "".join(desk.send()) == text
    assert len(desk.stored) > 4


@given(st.text("ab \n", max_size=400), st.integers(4, 50))
def test_parts_fit_and_add_up(text, most):
    parts = list(split(text, most))
    assert all(0 < len(part) <= most for part in parts)
    assert "".join(parts).rstrip() == text.rstrip()


def test_text_that_a_server_can_not_hold_is_made_fit(desk):
    desk.capture.exchange("odd", "nul \0 half \ud83d token <|endoftext|>")
    assert desk.send() == ["nul \ufffd half \ufffd token <| endoftext|>"]


def test_no_secret_reaches_the_journal_which_is_its_owners_alone(fake):
    desk = Desk(fake)
    request = replace(desk.service.config.request, url=fake.url.replace("//", "//ada:not-real-456@"))
    service = Service(load(request))
    Capture(service, desk.identity, desk.courier, gather=0).exchange("1", "PGPASSWORD=not-real-123 psql shop")
    files = list(service.config.journal.parent.glob("journal.db*"))
    assert not any(b"not-real" in file.read_bytes() for file in files)
    assert {file.stat().st_mode & 0o077 for file in files} == {0}
    [stored] = desk.send()
    assert "psql shop" in stored
    assert "not-real" not in stored


@pytest.mark.parametrize(
    ("prompt", "said"),
    [
        ("Tea?\n\n<memory-context>\n[System note: recalled]\n\nLikes oolong\n</memory-context>", "Tea?"),
        ("[honcho-inspector memory]\nAbout ada:\n- Likes oolong\nTea?", "Tea?"),
        ('<cross-session-message from="b">use tabs</cross-session-message>', ""),
        ("[IMPORTANT: Background process 7 has ended]", ""),
        ("<system-reminder>Be brief</system-reminder>\nTea?", "Tea?"),
        ("What is a <memory-context> tag?", "What is a <memory-context> tag?"),
        ("<" + " " * 100_000 + "x", "<" + " " * 100_000 + "x"),
    ],
    ids=range(7),
)
def test_only_a_persons_own_words_are_speech(prompt, said):
    assert speech(prompt)[0] == said


def test_a_locked_journal_loses_nothing(desk):
    said = desk.say("before")
    with closing(sqlite3.connect(desk.service.config.journal, autocommit=True)) as other:
        other.execute("BEGIN IMMEDIATE")
        assert not desk.capture.exchange("1", "during")
        assert not desk.capture.exchange("1", "during")
    desk.courier.start()
    until(lambda: desk.stored == [*said, "during"])
    assert desk.courier.close(1)


def test_with_no_journal_at_all_the_server_gets_one_try_at_exit(desk, home):
    (home / "inspector").write_text("a file where the folder should be")
    assert not desk.capture.exchange("1", "Question", "Answer")
    assert desk.courier.start().close(2)
    assert desk.stored == ["Question", "Answer"]


def test_a_last_try_whose_reply_was_lost_is_not_doubled_by_a_journal_that_comes_back(desk, fake, home):
    (home / "inspector").write_text("a file where the folder should be")
    fake.fail(POST, "drop", times=1, after_write=True)
    desk.capture.exchange("1", "Question")
    assert not desk.courier.close(0)
    (home / "inspector").unlink()
    assert desk.courier.close(5)
    assert (desk.send(after=2 * DOUBT), desk.outbox.backlog().waiting) == (["Question"], 0)


def test_a_kill_at_each_step_of_an_upload_loses_and_doubles_nothing(desk, fake):
    world, said = World({"url": fake.url}, fake), []
    for step in count():
        said += desk.say(*numbered(101, f"step {step}"))
        code = run(world, "outbox", "--send", die_at=step).code
        assert desk.send(after=200) == said
        if code != -signal.SIGKILL:
            break
    assert (code, step > 6) == (0, True)


SENDER = """
import sys
from inspector.config.load import load
from inspector.config.settings import Request
from inspector.provider.capture import Capture
from inspector.provider.courier import Courier
from inspector.service import Service

url, name = sys.argv[1:]
service = Service(load(Request(host="hermes", url=url, workspace="w")))
courier = Courier(service).start()
capture = Capture(service, service.identity(name), courier, gather=0)
for n in range(40):
    capture.exchange(str(n), f"{name} {n}")
courier.close(20)
"""


def test_several_processes_send_at_once(desk, fake):
    fake.fail(POST, "drop", skip=1, times=1, after_write=True)
    processes = [subprocess.Popen([sys.executable, "-c", SENDER, fake.url, name]) for name in "abc"]
    assert [process.wait(60) for process in processes] == [0, 0, 0]
    for name in "abc":
        assert [text for text in desk.stored if text.startswith(name)] == numbered(40, name)


def test_a_sender_that_is_killed_in_mid_request_doubles_nothing(desk, fake):
    fake.fail(POST, None, delay=60, times=1, after_write=True)
    with subprocess.Popen([sys.executable, "-c", SENDER, fake.url, "a"]) as process:
        until(lambda: desk.stored and desk.outbox.backlog().waiting == 40)
        process.kill()
    assert desk.send(after=4) == numbered(40, "a")


_FAULTS = st.tuples(st.sampled_from([POST, "/messages/list", "/sessions$"]), st.sampled_from([500, 503, 502, "drop"]))


@settings(max_examples=25, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.tuples(_FAULTS, st.booleans(), st.sampled_from([0, 2, 70]), st.booleans()), max_size=6))
def test_any_run_of_faults_ends_with_each_message_once_and_in_order(fake, steps):
    desk, said = Desk(fake, f"w{len(fake.requests)}"), []
    for n, ((path, status), landed, pause, restart) in enumerate(steps):
        said += desk.say(f"message {n}")
        fake.fail(path, status, times=1, after_write=landed)
        desk.send(after=pause)
        if restart:
            desk.restart()
    fake.heal()
    assert desk.send(after=200) == said


def test_a_damaged_letter_is_named_in_one_line(desk):
    desk.say("one")
    desk.service.journal.db.run("UPDATE outbox SET record = '{}'")
    with pytest.raises(InspectorError, match="damaged"):
        desk.send()
