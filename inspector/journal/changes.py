"""Changes to memory, written down step by step before they are made."""

import json
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path
from typing import Any
lazy from zlib import crc32

from inspector.codec import dumps
from inspector.database import Database
from inspector.errors import DatabaseFailed, Unavailable
from inspector.model import Card, Conclusion, Json, Place, seconds, stamp
lazy from inspector.files import locked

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
_LISTED = "(SELECT value FROM json_each(?))"
SAMPLE = 5
LATEST = 500


class Changes:
    def __init__(self, db: Database) -> None:
        self._db = db

    @contextmanager
    def alone(self, place: Place, *, adding: bool = False, wait: bool = True) -> Iterator[None]:
        """Changes to a workspace take turns. Adds have a queue of their own, so a long bulk change stops no agent."""
        running = "status = 'running' AND (server, workspace, action = 'add') = (?, ?, ?)"
        with self.turn(place, "add" if adding else "change", wait=wait):
            if self._db.value(f"SELECT 1 FROM changes WHERE {running}", (*place, adding)):
                self._db.run(f"UPDATE changes SET status = 'interrupted' WHERE {running}", (*place, adding))
            yield

    @contextmanager
    def turn(self, place: Place, queue: str, *, wait: bool = True) -> Iterator[None]:
        """One at a time for each workspace and queue, across threads and processes."""
        with self._db.read(), ExitStack() as held:  # reading creates the folder
            try:
                had = held.enter_context(locked(self._lock(place, queue), self._db.wait if wait else 0))
            except OSError as error:
                advice = "Check its permissions and its disk."
                raise DatabaseFailed(f"Can't use {error.filename}: {error.strerror}. {advice}") from error
            if not had:
                raise Unavailable(f"Another change to {place.workspace} is still being made. Try again after it.")
            yield

    def begin(
        self, place: Place, actor: str, action: str, steps: Iterable[Step[Any]], undoes: int | None = None
    ) -> int:
        with self._db.write() as connection:
            [(change,)] = connection.execute(
                "INSERT INTO changes (server, workspace, actor, action, status, created_at, undoes)"
                " VALUES (?, ?, ?, ?, ?, ?, ?) RETURNING id",
                (*place, actor, action, Status.RUNNING, stamp(), undoes),
            )
            connection.executemany(
                "INSERT INTO steps (change, restores, twin, old_id, stage, new_id, record)"
                " VALUES (?, ?, ?, ?, ?, ?, ?)",
                ((change, s.restores, s.twin, *_progress(s)) for s in steps),
            )
        return int(change)

    def mark(self, change: int, status: Status, note: str | None = None) -> None:
        self._db.run("UPDATE changes SET status = ?, note = coalesce(?, note) WHERE id = ?", (status, note, change))

    def mark_newest(self, change: int, created_at: str) -> None:
        self._db.run("UPDATE changes SET newest = ? WHERE id = ?", (created_at, change))

    def advance(self, steps: Sequence[Step[Any]], stage: Stage) -> None:
        """A step that is done gets the next sequence number, by which conversations learn of it."""
        with self._db.write() as connection:
            first = self.sequence() + 1
            for step in steps:
                step.stage = stage
            connection.executemany(
                "UPDATE steps SET old_id = ?, stage = ?, new_id = ?, record = ?, sequence = ? WHERE id = ?",
                [(*_progress(s), n if stage is Stage.DONE else None, s.id) for n, s in enumerate(steps, first)],
            )

    def drop(self, steps: Iterable[Step[Any]]) -> None:
        """Steps that have had no effect, and never will."""
        self._db.run(f"DELETE FROM steps WHERE id IN {_LISTED}", (dumps([step.id for step in steps]),))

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

    def done_to(self, place: Place, after: int, upto: int, ids: Iterable[str]) -> list[Step[Any]]:
        """Of `done_between`, what befell cards, these conclusions and their successors, and the `LATEST` steps."""
        rows = self._db.rows(
            "SELECT steps.id, sequence, old_id, restores, new_id, twin FROM steps JOIN changes ON changes.id = change"
            " WHERE sequence > ? AND sequence <= ? AND server = ? AND workspace = ? ORDER BY sequence",
            (after, upto, *place),
        )
        followed, chosen = set(ids), []
        for step, sequence, old, restores, new, twin in rows:
            if old in followed or restores in followed or not (old or new) or sequence > rows[-1][1] - LATEST:
                followed.update(filter(None, (new, twin)))
                chosen.append(step)
        return self._steps(f"WHERE id IN {_LISTED} ORDER BY sequence", dumps(chosen))

    def steps_at(self, change: int, *stages: Stage) -> list[Step[Any]]:
        return self._steps(f"WHERE change = ? AND stage IN {_LISTED} ORDER BY id", change, dumps(stages))

    def cut_off(self, place: Place, ids: Collection[str]) -> list[int]:
        """The interrupted changes, other than undos and purges, that have yet to remove any of these conclusions."""
        rows = self._db.rows(
            "SELECT id FROM changes WHERE status = 'interrupted' AND server = ? AND workspace = ?"
            " AND action NOT IN ('undo', 'purge')"
            f" AND EXISTS (SELECT 1 FROM steps WHERE change = changes.id AND stage != 'done' AND old_id IN {_LISTED})",
            (*place, dumps(ids)),
        )
        return [number for (number,) in rows]

    def created(self, since: int) -> set[str]:
        """The ids of the conclusions that this change and later ones are known to have stored."""
        sql = "SELECT new_id FROM steps WHERE change >= ? AND stage NOT IN ('planned', 'creating')"
        return {new for (new,) in self._db.rows(sql, (since,))}

    def purged(self, place: Place, ids: Collection[str]) -> set[str]:
        """Those of these conclusions that were purged, and not put back since."""
        sql = (
            "SELECT old_id FROM steps JOIN changes ON changes.id = change"
            f" WHERE old_id IN {_LISTED} AND action = 'purge' AND server = ?2 AND workspace = ?3"
            " AND EXISTS (SELECT 1 FROM removed WHERE (server, workspace, removed.id) = (?2, ?3, old_id))"
        )
        return {old for (old,) in self._db.rows(sql, (dumps(ids), *place))}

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

    def removal(self, place: Place, conclusion: str, *, tried: bool = False) -> tuple[int, Step[Conclusion]] | None:
        """The last change that took this id away, or that `tried` to, and its step."""
        rows = self._db.rows(
            f"SELECT change, {_STEP} FROM steps JOIN changes ON changes.id = change"
            " WHERE old_id = ? AND (stage = 'done' OR ?) AND server = ? AND workspace = ?"
            " ORDER BY steps.id DESC LIMIT 1",
            (conclusion, tried, *place),
        )
        with self._db.parsing():
            return next(((change, _step(*rest)) for change, *rest in rows), None)

    def _steps(self, rest: str, *parameters: object) -> list[Step[Any]]:
        with self._db.parsing(), self._db.read() as connection:
            return [_step(*row) for row in connection.execute(f"SELECT {_STEP} FROM steps {rest}", parameters)]

    def _changes(self, where: str, *parameters: object) -> list[Change]:
        steps = "SELECT count(*) FROM steps WHERE change = changes.id"
        rows = self._db.rows(
            "SELECT id, server, workspace, actor, action, status, created_at, undoes, note, newest,"
            f" ({steps}), ({steps} AND stage = 'done') FROM changes WHERE {where}",
            parameters,
        )
        changes = [Change(*row) for row in rows]
        for change in changes:
            with self._db.parsing():
                seconds(change.created_at)  # a damaged date fails here, and not where it is shown
                change.status = Status.INTERRUPTED if self._abandoned(change) else Status(change.status)
            change.steps = self.steps(change.id, SAMPLE)
        return changes

    def _abandoned(self, change: Change) -> bool:
        if change.status == Status.RUNNING:
            lock = self._lock(Place(change.server, change.workspace), "add" if change.action == "add" else "change")
            with suppress(OSError), locked(lock, shared=True) as free:
                return free
        return False

    def _lock(self, place: Place, queue: str) -> Path:
        return Path(f"{self._db.path}-{crc32(ascii((*place, queue)).encode()):08x}.lock")


def _progress(step: Step[Any]) -> tuple[str | None, str, str | None, str]:
    old, new = step.old, step.new
    return getattr(old, "id", None), step.stage, getattr(new, "id", None), dumps({"old": old, "new": new})


def _step(record: str, restores: str | None, twin: str | None, stage: str, purged: int, number: int) -> Step[Any]:
    data = json.loads(record)
    return Step(_record(data["old"]), _record(data["new"]), restores, twin, Stage(stage), bool(purged), number)


def _record(data: Json | None) -> Any:
    if data is None:
        return None
    if data.pop("type") == "card":
        return Card(data["observer"], data["observed"], tuple(data["lines"]))
    return Conclusion(**data)
