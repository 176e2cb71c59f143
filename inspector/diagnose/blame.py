"""From an injected line to where it is stored, and from a conclusion to where it came from and went."""

from functools import partial
from typing import NamedTuple

from inspector.journal.turns import TurnFilter
from inspector.model import Card, Conclusion, Kind, Line, Message, Scope, Turn, seconds
from inspector.service import Service
from inspector.service.matching import likeness
from inspector.text import digest, inert

LIKELY = 3
LEAST_LIKENESS = 0.3
_UNTRACEABLE = {
    Kind.DIALECTIC: "Honcho's LLM wrote this and names no sources.",
    Kind.SUMMARY: "This is Honcho's summary of the session. It can't be edited.",
    Kind.TEXT: "No conclusion or card line has this text now.",
}


class Source(NamedTuple):
    """At most one of the three records is set. `note` says what the user should know."""

    conclusion: Conclusion | None = None
    card: Card | None = None
    card_line: int | None = None
    message: Message | None = None
    note: str = ""


class Provenance(NamedTuple):
    turns: list[Turn]  # the last few that were told it, oldest first
    times: int
    copies: list[Conclusion]
    messages: list[Message]  # likely sources: Honcho keeps no link that a client can read
    session_gone: bool


def earlier(service: Service, turn: Turn) -> list[tuple[int, Line]]:
    """What the model still had from earlier turns, each line with its turn's number."""
    turns = service.journal.turns.each(TurnFilter(host=turn.host, conversation=turn.conversation))
    before = (other for other in turns if other.epoch == turn.epoch and other.turn < turn.turn)
    return [(other.turn, line) for other in before for line in other.lines]


def source(service: Service, turn: Turn, line: Line) -> Source:
    """Where a line is now, through any edits and undos since."""
    if turn.workspace and (turn.server, turn.workspace) != service.place:
        return Source(note=f"This turn used workspace {turn.workspace} at {turn.server}. Open that to follow it.")
    if line.kind is Kind.MESSAGE:
        found = service.search(line.text.partition("] ")[2], limit=100).messages
        return Source(
            message=next((said for said in found if said.id == line.id), None), note="Messages are kept as said."
        )
    if line.id:
        return _conclusion(service, line.id)
    if line.observer and line.observed:
        return _card_line(service, Scope(line.observer, line.observed), line)
    if line.kind is Kind.DIALECTIC and turn.observer and turn.observed:
        nearest = service.recall(Scope(turn.observer, turn.observed), line.text, 1)
        likely = "The conclusion nearest to it is the likely one." if nearest else "No conclusion is near it."
        return Source(next(iter(nearest), None), note=f"{_UNTRACEABLE[line.kind]} {likely}")
    return Source(note=_UNTRACEABLE.get(line.kind, _UNTRACEABLE[Kind.TEXT]))


def provenance(service: Service, row: Conclusion) -> Provenance:
    turns = service.journal.turns
    told = turns.told(service.place, row.id)
    sessions = {session.id for session in service.sessions(members=False, only=[row.session])} if row.session else set()
    gone = bool(row.session) and not sessions
    return Provenance(turns.get(told[-5:]), len(told), service.copies([row]), _likely(service, row), gone)


def derived(service: Service, said: Message) -> list[Conclusion]:
    """What was likely concluded from a message about its author, by any observer."""
    near = service.nearest(said.peer, said.content[:1000], limit=20)
    later = (row for row in near if seconds(said.created_at) <= seconds(row.created_at))
    return [row for row in later if _score(row, said) >= LEAST_LIKENESS]


def _conclusion(service: Service, told: str) -> Source:
    changes, note, seen = service.journal.changes, "", set[str]()
    while (now := changes.current_id(service.place, told)) not in seen:
        seen.add(now)
        if rows := service.find([now]):
            return Source(rows[0], note=note)
        if not (removal := changes.removal(service.place, now)):
            break
        change, step = removal
        if not (successor := step.new.id if step.new else step.twin):
            return Source(note=f"This was deleted since, by change {change}.")
        told, note = successor, f"Change {change} has replaced the line that was injected."
    return Source(note="This is no longer stored. It was not removed through the inspector.")


def _card_line(service: Service, scope: Scope, line: Line) -> Source:
    card = service.card(scope)
    shown = [inert(service.redacted(text)) for text in card.lines]
    same = (n for n, text in enumerate(shown) if digest(text) == digest(line.text) or f'now: "{text}"' in line.text)
    number = next(same, None)
    return Source(card=card, card_line=number, note="The card no longer has this line." if number is None else "")


def _likely(service: Service, row: Conclusion) -> list[Message]:
    found = service.search(row.content[:1000], row.observed, 50).messages
    score = partial(_score, row)
    before = [said for said in found if seconds(said.created_at) <= seconds(row.created_at)]
    return sorted((said for said in before if score(said) >= LEAST_LIKENESS), key=score, reverse=True)[:LIKELY]


def _score(row: Conclusion, said: Message) -> float:
    shared = likeness(row.content[:1000], said.content, ignoring=[row.observed])
    return shared * (1.5 if said.session == row.session else 1) * (1.2 if said.peer == row.observed else 1)
