"""Deleting a conclusion so that its text is in none of our files."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from inspector.errors import InspectorError
from inspector.journal.changes import Change, Step
from inspector.journal.scrub import PURGED_DIGESTS, scrub
from inspector.model import PURGED, Card, Conclusion, Message, Progress, Where, no_progress
from inspector.redact import secrets
from inspector.service import steps
from inspector.service.core import Service
from inspector.text import count, digest, inert, one_line

LOOK_FOR = 20  # texts to search for afterwards


class Purged(NamedTuple):
    """What still holds the text."""

    change: Change
    messages: list[Message]
    conclusions: list[Conclusion]
    cards: list[Card]
    note: str


def resolve(service: Service, ids: Sequence[str]) -> list[Conclusion]:
    """Like `Service.resolve`, but a conclusion that was deleted earlier can be purged from the journal too."""
    alive = {row.id for row in service.find(ids)}
    changes = service.journal.changes
    removals = (changes.removal(service.place, given, tried=True) for given in ids if given not in alive)
    gone = {step.old.id: step.old for _, step in filter(None, removals) if step.old}
    return [*service.resolve([given for given in ids if given not in gone]), *gone.values()]


def purge(service: Service, rows: Collection[Conclusion], progress: Progress = no_progress) -> Purged:
    """It can't be undone. Only a hash stays, to know the text if Honcho derives it again."""
    rows = [row for row in rows if row.content != PURGED] or rows
    with steps.alone(service):
        planned = [Step(row, None, purged=True) for row in rows]
        change = steps.carry_out(service, "purge", planned, progress, then=scrub_change)
    try:
        return _leftovers(service, change, list(rows)[:LOOK_FOR])
    except InspectorError as error:
        return Purged(change, [], [], [], f"Purged, but what else holds the text is unknown: {error}")


def scrub_change(service: Service, number: int) -> None:
    journal = service.journal
    texts = set[str]()
    for row in (step.old for step in journal.changes.steps(number) if step.old and step.old.content != PURGED):
        redacted = service.redacted(row.content)
        texts |= {row.content, redacted, inert(redacted), *_secrets(service, row)}
    service.backend.wipe()
    journal.notes(PURGED_DIGESTS).update(dict.fromkeys(map(digest, texts), True))
    scrub(journal.db, texts)


def _secrets(service: Service, row: Conclusion) -> list[str]:
    found = secrets(row.content, service.config.settings.redact_patterns)
    return [row.content[secret.start : secret.end] for secret in found]


def _leftovers(service: Service, change: Change, rows: list[Conclusion]) -> Purged:
    needles = {one_line(text).rstrip(".").casefold() for row in rows for text in (row.content, *_secrets(service, row))}

    def holds(text: str) -> bool:
        return any(needle in one_line(text).casefold() for needle in needles)

    found = {hit.id: hit for needle in needles for hit in service.search(needle, limit=100).messages}
    for session in {row.session for row in rows if row.session}:  # search ranks, so it can miss
        found |= {message.id: message for message in service.backend.messages(session) if holds(message.content)}
    messages = [message for message in found.values() if holds(message.content)]
    others = {
        other.id: other for needle in needles for other in service.conclusions(Where(contains=needle[:200]), limit=100)
    }
    conclusions = [other for other in others.values() if holds(other.content)]
    cards = [
        card for peer in {row.observed for row in rows} for card in service.cards(peer) if holds(" ".join(card.lines))
    ]

    notes = []
    if messages:
        where = ", ".join(f"{message.id} in session {message.session}" for message in messages[:10])
        limit = "Honcho can't delete one message, only its whole session" if service.derives else "Messages are kept"
        notes.append(f"The text is still in {count(len(messages), 'message')}: {where}. {limit}.")
    if conclusions:
        notes.append(f"It is still in conclusions {', '.join(row.id for row in conclusions[:10])}; purge those too.")
    if cards:
        notes.append(f"It is still on the card of {', '.join(str(card.scope) for card in cards)}; edit that.")
    if service.derives:
        notes.append("The server may keep it in summaries and backups, which no client can remove.")
    notes.append("An agent's own history and earlier exports are not changed. If it is a secret, rotate it.")
    return Purged(change, messages, conclusions, cards, " ".join(notes))
