"""One workspace's part of the store, and what its messages and conclusions have in common."""

import json
from collections.abc import Collection, Iterable, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any
lazy import base64
lazy import os

from inspector.backends.local.ranking import Table
from inspector.backends.local.schema import APPLICATION_ID, MIGRATIONS
from inspector.database import Database
from inspector.errors import Invalid, NotFound
from inspector.model import Json, stamp
from inspector.text import storable

LISTED = "(SELECT value FROM json_each(:listed))"


class Tables:
    """SQL run through here may name `:workspace`, and may say `IN {LISTED}` for the items of `listed=`."""

    def __init__(self, path: Path, workspace: str) -> None:
        self.db = Database(path, "store", APPLICATION_ID, MIGRATIONS)
        self.workspace = workspace

    def values(self, **values: object) -> dict[str, object]:
        return {name: _bindable(value) for name, value in (values | {"workspace": self.workspace}).items()}

    def rows(self, sql: str, /, **values: object) -> list[Any]:
        return self.db.rows(sql, self.values(**values))

    def column(self, sql: str, /, **values: object) -> list[Any]:
        return [row[0] for row in self.rows(sql, **values)]

    def present(self, table: str, ids: Collection[str]) -> set[str]:
        return set(self.column(f"SELECT id FROM {table} WHERE workspace = :workspace AND id IN {LISTED}", listed=ids))

    def require(self, kind: str, names: set[str]) -> None:
        if missing := names - self.present(f"{kind}s", names):
            raise NotFound(f"There is no {kind} {min(missing)!r} in workspace {self.workspace}. Check the name.")

    def next_n(self, table: Table) -> int:
        return int(self.db.value(f"SELECT coalesce(max(n), 0) + 1 FROM {table}"))

    def free_ids(self, table: Table, wanted: Sequence[str]) -> list[str]:
        """Each wanted id, or a new one where it is empty or taken."""
        wanted = [storable(each) for each in wanted]
        taken = self.present(table, wanted) | {""}
        ids = []
        for each in wanted:
            ids.append(base64.urlsafe_b64encode(os.urandom(16))[:21].decode() if each in taken else each)
            taken.add(each)
        return ids


def _bindable(value: object) -> object:
    if isinstance(value, str):
        return storable(value)
    return json.dumps(list(value)) if isinstance(value, Iterable) else value


def sortable(created_at: str) -> str:
    """A time as the `at` column holds it. One with no zone is UTC, as on Honcho."""
    try:
        moment = datetime.fromisoformat(created_at)
        return stamp(moment if moment.tzinfo else moment.replace(tzinfo=UTC))[:-1]
    except ValueError, OverflowError:
        raise Invalid(f"{created_at[:60]!r} is not a time. Write it like 2026-05-08T13:56:00Z.") from None


def check_length(kind: str, content: str, shortest: int, longest: int) -> None:
    if not shortest <= len(content) <= longest:
        raise Invalid(f"A {kind} holds {shortest} to {longest:,} characters, not {len(content):,}. Change its text.")


def packed(metadata: Json | None) -> str | None:
    return json.dumps(metadata) if metadata else None


def unpacked(metadata: str | None) -> Json | None:
    return json.loads(metadata) if metadata else None
