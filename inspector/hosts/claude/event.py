"""The JSON that Claude Code writes to a hook or a status line."""

import json
import sys
from contextlib import suppress

from inspector.errors import Invalid
from inspector.model import Json
from inspector.text import storable

MAX_BYTES = 32 << 20


class Event:
    """A field that is missing, or of another type than documented, is empty."""

    def __init__(self, data: object = None) -> None:
        self._data: Json = data if isinstance(data, dict) else {}

    def __getitem__(self, name: str) -> str:
        value = self._data.get(name)
        return storable(value) if isinstance(value, str) else ""

    def part(self, name: str) -> Event:
        return Event(self._data.get(name))


def read_event() -> Event:
    raw = b"" if sys.stdin is None or sys.stdin.isatty() else sys.stdin.buffer.read(MAX_BYTES + 1)
    if len(raw) > MAX_BYTES:
        raise Invalid(f"This event has over {MAX_BYTES >> 20} MB, so it is not saved. Send less at a time.")
    with suppress(ValueError, RecursionError):
        return Event(json.loads(raw.decode("utf-8-sig", "replace")))
    return Event()
