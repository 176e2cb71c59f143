"""Turns from one Hermes profile's state.db."""

import json
import re
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from functools import partial
from itertools import batched
from pathlib import Path

from inspector.diagnose.stock.blocks import OURS, has_headings
from inspector.diagnose.stock.hermes_rows import SUMMARIES, History, Pick, Row
from inspector.diagnose.stock.jobs import FIRST, Jobs, Steps
from inspector.diagnose.stock.ledger import BATCH, Ledger
from inspector.diagnose.stock.setups import Setups
from inspector.diagnose.stock.sighting import STATE_DB, Sighting
from inspector.diagnose.stock.tail import as_text, as_time, opened
from inspector.diagnose.stock.watch import Stamp, stamp_of
from inspector.errors import Invalid
from inspector.journal.notes import Notes
from inspector.model import Json, Kind
from inspector.text import storable

_OPEN, _CLOSE = "<memory-context>", "</memory-context>"
_NOTE = re.compile(r"\s*\[System note:[^\]]*\]")
_SYSTEM_BLOCK = re.compile(r"(?m)^# Honcho Memory\nActive.*(?:\n.+)*")
_NO_PROVIDER = ("cron", "subagent")
_ROWS = f"""
    SELECT id, content, timestamp, (SELECT timestamp FROM messages WHERE id = m.id + 1), {{compacted}}
    FROM messages AS m WHERE id IN (SELECT id FROM messages WHERE session_id = ? AND +id >= ?) AND NOT {{observed}}
    AND (role = 'user' OR role = 'assistant' AND ({" OR ".join(f"content LIKE '{x}%'" for x in SUMMARIES)})) ORDER BY id
"""


@contextmanager
def read_only(path: Path) -> Iterator[sqlite3.Connection]:
    """Even a read-only connection would create a missing -wal or -shm file, so those cases go round that."""
    with opened(str(path)) as file:
        uses_wal = file.read(19)[18:] == b"\2"
    has_wal, has_shm = (Path(f"{path}-{part}").exists() for part in ("wal", "shm"))
    alone = uses_wal and not (has_wal and has_shm)
    how = ("&vfs=unix-none" if has_wal else "&immutable=1") if alone else ""
    with closing(sqlite3.connect(f"{path.as_uri()}?mode=ro{how}", timeout=0.05, uri=True)) as db:
        db.text_factory = partial(str, encoding="utf-8", errors="replace")
        if alone:
            db.execute("PRAGMA locking_mode = EXCLUSIVE")  # keeps the log's index in memory
        db.execute("BEGIN")
        yield db


