"""What was learned and lost between an export and a later one, or the workspace as it is now."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory

from inspector.model import Card, Conclusion, Message, Progress, no_progress
from inspector.service.core import Service
from inspector.service.transfer.compare import Contents, compare
from inspector.service.transfer.exporter import export
from inspector.service.transfer.reader import Export


@dataclass(slots=True)
class Side:
    """What one side has and the other lacks. A card holds just those lines."""

    peers: list[str]
    sessions: list[str]
    cards: list[Card]
    conclusions: list[Conclusion] = field(default_factory=list)
    messages: list[Message] = field(default_factory=list)

    def __bool__(self) -> bool:
        return any((self.peers, self.sessions, self.cards, self.conclusions, self.messages))


@dataclass(slots=True)
class Difference:
    added: Side
    removed: Side
    other: list[str]  # how records that both sides have differ


def diff(old: Path, new: Path | Service, progress: Progress = no_progress) -> Difference:
    if isinstance(new, Path):
        return _between(Export(old), Export(new), progress)
    before = Export(old)
    with TemporaryDirectory() as folder:
        export(new, now := Path(folder, "now.jsonl"), progress)
        return _between(before, Export(now), progress)


def _between(old: Export, new: Export, progress: Progress) -> Difference:
    before, after = _contents(old, progress), _contents(new, progress)
    lost, learned, other = compare(before, after)
    other += [
        f"the card of {scope} with its lines in another order"
        for scope, card in before.cards.items()
        if card != after.card(scope) and Counter(card.lines) == Counter(after.card(scope).lines)
    ]
    return Difference(_side(new, after, before, learned), _side(old, before, after, lost), other)


def _contents(file: Export, progress: Progress) -> Contents:
    contents = Contents()
    for line, record in file.records(progress):
        contents.add(record, line)
    return contents


def _side(file: Export, ours: Contents, theirs: Contents, lines: set[int]) -> Side:
    side = Side(
        [name for name in ours.peers if name not in theirs.peers],
        [name for name in ours.sessions if name not in theirs.sessions],
        list(_card_lines(ours, theirs)),
    )
    for _, record in file.at(lines):
        if isinstance(record, Conclusion):
            side.conclusions.append(record)
        elif isinstance(record, Message):
            side.messages.append(record)
    return side


def _card_lines(ours: Contents, theirs: Contents) -> Iterator[Card]:
    for scope, card in ours.cards.items():
        if lines := Counter(card.lines) - Counter(theirs.card(scope).lines):
            yield card._replace(lines=tuple(lines.elements()))
