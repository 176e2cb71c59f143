"""Short notes of what was done in a project: which file or command, never a file's text or a command's output."""

import re
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple
lazy import subprocess

from inspector.hosts.claude.event import Event
from inspector.service import Service
from inspector.text import clamp, one_line

NOTE_CHARS = 300
# Tool -> what it does, and the field that says to what
_DEEDS = {
    "Bash": ("Ran", "command"),
    "Edit": ("Edited", "file_path"),
    "MultiEdit": ("Edited", "file_path"),
    "NotebookEdit": ("Edited", "notebook_path"),
    "Write": ("Wrote", "file_path"),
    "Agent": ("Delegated", "description"),
    "Task": ("Delegated", "description"),
}
TOOLS = tuple(_DEEDS)
_GIT = r"git(?: -[Cc] \S+| --\S+)* "
_GIT_EVENT = re.compile(
    rf"{_GIT}(?:commit|merge|rebase|cherry-pick|revert|reset|push|pull|switch|checkout|tag [^-]\S*|tag -[as])(?: |$)"
)
_LOOKING = re.compile(
    r"(?:cd|ls|pwd|cat|head|tail|less|wc|echo|printf|grep|rg|find|fd|tree|which|type|file|stat|du|df|ps|env|printenv"
    rf"|date|sleep|true|sort|uniq|cut|diff|jq|sed -n|{_GIT}(?:status|log|diff|show|blame|branch|remote|rev-parse|tag))"
    r"(?: |$)"
)
_STEP = re.compile(r"""(?:"[^"]*+"|'[^']*+'|>&|[^;&|\n])++""")


class Note(NamedTuple):
    kind: str
    text: str


def tool_note(service: Service, event: Event) -> Note | None:
    """None for a call that only looks around, or whose kind is not switched on."""
    settings = service.config.settings
    verb, field = _DEEDS.get(event["tool_name"], ("", ""))
    if not (settings.save_tool_use or settings.save_git_events) or not (what := event.part("tool_input")[field]):
        return None
    kind = "tool"
    if field == "command":
        steps = [step for step in map(one_line, _STEP.findall(what)) if step]
        if any(map(_GIT_EVENT.match, steps)):
            kind = "git"
        elif all(map(_LOOKING.match, steps)):
            return None
    elif field.endswith("path"):
        what = what.removeprefix(f"{service.config.request.cwd}/")
    if not (settings.save_git_events if kind == "git" else settings.save_tool_use):
        return None
    # Redacted first, since a cut secret has lost its shape; and of a here-document, only the line that opens it.
    what = re.sub(r"(?s)(<<-? ?['\"]?\w+[^\n]*+)\n.*", r"\1 …", service.redacted(what)[: 4 * NOTE_CHARS])
    return Note(kind, clamp(f"[{kind}] {verb}: {one_line(what)}", NOTE_CHARS))


def last_commit(repository: Path) -> str:
    """Its short id and subject."""
    command = ["git", "log", "-1", "--no-show-signature", "--format=%h %s"]
    with suppress(OSError, subprocess.TimeoutExpired):
        return subprocess.run(command, cwd=repository, capture_output=True, errors="replace", timeout=5).stdout.strip()
    return ""
