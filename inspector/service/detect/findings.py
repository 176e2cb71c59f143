"""What a detector reports, and the walk over scopes that all of them share."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from inspector.model import Conclusion, Progress, Scope, seconds
from inspector.text import digest

SAMPLE = 5


class Finding(NamedTuple):
    kind: str
    ids: tuple[str, ...]
    reason: str
    keep: str | None = None  # the best wording, the newer statement or the main peer
    texts: tuple[str, ...] = ()  # those of the first few ids
    key: str = ""  # what a dismissal is remembered by


def key_of(kind: str, *parts: str) -> str:
    """Stable across runs, and free of stored text."""
    return f"{kind}:{digest('\0'.join(parts))}"


def finding(kind: str, rows: Sequence[Conclusion], reason: str, keep: str | None = None, pattern: str = "") -> Finding:
    """A finding about rows of one scope. Its key stands for the pattern or the texts, since ids change on undo."""
    about = [pattern] if pattern else sorted(map(digest, {row.content for row in rows}))
    return Finding(
        kind,
        tuple(row.id for row in rows),
        reason,
        keep,
        tuple(row.content for row in rows[:SAMPLE]),
        key_of(kind, *rows[0].scope, *about),
    )


def age(row: Conclusion) -> float:
    """Sorts rows from old to new."""
    return seconds(row.created_at) if row.created_at else 0


type Copies = dict[str, list[Conclusion]]  # the rows of one scope, by their text


def by_scope(rows: Iterable[Conclusion]) -> dict[Scope, Copies]:
    scopes: dict[tuple[str, str], Copies] = defaultdict(dict)
    for row in rows:
        scopes[row.observer, row.observed].setdefault(row.content, []).append(row)
    return {Scope(*scope): copies for scope, copies in scopes.items()}


class Meter:
    """Reports progress often enough that it can cancel the work, and seldom enough to cost nothing."""

    def __init__(self, progress: Progress, total: int) -> None:
        self.progress, self.total, self.done = progress, total, 0

    def each[T](self, items: Iterable[T], step: int = 1) -> Iterator[T]:
        """Count each item as `step`, which is 0 for work that the total leaves out."""
        for number, item in enumerate(items):
            if number % 1000 == 0:
                self.report()
            yield item
            self.done += step
        self.report()

    def report(self) -> None:
        self.progress(self.done, self.total)