class StateDb:
    def __init__(self, home: Path, jobs: Jobs, ledger: Ledger, notes: Notes, setups: Callable[[], Setups]) -> None:
        self._home = home
        self._path = home / STATE_DB
        self._name = storable(str(self._path))
        self._jobs, self._ledger, self._notes, self._setups = jobs, ledger, notes, setups
        self._stamps: list[Stamp | None] = []
        self._newest: list[float] | None = None  # the id and time of the last row that was queued
        self._unread = set[str]()
        self._rows_sql = ""

    def poll(self) -> None:
        stamps = [stamp_of(self._path), stamp_of(f"{self._path}-wal")]
        if stamps != self._stamps:
            self._stamps = stamps
            self._jobs.add(self._name, FIRST, self._survey)

    def _survey(self) -> Steps:
        """Queue each session that has new rows."""
        if not self._path.exists():
            return
        with read_only(self._path) as db:
            columns = {name for (name,) in db.execute("SELECT name FROM pragma_table_info('messages')")}
            if not columns:
                return
            if "api_content" not in columns:
                raise Invalid(f"{self._path} is from a Hermes that does not record injections. Run `hermes update`.")
            optional = {name: f"coalesce({name}, 0)" if name in columns else "0" for name in ("compacted", "observed")}
            self._rows_sql = _ROWS.format(**optional)
            after, at = self._newest or self._notes.get(self._name) or (0, 0)
            newest = db.execute("SELECT id, timestamp FROM messages ORDER BY id DESC LIMIT 1").fetchone() or (0, 0)
            then = db.execute("SELECT timestamp FROM messages WHERE id = ?", (after,)).fetchone()
            if newest[0] < after or (then and as_time(then[0]) != at):  # another file has taken its place
                after = 0
            # The + keeps SQLite from going through a whole index for a few new rows.
            sql = (
                f"SELECT session_id, max(timestamp) FROM messages WHERE id >= ? GROUP BY {'+' * bool(after)}session_id"
            )
            sessions = {name: at for name, at in db.execute(sql, (after,)) if isinstance(name, str) and name}
        self._newest = [newest[0], as_time(newest[1]) or 0]
        self._unread.update(sessions)
        for name, at in sessions.items():
            self._jobs.add(self._name, as_time(at) or 0, partial(self._session, name), name)
        yield from ()

    def _session(self, name: str) -> Steps:
        yield from self._read(name)
        self._unread.discard(name)
        if not self._unread:
            self._notes.set(self._name, self._newest)

    def _read(self, name: str) -> Steps:
        key = f"{self._name} {name}"
        note = self._notes.get(key)
        history = History(set(note["seen"]), Pick(*note["last"])) if note else History()
        with read_only(self._path) as db:
            session = _session(db, name)
            system_prompt = as_text(session.get("system_prompt"))
            start = _SYSTEM_BLOCK.search(system_prompt) if OURS not in system_prompt else None
            if session.get("source") in _NO_PROVIDER or not (note or start or self._served(db, name)):
                return
            picks = self._picks(db, name, session, history)
        hints = {hint: as_text(session.get(hint)) for hint in ("title", "user_id")}
        hints["gateway_session_key"] = as_text(session.get("session_key"))
        setting = self._setups().setting("hermes", name, as_text(session.get("cwd")), self._home, **hints)
        for batch in batched(reversed(picks), BATCH, strict=False):
            if batch[0] is not picks[-1]:
                yield batch[0].at
            with read_only(self._path) as db:
                sql = "SELECT id, content, api_content FROM messages WHERE id IN (SELECT value FROM json_each(?))"
                rows = {row: rest for row, *rest in db.execute(sql, (json.dumps([pick.id for pick in batch]),))}
            found = [
                Sighting(
                    *(f"hermes {name} {pick.name}", STATE_DB, name, setting, pick.number, pick.at),
                    *(_prompt(rows[pick.id][0]), _injected(*rows[pick.id]), pick.epoch),
                    bare=Kind.DIALECTIC if start else Kind.TEXT,
                    retried=pick.retried,
                )
                for pick in reversed(batch)
                if pick.id in rows
            ]
            if len(found) < len(batch):  # rewritten meanwhile
                yield from self._read(name)
                return
            self._ledger.put(found)
        if picks and start and not note:
            at = min(as_time(session.get("started_at")) or FIRST, max(0, picks[0].at - 0.001))
            self._ledger.put([Sighting(f"hermes {name}", STATE_DB, name, setting, 0, at, injected=start[0])])
        if picks:
            self._notes.set(key, {"seen": history.seen, "last": tuple(history.last)})

    def _served(self, db: sqlite3.Connection, name: str) -> bool:
        """The rows name no provider, so a block could be another one's."""
        if has_honcho := self._setups().hermes_has_honcho(self._home):
            return True
        sql = (
            "SELECT content, api_content FROM messages WHERE session_id = ? AND role = 'user' AND api_content NOT NULL"
        )
        blocks = (_injected(*row) for row in db.execute(sql, (name,)))
        return any(block and (has_honcho is None or has_headings(block)) for block in blocks)

    def _picks(self, db: sqlite3.Connection, name: str, session: Json, history: History) -> list[Pick]:
        last, copying = history.last, False
        if not last.id and (parent := as_text(session.get("parent_session_id"))):
            started = as_time(session.get("started_at")) or FIRST
            history.inherit(row for row in self._rows(db, parent, 0) if row.at <= started)
            copying = _session(db, parent).get("end_reason") in ("compression", "branched")
            copying |= "_branched_from" in as_text(session.get("model_config"))
        sql = "SELECT 1 FROM messages WHERE id = ? AND session_id = ? AND timestamp = ?"
        gone = bool(last.id) and not db.execute(sql, (last.id, name, last.at)).fetchone()
        return list(history.turns(self._rows(db, name, 0 if gone else last.id), copying, gone))

    def _rows(self, db: sqlite3.Connection, session: str, first: int) -> Iterator[Row]:
        for row, content, at, next_at, compacted in db.execute(self._rows_sql, (session, first)):
            yield Row(row, as_text(content), as_time(at) or 0, as_time(next_at), bool(compacted))


def _session(db: sqlite3.Connection, name: str) -> Json:
    cursor = db.execute("SELECT * FROM sessions WHERE id = ?", (name,))
    return dict(zip((column[0] for column in cursor.description), cursor.fetchone() or (), strict=False))


def _prompt(content: object) -> str:
    """A prompt with an image is stored as JSON."""
    text = as_text(content)
    if text.startswith("\0json:"):
        with suppress(ValueError, RecursionError):
            return as_text(json.loads(text.removeprefix("\0json:")))
    return text


def _injected(content: object, sent: object) -> str:
    """The block that follows the prompt. The prompt itself may quote one."""
    added = as_text(sent).replace(as_text(content), "", _OPEN in as_text(content))
    block, closed, _ = added.partition(_OPEN)[2].partition(_CLOSE)
    note = _NOTE.match(block)
    return block[note.end() if note else 0 :].strip() if closed else ""
