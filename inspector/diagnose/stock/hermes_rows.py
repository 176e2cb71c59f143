"""Which user rows of a Hermes session are turns.

Compaction, /branch and /retry write earlier rows again under new ids. A copy has a prompt that was seen before, and
either its old time, or a new one a microsecond from the next row's, or a place at the head of the new history.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from inspector.text import digest

SUMMARIES = ("[CONTEXT COMPACTION", "[CONTEXT SUMMARY", "[PRIOR CONTEXT")
_NOT_SPEECH = ("[System: ", "[Your active task list was preserved")
ONE_WRITE = 1e-5  # seconds


class Row(NamedTuple):
    id: int
    content: str
    at: float
    next_at: float | None
    compacted: bool


class Pick(NamedTuple):
    """A row that is a turn."""

    id: int
    name: str  # stays the same under a new row id
    key: str
    at: float
    number: int
    epoch: int
    retried: bool = False


@dataclass(slots=True)
class History:
    """What is known of a session, up to its last turn."""

    seen: set[str] = field(default_factory=set)
    last: Pick = Pick(0, "", "", 0, 0, 0)  # noqa: RUF009

    def inherit(self, rows: Iterable[Row]) -> None:
        """From the session that this one was made of."""
        for row in rows:
            self.seen.add(key := _key(row))
            if not row.content.startswith(SUMMARIES):
                self.last = self.last._replace(key=key, at=max(row.at, self.last.at))

    def turns(self, rows: Iterable[Row], copying: bool, last_is_gone: bool) -> Iterator[Pick]:
        """The last known turn comes again, since Hermes may have filled in its injection since."""
        compacted = after_compacted = False
        summaries = set[str]()
        for row in rows:
            key, last = _key(row), self.last
            if after_compacted and not row.compacted:
                compacted = copying = True
            after_compacted = row.compacted
            bulk = row.at > last.at and row.next_at is not None and 0 < row.next_at - row.at < ONE_WRITE
            if (row.id, row.at) == (last.id, last.at):
                yield last
            elif row.content.startswith(SUMMARIES):
                compacted |= key not in self.seen
                summaries.add(key)
            elif row.content.startswith(_NOT_SPEECH):
                continue
            elif key in self.seen and (row.at <= last.at or bulk or (copying and not last_is_gone)):
                copying = (copying or bulk) and key != last.key
                last_is_gone &= not (key == last.key and (bulk or row.at == last.at))
            else:
                if last_is_gone and key == last.key:
                    self.last = last._replace(id=row.id, at=row.at, retried=True)
                else:
                    self.last = Pick(row.id, f"{row.at} {key}", key, row.at, last.number + 1, last.epoch + compacted)
                self.seen |= {key, *summaries}
                compacted = copying = last_is_gone = False
                yield self.last


def _key(row: Row) -> str:
    return digest(row.content)[:12]
