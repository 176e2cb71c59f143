"""Wiping a text from every record of the journal."""

import json
import re
from collections.abc import Collection
from typing import Any

from inspector.codec import dumps
from inspector.database import Database
from inspector.journal.turns import NEXT_REVISION
from inspector.model import PURGED
from inspector.text import one_line

# Only these fields hold free text. A purged "ada" must not rename a peer.
_FREE_TEXT = {"content", "lines", "text", "prompt", "injected", "query", "believed", "actual", "reason"}
_TABLES = {"turns": f", revision = {NEXT_REVISION}", "steps": ", purged = 1", "outbox": "", "notes": ""}
HEAD = 12  # characters; a quotation cut shorter than this can't be told from other text


def scrub(db: Database, texts: Collection[str]) -> None:
    """Replace each text wherever it stands, in any letter case and spacing, also where it was cut short."""
    wanted = sorted({one_line(text).rstrip(".") or text for text in texts}, key=len, reverse=True)
    whole = re.compile("|".join(map(_pattern, wanted)) or "(?!)", re.IGNORECASE)
    # Parsing every record is slow, so first look for a plain part of each text.
    clues = [max(re.findall("[a-z0-9]+", text[:HEAD].lower()), key=len, default="") for text in wanted]

    def clean(value: Any, free: bool = False) -> Any:
        match value:
            case str() if free:
                return _without_beginnings(whole.sub(PURGED, value), wanted)
            case list():
                return [clean(item, free) for item in value]
            case dict():
                return {key: clean(item, key in _FREE_TEXT) for key, item in value.items()}
        return value

    with db.write() as connection:
        for table, also in _TABLES.items():
            suspects = connection.execute(
                f"SELECT id, record FROM {table} WHERE EXISTS (SELECT 1 FROM json_each(?) WHERE record LIKE value)",
                (dumps({f"%{clue}%" for clue in clues}),),
            )
            dirty = [(dumps(new), row) for row, record in suspects if (new := clean(old := json.loads(record))) != old]
            connection.executemany(f"UPDATE {table} SET record = ?{also} WHERE id = ?", dirty)
    db.wipe()


def _pattern(text: str) -> str:
    """A short text must stand as a word: purging "tea" leaves "team" alone."""
    spaced = r"\s+".join(map(re.escape, text.split(" ")))
    return rf"(?<![a-z0-9]){spaced}(?![a-z0-9])" if len(text) < HEAD else spaced


def _without_beginnings(value: str, texts: Collection[str]) -> str:
    for text in texts if "…" in value else ():
        start = value.find(text[:HEAD])
        while start >= 0 and (end := value.find("…", start)) >= 0:
            if text.startswith(value[start:end]):
                value = value[:start] + PURGED + value[end + 1 :]
            start = value.find(text[:HEAD], start + 1)
    return value
