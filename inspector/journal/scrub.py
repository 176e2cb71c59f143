"""Wiping a text from every record of the journal."""

import json
import re
from collections.abc import Collection
from typing import Any

from inspector.codec import dumps
from inspector.database import Database
from inspector.journal.turns import NEXT_REVISION
from inspector.model import PURGED

# Only these fields hold free text. A purged "ada" must not rename a peer.
_FREE_TEXT = {"content", "lines", "text", "prompt", "injected", "query", "believed", "actual", "reason", "summary"}
_TABLES = {"turns": f", revision = {NEXT_REVISION}", "steps": ", purged = 1", "outbox": "", "notes": ""}


def scrub(db: Database, texts: Collection[str], ids: Collection[str]) -> None:
    """Replace each text wherever it stands, in any letter case and spacing, and whatever was told under these ids."""
    words = sorted({tuple(text.rstrip(". \n").split()) or (text,) for text in texts}, key=len, reverse=True)
    pattern = re.compile("|".join(r"\s+".join(map(re.escape, each)) for each in words) or "(?!)", re.IGNORECASE)
    # Parsing every record is slow, so first look for a plain part of each text.
    clues = [max(re.findall("[a-z0-9]+", " ".join(each).lower()), key=len, default="") for each in words]

    def clean(value: Any, free: bool = False) -> Any:
        match value:
            case str() if free:
                return pattern.sub(PURGED, value)
            case list():
                return [clean(item, free) for item in value]
            case {"id": str(told), "omission": str()} if told in ids:
                return value | {"text": PURGED}  # a line that was left out is recorded cut short
            case dict():
                return {key: clean(item, key in _FREE_TEXT) for key, item in value.items()}
        return value

    with db.write() as connection:
        for table, also in _TABLES.items():
            suspects = connection.execute(
                f"SELECT id, record FROM {table} WHERE EXISTS (SELECT 1 FROM json_each(?) WHERE record LIKE value)",
                (dumps([f"%{clue}%" for clue in (*clues, *ids)]),),
            )
            dirty = [(dumps(new), row) for row, record in suspects if (new := clean(old := json.loads(record))) != old]
            connection.executemany(f"UPDATE {table} SET record = ?{also} WHERE id = ?", dirty)
    db.wipe()
