from pathlib import Path

import pytest

from inspector.config.load import load
from inspector.config.settings import Request
from inspector.hosts.claude.event import Event
from inspector.hosts.claude.work import NOTE_CHARS, tool_note
from inspector.service import Service


def note(tool, **tool_input):
    config = load(Request(host="claude", cwd=Path("/shop")), {"save_tool_use": True, "save_git_events": True})
    found = tool_note(Service(config), Event({"tool_name": tool, "tool_input": tool_input}))
    return found and found.text


@pytest.mark.parametrize(
    "command",
    [
        "ls -la",
        "cd src && git status",
        "git -C x log | head",
        "grep 'a|make' f 2>&1",
        "git tag",
        "echo 'git push'",
        " ",
    ],
)
def test_looking_around_is_no_work(command):
    assert note("Bash", command=command) is None


def test_a_note_names_the_file_or_command_and_holds_no_content():
    assert note("Write", file_path="/shop/till.py", content="private") == "[tool] Wrote: till.py"
    assert note("Bash", command="cd src; make") == "[tool] Ran: cd src; make"
    assert note("Bash", command="python - <<'E'\nprivate\nE") == "[tool] Ran: python - <<'E' …"
    assert note("Bash", command="git -C x push") == "[git] Ran: git -C x push"
    assert note("Read", file_path="/shop/till.py") is None


def test_a_secret_is_hidden_wherever_the_note_is_cut():
    for padding in range(NOTE_CHARS - 80, NOTE_CHARS, 7):
        text = note("Bash", command=f"deploy {'x' * padding} https://ada:not-real-123@example.com/shop")
        assert len(text) <= NOTE_CHARS and "not-" not in text
