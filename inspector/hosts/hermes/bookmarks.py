"""Turns that no child took. The plugin can't redact, so it only notes where Hermes's own history has them."""

import json
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple
lazy import hashlib

from inspector.hosts.parking import VARIABLES
from inspector.model import Json
lazy from inspector.diagnose.stock.hermes import read_only
lazy from inspector.diagnose.stock.sighting import STATE_DB

FOLDER = "honcho-inspector-unsaved"
SAME = (*VARIABLES, "HONCHO_INSPECTOR_HOME")  # under others, memory may be somewhere else
_SPEECH = """
    SELECT role = 'user', content, timestamp FROM messages
    WHERE session_id = ? AND role IN ('user', 'assistant') AND typeof(content) = 'text' ORDER BY id
"""


class _Row(NamedTuple):
    is_prompt: bool
    text: str
    at: float
    fingerprint: str


class Bookmarks:
    def __init__(self, home: Path) -> None:
        self._home = home
        self.folder = home / FOLDER

    def files(self) -> list[Path]:
        return list(self.folder.glob("*.json"))

    def waiting(self, env: Mapping[str, str]) -> Iterator[tuple[Json, Json]]:
        """Oldest first: each turn's agent, and the arguments of `Capture.exchange`."""
        marks, history = [], cache(self._history)
        for file in self.files():
            with suppress(OSError, ValueError):  # another process may just have saved it
                marks.append(json.loads(file.read_bytes()))
        for mark in sorted(marks, key=lambda mark: mark["at"]):
            if all(_fingerprint(env.get(name, "")) == was for name, was in mark["variables"].items()):
                yield mark["agent"], {"key": mark["key"], **_said(mark, history(mark["agent"]["conversation"]))}

    def remove(self, key: str) -> None:
        with suppress(OSError):
            (self.folder / f"{key}.json").unlink()

    def _history(self, session: str) -> list[_Row]:
        if not (self._home / STATE_DB).exists():
            return []
        with read_only(self._home / STATE_DB) as db:
            return [_Row(mine, text, at, _fingerprint(text)) for mine, text, at in db.execute(_SPEECH, (session,))]


def _said(mark: Json, rows: list[_Row]) -> Json:
    """Nothing, if the turn is no longer in the history."""
    replies = [index for index, row in enumerate(rows) if row.fingerprint == mark["reply"] and not row.is_prompt]
    if not replies:
        return {"prompt": "", "reply": ""}
    end = max(replies, key=lambda index: (rows[index].at <= mark["at"], index))
    prompts = [row for row in reversed(rows[:end]) if row.is_prompt]
    # A prompt with a skill or an image is stored in other words than a provider gets.
    prompts = [row for row in prompts if row.fingerprint == mark["prompt"]] or prompts
    return {"prompt": prompts[0].text if prompts else "", "reply": rows[end].text}


def _fingerprint(text: str) -> str:
    return hashlib.sha256(text.encode("utf-8", "replace")).hexdigest()
