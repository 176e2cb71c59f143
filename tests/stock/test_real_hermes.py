"""The real Hermes, with the Honcho provider that it comes with."""

from inspector.config.load import load
from inspector.config.settings import Request
from inspector.diagnose.stock.trace import Tracer
from inspector.model import Conclusion, Peer
from inspector.service import Service
from tests.hermes.harness import hermes_python, launch_hermes  # noqa: F401


def test_a_stock_turn_is_shown_and_traced_to_its_conclusion(launch_hermes, fake, read, journal):  # noqa: F811
    hermes = launch_hermes()
    hermes.configure("honcho", baseUrl=fake.url, peerName="ada", firstTurnBaseWait=7)
    service = Service(load(Request()), journal=journal)
    service.backend.create([Peer("ada"), Peer("hermes")])
    copies = [Conclusion("", observer, "ada", "Ada likes oolong tea") for observer in ("ada", "hermes")]
    _, tea = service.backend.add_conclusions(copies)
    service.backend.set_card(tea.scope, ["Name: Ada"])

    agent = hermes.agent()
    seen = agent.say("Which tea do I like?")
    start, turn = Tracer(service).trace(read())

    assert start.turn == 0
    assert start.injected in seen.system
    assert (turn.turn, turn.prompt, turn.source) == (1, "Which tea do I like?", "state.db")
    assert (turn.conversation, turn.session, turn.workspace) == (agent.session, "project", "hermes")
    assert seen.prompt.endswith(f"\n{turn.injected}\n</memory-context>")
    assert [line[:5] for line in turn.lines[:2]] == [
        ("conclusion", tea.id, tea.content, "hermes", "ada"),
        ("card", None, "Name: Ada", "hermes", "ada"),
    ]
    assert journal.turns.told(service.place, tea.id) == [turn.id]
