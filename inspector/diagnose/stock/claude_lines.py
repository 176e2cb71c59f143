"""What one line of a Claude Code transcript means for the timeline."""

import re
from typing import Literal, NamedTuple

from inspector.diagnose.stock.blocks import CLAUDE_OPENING, OURS
from inspector.diagnose.stock.tail import as_object, as_text, as_time, parsed
from inspector.model import Json, Layer, Outcome
from inspector.text import digest, one_line

_REMINDERS = re.compile(r"(?s)(?:\s*+<system-reminder>.*?</system-reminder>)*+\s*+")
_NOT_SPEECH = re.compile(
    r"<(?:task-notification|local-command-|command-(?:name|message)|bash-(?:input|stdout|stderr)"
    r"|cross-session-message|agent-message)|<<[\w-]+>>\s*$|\[Request interrupted by user"
)
# The official plugin's commands name only its own scripts.
_HONCHO_COMMAND = re.compile(r"(?i)honcho|PLUGIN_ROOT\W+(?:dist/)?hooks/(?:user-prompt|session-start)\.[jt]s")
_EVENTS = ("UserPromptSubmit", "SessionStart")


class Entry(NamedTuple):
    """`notice` is a prompt that the host wrote. `hook` and `start` are what Honcho's hooks did."""

    kind: Literal["prompt", "notice", "hook", "start", "compaction"]
    uuid: str
    at: float | None
    conversation: str
    cwd: str
    text: str = ""
    ms: int | None = None
    failure: Layer | None = None


def entry(line: bytes) -> Entry | None:
    # Most of a transcript is tool results and replies, which are not worth parsing. Quotes within text are escaped.
    if b'"tool_result"' in line or not (b'"user"' in line or b'"hookEvent"' in line or b'"compact_boundary"' in line):
        return None
    data = parsed(line)
    if data.get("isSidechain"):
        return None
    found = Entry(
        "compaction",
        as_text(data.get("uuid")) or digest(line.decode(errors="replace")),
        as_time(data.get("timestamp")),
        as_text(as_object(data.get("forkedFrom")).get("sessionId") or data.get("sessionId")),
        as_text(data.get("cwd")),
    )
    if data.get("isCompactSummary") or data.get("subtype") == "compact_boundary":
        return found
    if data.get("type") == "attachment":
        return _hook(found, as_object(data.get("attachment")))
    content = as_object(data.get("message")).get("content")
    if data.get("type") != "user" or data.get("isMeta") or not content:
        return None
    text = as_text(content)
    reminders = _REMINDERS.match(text)
    prompt = text[reminders.end() if reminders else 0 :]
    spoken = not _NOT_SPEECH.match(prompt) and (prompt or not text)  # a lone image has no text
    return found._replace(kind="prompt" if spoken else "notice", text=prompt)


def _hook(found: Entry, attachment: Json) -> Entry | None:
    if (event := attachment.get("hookEvent")) not in _EVENTS:
        return None
    kind, content, took = attachment.get("type"), attachment.get("content"), attachment.get("durationMs")
    ms = took if isinstance(took, int) and took >= 0 else None
    found = found._replace(kind="start" if event == "SessionStart" else "hook", ms=ms)
    command = as_text(attachment.get("command"))
    if kind in ("hook_additional_context", "hook_success"):
        texts = map(as_text, content if isinstance(content, list) else [content])
        told = [text.strip() for text in texts if CLAUDE_OPENING.match(text) or text.lstrip().startswith(OURS)]
        if told or "Honcho Memory" in as_text(attachment.get("stdout")) or _HONCHO_COMMAND.search(command):
            return found._replace(text=next((text for text in told if text.startswith(OURS)), "\n".join(told)))
    elif not command or _HONCHO_COMMAND.search(command):
        hook = "Honcho's hook" if command else "a hook, which the transcript does not name,"
        if kind == "hook_cancelled" and attachment.get("timedOut"):
            limit = attachment.get("timeoutMs")
            after = f" after {limit:,} ms" if isinstance(limit, int) else ""
            return found._replace(failure=Layer(Outcome.LATE, f"{hook} timed out{after}"))
        if kind == "hook_cancelled":
            return found._replace(failure=Layer(Outcome.ERROR, f"{hook} was cancelled"))
        if kind in ("hook_non_blocking_error", "hook_error_during_execution"):
            said = one_line(as_text(attachment.get("stderr") or content))
            return found._replace(failure=Layer(Outcome.ERROR, f"{hook} failed{': ' if said else ''}{said}"))
    return None
