"""Changes to memory, written down step by step before they are made."""

import json
import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

from inspector.codec import dumps
from inspector.database import Database
from inspector.model import Card, Conclusion, Json, Place, stamp

USER = "user"  # the actor for a person; an agent's is its host's name


class Status(StrEnum):
    RUNNING = "running"
    DONE = "done"
    INTERRUPTED = "interrupted"  # it can be finished or undone
    FAILED = "failed"  # nothing was changed
    UNDONE = "undone"


class Stage(StrEnum):
    """After a crash, only the backend can tell how a `creating` or `removing` step ended."""

    PLANNED = "planned"
    CREATING = "creating"
    CREATED = "created"
    REMOVING = "removing"
    DONE = "done"


@dataclass(slots=True)
class Step[R: (Conclusion, Card)]:
    """`old` gives way to `new`. An add has no `old`, a delete no `new`."""

    old: R | None
    new: R | None
    restores: str | None = None  # the id that `new` had before it was deleted
    twin: str | None = None  # a conclusion that stays and says the same as `old`
    stage: Stage = Stage.PLANNED
    purged: bool = False
    id: int = 0


@dataclass(slots=True)
class Change:
    id: int
    server: str
    workspace: str
    actor: str
    action: str  # add, edit, delete, purge, merge, move, card or undo
    status: Status
    created_at: str
    undoes: int | None
    note: str
    newest: str | None  # the date of the newest conclusion before it, to tell its own rows by
    total: int  # steps
    done: int
    steps: list[Step[Any]] = field(default_factory=list)  # the first few


_STEP = "steps.record, restores, twin, stage, purged, steps.id"
SAMPLE = 5


