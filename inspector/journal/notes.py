"""Small JSON values by topic and key: provider state, pins, dismissals, reading positions."""

import json
import time
from collections.abc import Collection, Mapping
from typing import Any

from inspector.codec import dumps
from inspector.database import Database


class Notes:
    def __init__(self, db: Database, topic: str) -> None:
        self._db = db
        self._topic = topic

    def get(self, key: str) -> Any:
        return self.some([key]).get(key)

    def get_json(self, key: str) -> str:
        """A value as it is stored; "" if there is none."""
        return self._db.value("SELECT record FROM notes WHERE topic = ? AND key = ?", (self._topic, key)) or ""

    def some(self, keys: Collection[str]) -> dict[str, Any]:
        return self._select("AND key IN (SELECT value FROM json_each(?))", dumps(keys))

    def any(self) -> bool:
        return bool(self._db.value("SELECT 1 FROM notes WHERE topic = ? LIMIT 1", (self._topic,)))

    def all(self) -> dict[str, Any]:
        return self._select("ORDER BY at")

    def set(self, key: str, value: object) -> None:
        self.update({key: value})

    def update(self, values: Mapping[str, object]) -> None:
        self.update_json({key: dumps(value) for key, value in values.items()})

    def update_json(self, values: Mapping[str, str]) -> None:
        with self._db.write() as connection:
            connection.executemany(
                "INSERT INTO notes (topic, key, at, record) VALUES (?, ?, ?, ?)"
                " ON CONFLICT DO UPDATE SET at = excluded.at, record = excluded.record",
                [(self._topic, key, time.time(), value) for key, value in values.items()],
            )

    def pin(self, key: str, value: object) -> Any:
        """Store the value unless the key has one. Returns the one that stands."""
        with self._db.write():
            if self.get(key) is None:
                self.set(key, value)
            return self.get(key)

    def remove(self, key: str) -> None:
        self._db.run("DELETE FROM notes WHERE topic = ? AND key = ?", (self._topic, key))

    def expire(self, seconds: float) -> None:
        self._db.run("DELETE FROM notes WHERE topic = ? AND at < ?", (self._topic, time.time() - seconds))

    def _select(self, rest: str, *parameters: object) -> dict[str, Any]:
        rows = self._db.rows(f"SELECT key, record FROM notes WHERE topic = ? {rest}", (self._topic, *parameters))
        with self._db.parsing():
            return {key: json.loads(record) for key, record in rows}
