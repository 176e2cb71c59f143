"""Hashes of what was deleted or corrected, to know it if Honcho derives it again."""

from collections.abc import Iterable
from typing import NamedTuple

from inspector.codec import dumps
from inspector.database import Database
from inspector.model import Card, Conclusion, Kind, Place
from inspector.text import digest


class Statement(NamedTuple):
    digest: str
    observer: str
    observed: str
    kind: str


class Removal(NamedTuple):
    id: str | None
    change: int
    newest: str | None  # the date of the server's newest conclusion at the time


def statements(record: Conclusion | Card) -> list[Statement]:
    if isinstance(record, Card):
        return [Statement(digest(line), *record.scope, Kind.CARD) for line in record.lines]
    return [Statement(digest(record.content), *record.scope, Kind.CONCLUSION)]


class Removed:
    def __init__(self, db: Database) -> None:
        self._db = db

    def add(self, place: Place, change: int, newest: str | None, records: Iterable[Conclusion | Card]) -> None:
        rows = [(*place, *said, getattr(r, "id", None), change, newest) for r in records for said in statements(r)]
        with self._db.write() as connection:
            connection.executemany("INSERT OR REPLACE INTO removed VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", rows)

    def forgive(self, place: Place, records: Iterable[Conclusion | Card]) -> None:
        """What is put back on purpose has not "returned"."""
        if not self._db.value("SELECT 1 FROM removed WHERE server = ? AND workspace = ? LIMIT 1", place):
            return
        with self._db.write() as connection:
            connection.executemany(
                "DELETE FROM removed WHERE (server, workspace, digest, observer, observed, kind) = (?, ?, ?, ?, ?, ?)",
                [(*place, *said) for record in records for said in statements(record)],
            )

    def among(self, place: Place, digests: Iterable[str]) -> dict[Statement, Removal]:
        rows = self._db.rows(
            "SELECT digest, observer, observed, kind, id, change, newest FROM removed"
            " WHERE server = ? AND workspace = ? AND digest IN (SELECT value FROM json_each(?))",
            (*place, dumps(digests)),
        )
        return {Statement(*row[:4]): Removal(*row[4:]) for row in rows}
