"""The child's side of the protocol."""

import io
import json

import pytest

from inspector.hosts.hermes import server
from tests.hermes.conftest import until


class Wire:
    def __init__(self, home, fake):
        settings = {"baseUrl": fake.url, "peerName": "ada", "writeFrequency": "session", "dialecticCadence": 0}
        (home / "honcho.json").write_text(json.dumps(settings))
        hints = "agent_identity agent_context platform session_title gateway_session_key user_id user_id_alt"
        self._about = dict.fromkeys(hints.split()) | {"hermes_home": str(home), "cwd": str(home)}
        self._replies, self._ids = io.BytesIO(), 0
        self.server = server.Server(self._replies)

    def send(self, call, conversation, **arguments):
        self._ids += 1
        agent = self._about | {"conversation": conversation}
        request = {"id": self._ids, "call": call, "agent": agent, "again": False, "arguments": arguments}
        self.server.take(json.dumps(request).encode())
        return self._ids

    def reply(self, number):
        return next(
            (each for each in map(json.loads, self._replies.getvalue().splitlines()) if each["id"] == number), None
        )

    def ask(self, call, conversation, **arguments):
        number = self.send(call, conversation, **arguments)
        return until(lambda: self.reply(number))


@pytest.fixture
def wire(home, fake):
    made = Wire(home, fake)
    yield made
    fake.heal()
    made.server.close(2)


def test_idle_agents_are_dropped_and_what_they_held_is_sent(wire, fake, monkeypatch):
    monkeypatch.setattr(server, "MOST_AGENTS", 2)
    for name in "abc":
        wire.ask("save", name, key="1", prompt=name, reply="")
    assert len(wire.server.agents) == 2
    monkeypatch.setattr(server, "IDLE", 0)
    wire.ask("turn", "a", prompt="ok")
    assert len(wire.server.agents) == 1
    assert until(lambda: [message["content"] for message in fake.messages("hermes")] == ["a", "b", "c"])


def test_a_hung_tool_holds_up_not_even_its_own_conversation(wire, fake):
    fake.seed_conclusions("hermes", [{"observer": "hermes", "observed": "ada", "content": "Ada drinks tea"}])
    fake.fail("/chat", None, delay=60)
    hung = wire.send("tool", "a", name="honcho_reasoning", given={"query": "Who?"})
    assert "Ada drinks tea" in wire.ask("turn", "a", prompt="Ada drinks which tea?")["result"]["text"]
    assert wire.reply(hung) is None


def test_a_late_answer_that_hermes_never_passed_on_is_told_again(wire, fake):
    fake.seed_conclusions("hermes", [{"observer": "hermes", "observed": "ada", "content": "Ada drinks tea"}])
    late = wire.ask("turn", "a", prompt="Ada drinks which tea?")
    wire.send("missed", "a", of=late["id"], reason="too late", prompt="Ada drinks which tea?")
    assert "Ada drinks tea" in wire.ask("turn", "a", prompt="Ada drinks which tea?")["result"]["text"]


def test_lines_that_are_no_request_are_passed_over(wire):
    for line in (b"\n", b"\xff", b"[]", b'{"call": "dance"}', b'{"id": 1, "call": "tu'):
        wire.server.take(line)
    assert len(wire.ask("start", "a", parent=None)["result"]["tools"]) == 5
