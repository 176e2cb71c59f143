"""Messages on their way to memory. A message leaves only once it is known to be stored."""

import json
import time
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from inspector.codec import dumps
from inspector.database import Database
from inspector.model import BATCH, Json, Message, Observing

HELD = 6 * 3600  # how long a held message waits for a conversation that never ends properly
KEEP_SENT = 30 * 86400


class Lane(NamedTuple):
    """Order is kept within a lane."""

    server: str
    workspace: str
    session: str


class Letter(NamedTuple):
    key: str
    message: Message
    members: dict[str, Observing]  # of its session
    request: Json  # enough to look up its server's key again; never the key itself
    derive: bool = True
    due: float = 0
    tries: int = 0
    doubt_until: float | None = None  # set while it may be stored already; it is not sent again before this
    error: str = ""


class Backlog(NamedTuple):
    waiting: int
    set_aside: int
    oldest: str | None
    error: str


_LANE = "(server, workspace, session) = (?, ?, ?)"
_KEYS = "key IN (SELECT value FROM json_each(?))"


class Outbox:
    def __init__(self, db: Database) -> None:
        self._db = db

    def put(self, lane: Lane, conversation: str, letters: Iterable[Letter]) -> int:
        """Returns how many are new. A key that is here already, or was sent, is skipped: a host may repeat itself."""
        with self._db.write() as connection:
            before = connection.total_changes
            for letter in letters:
                record = {name: getattr(letter, name) for name in ("message", "members", "request", "derive")}
                connection.execute(
                    "INSERT OR IGNORE INTO outbox (key, server, workspace, session, conversation, due, doubt_until,"
                    " record) SELECT ?1, ?, ?, ?, ?, ?, ?, ? WHERE NOT EXISTS (SELECT 1 FROM sent WHERE key = ?1)",
                    (letter.key, *lane, conversation, letter.due, letter.doubt_until, dumps(record)),
                )
            return connection.total_changes - before

    def release(self, conversation: str) -> None:
        """Make a conversation's held messages due now."""
        self._db.run("UPDATE outbox SET due = 0 WHERE conversation = ? AND tries = 0", (conversation,))

    def hurry(self, held: bool = False) -> None:
        """End our own back-offs; with `held`, also what `write_frequency` or the server asks for. Doubts stay."""
        self._db.run("UPDATE outbox SET due = 0, not_before = iif(?1, 0, not_before) WHERE tries > 0 OR ?1", (held,))

    def pause(self, server: str, until: float) -> None:
        """The server has asked to be left alone."""
        self._db.run("UPDATE outbox SET not_before = ? WHERE server = ?", (until, server))

    def lanes(self) -> dict[Lane, float]:
        """When each lane can next move. A failed message holds back its lane; a due one takes held ones along."""
        rows = self._db.rows(
            "SELECT server, workspace, session,"
            " max(max(not_before), coalesce(max(due) FILTER (WHERE tries > 0), min(due)))"
            " FROM outbox WHERE NOT set_aside GROUP BY 1, 2, 3"
        )
        return {Lane(*lane): due for *lane, due in rows}

    def head(self, lane: Lane) -> list[Letter]:
        return self._letters(f"{_LANE} AND NOT set_aside ORDER BY id LIMIT {BATCH}", *lane)

    def error(self, lane: Lane) -> str:
        """Why the lane stands still; empty if it does not."""
        return (
            self._db.value(f"SELECT error FROM outbox WHERE {_LANE} AND NOT set_aside ORDER BY id LIMIT 1", lane) or ""
        )

    def claim(self, letters: Sequence[Letter], due: float, doubt_until: float) -> bool:
        """Take the right to send these. False if another sender has touched them since they were read."""
        with self._db.write():
            now = dict(
                self._db.rows(f"SELECT key, tries FROM outbox WHERE NOT set_aside AND {_KEYS}", (_keys(letters),))
            )
            if now != {letter.key: letter.tries for letter in letters}:
                return False
            self._update(letters, "tries = tries + 1, due = ?, doubt_until = ?", due, doubt_until)
            return True

    def failed(self, letters: Sequence[Letter], error: str, due: float, doubt_until: float | None) -> None:
        """For the sender that holds the claim."""
        self._update(letters, "error = ?, due = ?, doubt_until = ?", error, due, doubt_until)

    def postpone(self, letters: Sequence[Letter], error: str, due: float) -> None:
        self._update(letters, "error = ?, due = ?, tries = tries + 1", error, due)

    def look_again(self, letters: Sequence[Letter], due: float) -> None:
        self._update(letters, "due = ?", due)

    def set_aside(self, letters: Sequence[Letter], error: str) -> None:
        """Any doubt stays, so that a retry looks first."""
        self._update(letters, "set_aside = 1, error = ?", error)

    def delivered(self, letters: Sequence[Letter]) -> None:
        with self._db.write() as connection:
            connection.execute(f"DELETE FROM outbox WHERE {_KEYS}", (_keys(letters),))
            connection.execute(
                "INSERT OR IGNORE INTO sent SELECT value, ? FROM json_each(?)", (time.time(), _keys(letters))
            )

    def retry_set_aside(self) -> int:
        return self._db.run("UPDATE outbox SET set_aside = 0, due = 0 WHERE set_aside").rowcount

    def drop_set_aside(self) -> int:
        return self._db.run("DELETE FROM outbox WHERE set_aside").rowcount

    def letters(self, *, set_aside: bool) -> list[Letter]:
        return self._letters("set_aside = ? ORDER BY id", set_aside)

    def backlog(self) -> Backlog:
        [row] = self._db.rows(
            "SELECT count(*) FILTER (WHERE NOT set_aside), count(*) FILTER (WHERE set_aside),"
            " (SELECT record ->> '$.message.created_at' FROM outbox WHERE NOT set_aside ORDER BY id LIMIT 1),"
            " coalesce((SELECT error FROM outbox WHERE error != '' ORDER BY set_aside, id LIMIT 1), '') FROM outbox"
        )
        return Backlog(*row)

    def trim(self) -> None:
        self._db.run("DELETE FROM sent WHERE at < ?", (time.time() - KEEP_SENT,))

    def _update(self, letters: Sequence[Letter], assignments: str, *values: object) -> None:
        self._db.run(f"UPDATE outbox SET {assignments} WHERE {_KEYS}", (*values, _keys(letters)))

    def _letters(self, where: str, *parameters: object) -> list[Letter]:
        rows = self._db.rows(
            f"SELECT key, record, due, tries, doubt_until, error FROM outbox WHERE {where}", parameters
        )
        letters = []
        with self._db.parsing():
            for key, record, *progress in rows:
                data = json.loads(record)
                del data["message"]["type"]
                members = {peer: Observing(**flags) for peer, flags in data["members"].items()}
                message = Message(**data["message"])
                letters.append(Letter(key, message, members, data["request"], data["derive"], *progress))
        return letters


def _keys(letters: Sequence[Letter]) -> str:
    return dumps([letter.key for letter in letters])
