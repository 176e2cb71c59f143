"""What the hooks, the MCP server and the status line tell each other through the journal."""

from contextlib import suppress
from pathlib import Path
from typing import Any

from inspector.config import paths
from inspector.errors import InspectorError
from inspector.journal import Journal
lazy from inspector.config.settings import Request

ROUTE = "claude_route"  # by chat: where its memory is
PROMPT = "claude_prompt"  # by chat: the id of its last prompt, for a Stop that names none
TROUBLE = "claude_trouble"  # by chat: why its hooks can't work
MOVED = "claude_moved"  # by chat: the other place that the settings name, once the user has been told
CURRENT = "claude_current"  # by Claude Code process and project: the chat that it shows
COMMIT = "claude_commit"  # by repository: where it stood at the last session start

KEEP = 90 * 86400
WAIT = 0.3


class Records:
    """A journal that fails reads as empty, and `failure` says why: memory goes on without it."""

    def __init__(self, request: Request) -> None:
        self.failure = ""
        self.journal = Journal(paths.journal_file(request), WAIT)

    def get(self, topic: str, key: str) -> Any:
        try:
            return self.journal.notes(topic).get(key)
        except InspectorError as error:
            self.failure = str(error)
            return None

    def swap(self, topic: str, key: str, value: object) -> Any:
        """Store the value, and return the one before it."""
        if (old := self.get(topic, key)) != value:
            try:
                with self.journal.db.write():
                    old = self.get(topic, key)
                    self.journal.notes(topic).set(key, value)
            except InspectorError as error:
                self.failure = str(error)
        return old

    def pin(self, topic: str, key: str, value: object) -> Any:
        try:
            return self.journal.notes(topic).pin(key, value)
        except InspectorError as error:
            self.failure = str(error)
            return value

    def mark_broken(self, broken: bool) -> bool:
        """Note in an empty file beside the journal that the user knows it fails. Returns the mark as it was."""
        mark, was = self.journal.db.path.with_suffix(".broken"), False
        with suppress(OSError):
            if (was := mark.exists()) != broken:
                mark.unlink() if was else mark.touch(0o600)
        return was

    def tidy(self, chat: str) -> None:
        """Forget chats that have not been started or resumed for long."""
        with suppress(InspectorError), self.journal.db.write():
            if route := self.get(ROUTE, chat):
                self.journal.notes(ROUTE).set(chat, route)
            for topic in (ROUTE, PROMPT, TROUBLE, MOVED, CURRENT, COMMIT):
                self.journal.notes(topic).expire(KEEP)


def window(process: int | str, project: Path) -> str:
    """The key of `CURRENT`."""
    return ascii(f"{process} {project.resolve()}")
