"""The timeline: what each turn was told."""

import json
from collections.abc import Collection, Iterator
from itertools import batched
from typing import NamedTuple

from inspector.codec import dumps, read_turn
from inspector.database import Database
from inspector.model import Kind, Place, Turn, seconds

REPLAY = "replay"  # the host whose turns count as no injection
NEXT_REVISION = "(SELECT coalesce(max(revision), 0) + 1 FROM turns)"


class TurnFilter(NamedTuple):
    """`workspace` hides only turns known to be another's. `text` is looked for in prompts and injected text."""

    host: str | None = None
    session: str | None = None
    conversation: str | None = None
    workspace: str | None = None
    outcome: str | None = None
    text: str | None = None


class Injections(NamedTuple):
    times: int
    last: float  # seconds since the epoch


ALL = TurnFilter()
_CONDITIONS = {
    "host": "host = :host",
    "session": "session = :session",
    "conversation": "conversation = :conversation",
    "workspace": "coalesce(workspace, :workspace) = :workspace",
    "outcome": "instr(outcomes, ' ' || :outcome || ' ')",
    "text": "instr(casefold(concat_ws(' ', record ->> 'prompt', record ->> 'injected')), casefold(:text))",
}


class Turns:
    def __init__(self, db: Database) -> None:
        self._db = db

    def save(self, turn: Turn, origin: str | None = None) -> None:
        """Add the turn and set its `id`, or replace the one with that `id` or `origin` (the writer's key for it)."""
        at = seconds(turn.created_at)
        outcomes = f" {' '.join(part.outcome for part in (turn.base, turn.dialectic, turn.call) if part)} "
        columns = (at, turn.host, turn.session, turn.conversation, turn.workspace, outcomes, dumps(turn))
        with self._db.write() as connection:
            [(number,)] = connection.execute(
                "INSERT INTO turns (id, origin, revision, at, host, session, conversation, workspace, outcomes, record)"
                f" VALUES (?, ?, {NEXT_REVISION}, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET"
                " (revision, at, session, workspace, outcomes, record) = (excluded.revision, excluded.at,"
                " excluded.session, excluded.workspace, excluded.outcomes, excluded.record) RETURNING id",
                (turn.id or None, origin, *columns),
            )
            connection.execute("DELETE FROM told WHERE turn = ?", (number,))
            if turn.host != REPLAY:
                told = {line.id for line in turn.lines if line.id and line.kind in (Kind.CONCLUSION, Kind.CORRECTION)}
                rows = [(number, conclusion, turn.server, turn.workspace, at) for conclusion in told]
                connection.executemany("INSERT INTO told VALUES (?, ?, ?, ?, ?)", rows)
        turn.id = number

    def ids(self, which: TurnFilter = ALL, limit: int | None = None) -> list[int]:
        """Oldest first; with a `limit`, the newest so many. Quick even for a whole timeline."""
        return self._ids(which, "ORDER BY at DESC, id DESC LIMIT :limit", limit=-1 if limit is None else limit)[::-1]

    def get(self, ids: Collection[int]) -> list[Turn]:
        """Those that still exist, in the order asked."""
        rows = self._db.rows(
            "SELECT turns.id, record FROM json_each(?) AS asked JOIN turns ON turns.id = asked.value"
            " ORDER BY asked.key",
            (dumps(ids),),
        )
        with self._db.parsing():
            return [read_turn(json.loads(record) | {"id": number}) for number, record in rows]

    def find(self, origin: str) -> Turn | None:
        number = self._db.value("SELECT id FROM turns WHERE origin = ?", (origin,))
        return next(iter(self.get([number])), None)

    def each(self, which: TurnFilter = ALL, limit: int | None = None) -> Iterator[Turn]:
        for ids in batched(self.ids(which, limit), 500, strict=False):
            yield from self.get(ids)

    def revision(self) -> int:
        """Rises whenever any process adds or changes a turn."""
        return int(self._db.value(f"SELECT {NEXT_REVISION} - 1"))

    def changed(self, after: int, upto: int, which: TurnFilter = ALL) -> list[int]:
        """The turns added or changed between two revisions, in that order."""
        return self._ids(which, "AND revision > :after AND revision <= :upto ORDER BY revision", after=after, upto=upto)

    def injections(self, place: Place) -> dict[str, Injections]:
        """By conclusion id."""
        rows = self._db.rows(
            "SELECT conclusion, count(*), max(at) FROM told WHERE server = ? AND workspace = ? GROUP BY 1", place
        )
        return {conclusion: Injections(times, last) for conclusion, times, last in rows}

    def told(self, place: Place, conclusion: str) -> list[int]:
        """The turns that were told a conclusion, oldest first."""
        sql = "SELECT turn FROM told WHERE server = ? AND workspace = ? AND conclusion = ? ORDER BY at"
        return [turn for (turn,) in self._db.rows(sql, (*place, conclusion))]

    def trim(self, keep: int) -> None:
        old = "SELECT id FROM turns ORDER BY at DESC, id DESC LIMIT -1 OFFSET ?"
        if ids := [number for (number,) in self._db.rows(old, (keep,))]:
            self.remove(ids)

    def remove(self, ids: Collection[int]) -> None:
        with self._db.write() as connection:
            connection.execute("DELETE FROM told WHERE turn IN (SELECT value FROM json_each(?))", (dumps(ids),))
            connection.execute("DELETE FROM turns WHERE id IN (SELECT value FROM json_each(?))", (dumps(ids),))

    def _ids(self, which: TurnFilter, rest: str, **parameters: object) -> list[int]:
        asked = {name: value for name, value in which._asdict().items() if value is not None}
        conditions = " AND ".join(["1", *(_CONDITIONS[name] for name in asked)])
        with self._db.read() as connection:
            if which.text:
                connection.create_function("casefold", 1, str.casefold, deterministic=True)
            rows = connection.execute(f"SELECT id FROM turns WHERE {conditions} {rest}", asked | parameters)
            return [number for (number,) in rows]
