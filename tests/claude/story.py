"""A whole conversation through the installed hooks, against any server that can be cut off and brought back."""

from collections import Counter
from concurrent.futures import ThreadPoolExecutor

from inspector.service import edits
from tests.claude.host import told


def converse(claude, cut_off, bring_back):
    service = claude.service()
    who = service.identity("chat-1")
    service.join(who)
    edits.set_card(service, service.card(who.scope), ["Name: Ada Okafor"])
    wrong = edits.add(service, who.scope, "Ada lives in Porto")
    said = []

    def exchange(prompt, reply, **fields):
        answer = claude.say(prompt, **fields)
        assert claude.reply(reply, **fields) == {}
        said.extend([("ada", prompt), ("claude", reply)])
        return answer

    assert "Name: Ada Okafor" in told(claude.start())
    first = told(exchange("Remind me: Ada lives in which city?", "In Porto.", prompt_id="p1"))
    assert "Ada lives in Porto" in first and "Okafor" not in first
    turn = claude.turns()[-1]
    assert (turn.host, turn.session, turn.turn, turn.injected) == ("claude", "ada-shop", 1, first)
    assert [line.id for line in turn.lines] == [wrong.id]

    edits.edit(service, [wrong], "Ada lives in Lisbon")
    correction = told(exchange("ok", "Fine.", prompt_id="p2"))
    assert '"Ada lives in Porto" is wrong' in correction and "Lisbon" in correction
    assert "1 correction" in claude.status()
    assert exchange("ok", "Fine.") == {}

    claude.settle()
    cut_off()
    assert "Memory is unavailable" in exchange("Which tea is best?", "Green.")["systemMessage"]
    assert exchange("And which coffee?", "None.") == {}
    claude.settle()
    assert "outbox 4" in claude.status() and "! recall error" in claude.status()
    bring_back()
    assert "available again" in exchange("Are you back?", "Yes.")["systemMessage"]

    def side_chat(number):
        # Each pair of threads delivers the very same events.
        fields = {"chat": f"side-{number // 2}", "prompt_id": "p1"}
        claude.say(f"Side question {number // 2}", **fields)
        claude.reply(f"Side answer {number // 2}", **fields)

    with ThreadPoolExecutor(6) as pool:
        list(pool.map(side_chat, range(6)))
    assert claude.send("SessionEnd", reason="other") == {}
    claude.settle()

    stored = [(message.peer, message.content) for message in service.messages("ada-shop")]
    aside = [*(("ada", f"Side question {n}"), ("claude", f"Side answer {n}")) for n in range(3)]
    assert stored[: len(said)] == said
    assert Counter(stored[len(said) :]) == Counter(aside)
    assert claude.status().endswith("outbox 0")
    return stored
