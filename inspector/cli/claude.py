"""The commands that Claude Code runs."""

import json
import os
from contextlib import suppress
from pathlib import Path
from typing import Any

from inspector.cli.common import Context, command
lazy from inspector.config.settings import Request
lazy from inspector.hosts.claude import hook as hooks
lazy from inspector.hosts.claude import statusline as status
lazy from inspector.hosts.claude.detach import answer_of
lazy from inspector.hosts.claude.event import read_event
lazy from inspector.hosts.claude.server import serve


@command()
def hook(context: Context) -> None:
    """Handle the Claude Code event that is on stdin. Always exits 0."""
    request, host_process = _request(context), os.getppid()
    answer = answer_of(lambda reply: hooks.run(request, host_process, reply))
    if answer is None:
        answer = hooks.message("Memory gave no answer in time. If this goes on, run `honcho-inspector doctor`.")
    if answer:
        _write(json.dumps(answer))


@command()
def mcp(context: Context) -> None:
    """Serve the memory tools to Claude Code, over stdio."""
    serve(_request(context))


@command()
def statusline(context: Context) -> None:
    """Print one line on the memory of the Claude Code chat on stdin."""
    line = status.statusline(_request(context), read_event()["session_id"])
    _write(json.dumps(line) if context.json else line)


def _request(context: Context) -> Request:
    """A file named by a flag is found from where we run, not from the chat's directory."""
    try:
        here = Path.cwd()
    except OSError:  # the agent has deleted it
        here = Path("/")
    files = {name: here / path.expanduser() for name in ("store", "config") if (path := context.flags.get(name))}
    flags: dict[str, Any] = context.flags | files | {"host": "claude"}
    return Request(**flags, cwd=here)


def _write(line: str) -> None:
    # Unbuffered, since a host that has stopped listening would turn a flush at exit into an error code.
    with suppress(OSError):
        os.write(1, f"{line}\n".encode())