class Changes:
    def __init__(self, db: Database) -> None:
        self._db = db

    def begin(
        self, place: Place, actor: str, action: str, steps: Iterable[Step[Any]], undoes: int | None = None
    ) -> int:
        with self._db.write() as connection:
            [(change,)] = connection.execute(
                "INSERT INTO changes (server, workspace, actor, action, status, created_at, undoes, process)"
                " VALUES (?, ?, ?, ?, ?, ?, ?, ?) RETURNING id",
                (*place, actor, action, Status.RUNNING, stamp(), undoes, os.getpid()),
            )
            connection.executemany(
                "INSERT INTO steps (change, restores, twin, old_id, stage, new_id, record)"
                " VALUES (?, ?, ?, ?, ?, ?, ?)",
                ((change, s.restores, s.twin, getattr(s.old, "id", None), *_progress(s)) for s in steps),
            )
        return int(change)

    def mark(self, change: int, status: Status, note: str | None = None) -> None:
        self._db.run(
            "UPDATE changes SET status = ?, note = coalesce(?, note), process = ? WHERE id = ?",
            (status, note, os.getpid(), change),
        )

    def mark_newest(self, change: int, created_at: str) -> None:
        self._db.run("UPDATE changes SET newest = ? WHERE id = ?", (created_at, change))

    def advance(self, steps: Sequence[Step[Any]], stage: Stage) -> None:
        """A step that is done gets the next sequence number, by which conversations learn of it."""
        with self._db.write() as connection:
            first = self.sequence() + 1
            for step in steps:
                step.stage = stage
            connection.executemany(
                "UPDATE steps SET stage = ?, new_id = ?, record = ?, sequence = ? WHERE id = ?",
                [(*_progress(s), n if stage is Stage.DONE else None, s.id) for n, s in enumerate(steps, first)],
            )

    def sequence(self) -> int:
        return int(self._db.value("SELECT coalesce(max(sequence), 0) FROM steps WHERE sequence NOT NULL"))

    def done_between(self, place: Place, after: int, upto: int) -> list[Step[Any]]:
        return self._steps(
            "JOIN changes ON changes.id = change WHERE sequence > ? AND sequence <= ? AND server = ? AND workspace = ?"
            " ORDER BY sequence",
            after,
            upto,
            *place,
        )

    def steps(self, change: int, limit: int = -1) -> list[Step[Any]]:
        return self._steps("WHERE change = ? ORDER BY id LIMIT ?", change, limit)

    def history(self, place: Place, limit: int | None = None) -> list[Change]:
        """Newest first."""
        return self._changes("server = ? AND workspace = ? ORDER BY id DESC LIMIT ?", *place, limit or -1)

    def get(self, change: int) -> Change | None:
        return next(iter(self._changes("id = ?", change)), None)

    def undoable(self, place: Place, before: int | None = None) -> Change | None:
        """The person's last change that still stands."""
        found = self._changes(
            "server = ? AND workspace = ? AND actor = ? AND undoes IS NULL AND status NOT IN (?, ?)"
            " AND id < coalesce(?, id + 1) ORDER BY id DESC LIMIT 1",
            *(*place, USER, Status.UNDONE, Status.FAILED, before),
        )
        return next(iter(found), None)

    def last_undo(self, change: int) -> Change | None:
        return next(
            iter(self._changes("undoes = ? AND status != ? ORDER BY id DESC LIMIT 1", change, Status.FAILED)), None
        )

    def current_id(self, place: Place, conclusion: str) -> str:
        """The id that a conclusion has after any undos, each of which may have given it a new one."""
        sql = (
            "SELECT steps.id, new_id FROM steps JOIN changes ON changes.id = change WHERE restores = ? AND steps.id > ?"
            " AND stage IN ('created', 'removing', 'done') AND server = ? AND workspace = ? ORDER BY steps.id DESC"
        )
        step = 0
        while found := self._db.rows(sql, (conclusion, step, *place)):
            step, conclusion = found[0]
        return conclusion

    def removal(self, place: Place, conclusion: str) -> tuple[int, Step[Conclusion]] | None:
        """The last change that took this id away, and its step."""
        rows = self._db.rows(
            f"SELECT change, {_STEP} FROM steps JOIN changes ON changes.id = change"
            " WHERE old_id = ? AND stage = 'done' AND server = ? AND workspace = ? ORDER BY steps.id DESC LIMIT 1",
            (conclusion, *place),
        )
        return next(((change, _step(*rest)) for change, *rest in rows), None)

    def _steps(self, rest: str, *parameters: object) -> list[Step[Any]]:
        with self._db.read() as connection:
            return [_step(*row) for row in connection.execute(f"SELECT {_STEP} FROM steps {rest}", parameters)]

    def _changes(self, where: str, *parameters: object) -> list[Change]:
        steps = "SELECT count(*) FROM steps WHERE change = changes.id"
        rows = self._db.rows(
            "SELECT process, id, server, workspace, actor, action, status, created_at, undoes, note, newest,"
            f" ({steps}), ({steps} AND stage = 'done') FROM changes WHERE {where}",
            parameters,
        )
        changes = []
        for process, *columns in rows:
            change = Change(*columns)
            killed = change.status == Status.RUNNING and not _alive(process)
            change.status = Status.INTERRUPTED if killed else Status(change.status)
            change.steps = self.steps(change.id, SAMPLE)
            changes.append(change)
        return changes


def _progress(step: Step[Any]) -> tuple[str, str | None, str]:
    return step.stage, getattr(step.new, "id", None), dumps({"old": step.old, "new": step.new})


def _step(record: str, restores: str | None, twin: str | None, stage: str, purged: int, number: int) -> Step[Any]:
    data = json.loads(record)
    return Step(_record(data["old"]), _record(data["new"]), restores, twin, Stage(stage), bool(purged), number)


def _record(data: Json | None) -> Any:
    if data is None:
        return None
    if data.pop("type") == "card":
        return Card(data["observer"], data["observed"], tuple(data["lines"]))
    return Conclusion(**data)


def _alive(process: int) -> bool:
    try:
        os.kill(process, 0)
    except OSError:
        return False
    return True
