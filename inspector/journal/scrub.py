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

PURGED_DIGESTS = "purged"  # the topic of the notes that hold all that is left of a purged text
# Only these fields hold free text. A purged "ada" must not rename a peer.
_FREE_TEXT = {
    "content",
    "lines",
    "text",
    "prompt",
    "reply",
    "injected",
    "opening",
    "query",
    "believed",
    "actual",
    "reason",
}
_TABLES = {"turns": f", revision = {NEXT_REVISION}", "steps": ", purged = 1", "outbox": "", "notes": ""}
HEAD = 12  # characters; a quotation cut shorter than this can't be told from other text
MOST_CLUES = 20


class Scrubber:
    """Replaces each text wherever it stands, in any letter case and spacing, also where it was cut short."""

    def __init__(self, texts: Collection[str]) -> None:
        self._texts = {core.casefold(): core for core in map(_core, texts) if core}
        self._by_head: dict[str, list[str]] = {}  # the texts of a bulk purge mostly start alike
        for folded in self._texts:
            self._by_head.setdefault(folded[:HEAD], []).append(folded)

    def clean(self, value: Any, free: bool = False) -> Any:
        """Of a record as JSON holds it."""
        match value:
            case str() if free:
                return self._text(value)
            case list():
                return [self.clean(item, free) for item in value]
            case dict():
                return {key: self.clean(item, key in _FREE_TEXT) for key, item in value.items()}
        return value

    def _text(self, value: str) -> str:
        if _core(value).casefold() in self._texts:
            return PURGED
        flat = one_line(value).casefold()
        likely = [*texts for head, texts in self._by_head.items() if head in flat]
        for folded in sorted((folded for folded in likely if folded in flat), key=len, reverse=True):
            value = re.sub(_pattern(self._texts[folded]), PURGED, value, flags=re.IGNORECASE)
        for text in self._texts.values() if "…" in value else ():
            value = _without_fragments(value, text)
        return value


def scrub(db: Database, texts: Collection[str]) -> None:
    scrubber = Scrubber(texts)
    # Parsing every record is slow, so first look for a plain part of either end of each text.
    ends = (end for text in map(_core, texts) for end in (text[:HEAD], text[-HEAD:]))
    clues = {f"%{max(re.findall('[A-Za-z0-9]+', end), key=len, default='')}%" for end in ends}
    with db.write() as connection, db.parsing():
        for table, also in _TABLES.items():
            suspects = connection.execute(
                f"SELECT id, record FROM {table} WHERE EXISTS (SELECT 1 FROM json_each(?) WHERE record LIKE value)",
                (dumps(clues if len(clues) <= MOST_CLUES else ["%"]),),
            )
            records = ((row, json.loads(record)) for row, record in suspects)
            dirty = [(dumps(new), row) for row, old in records if (new := scrubber.clean(old)) != old]
            connection.executemany(f"UPDATE {table} SET record = ?{also} WHERE id = ?", dirty)
    db.wipe()


def _core(text: str) -> str:
    return one_line(text).rstrip(".") or text.strip()


def _pattern(text: str) -> str:
    """A short text must stand as a word: purging "tea" leaves "team" alone."""
    spaced = r"\s+".join(map(re.escape, text.split(" ")))
    return rf"(?<![a-z0-9]){spaced}(?![a-z0-9])" if len(text) < HEAD else spaced


def _without_fragments(value: str, text: str) -> str:
    """What stands next to a "…" may be the start of the text, its end, or a stretch from its middle."""
    pieces = value.split("…")
    for number, piece in enumerate(pieces):
        after_cut, before_cut = number > 0, number < len(pieces) - 1
        if after_cut and before_cut and len(piece) >= HEAD and piece in text:
            piece = PURGED
        if before_cut and (size := _overlap(piece, text)):
            piece = piece[:-size] + PURGED
        if after_cut and (size := _overlap(text, piece)):
            piece = PURGED + piece[size:]
        pieces[number] = piece
    return "…".join(pieces)


def _overlap(left: str, right: str) -> int:
    """How many characters end `left` and start `right`; 0 if fewer than `HEAD`."""
    start = left.find(right[:HEAD]) if len(right) >= HEAD else -1
    while start >= 0 and not right.startswith(left[start:]):
        start = left.find(right[:HEAD], start + 1)
    return len(left) - start if start >= 0 else 0
