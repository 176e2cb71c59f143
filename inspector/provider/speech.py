"""What a person really said, as against what their host put around it, and whether it is to be saved."""

import re

from inspector.config.settings import Config, Identity
from inspector.journal.turns import REPLAY
from inspector.provider.policy.compose import MARK

_SKILL = re.compile(r"\[(?:IMPORTANT|SYSTEM): The user has invoked the ")
_SKILL_INSTRUCTION = "The user has provided the following instruction alongside the skill invocation: "
_NOT_A_PERSON = {
    "text from another agent": re.compile(r"<(?:cross-session|agent|teammate)-message[\s>]|\[ASYNC DELEGATION "),
    "text from the host": re.compile(
        r"<(?:task-notification|local-command-\w+|command-(?:name|message)|bash-(?:input|stdout|stderr))[\s>]"
        r"|<<[\w-]+>>\Z|\[IMPORTANT: (?:Background process|MCP servers) |\[CONTEXT (?:COMPACTION|SUMMARY)|\[System: "
    ),
}
_LEADING_NOTE = re.compile(r"\s*(?:<system-reminder>.*?</system-reminder>|\[System note: .*?\](?=\n|\Z))", re.DOTALL)
_FENCE = re.compile(r"<\s*+(/?)\s*+memory-context\s*+>", re.IGNORECASE)
_INJECTION = re.compile(
    rf"^(?:{re.escape(MARK)}(?:\n(?:- .*|.*:$|.*\bmemory tools\b.*))*|\[Honcho Memory for .*)$",
    re.MULTILINE | re.IGNORECASE,
)


def speech(prompt: str) -> tuple[str, str]:
    """The person's own words; or none, and what the prompt was instead."""
    text, start = without_memory(prompt), 0
    while note := _LEADING_NOTE.match(text, start):
        start = note.end()
    text = text[start:].strip()
    if _SKILL.match(text):
        text = _instruction(text)
        return text, "" if text else "a skill's text, with no words of the user's"
    for what, pattern in _NOT_A_PERSON.items():
        if pattern.match(text):
            return "", what
    return text, "text from the host" if prompt.strip() and not text else ""


def without_memory(text: str) -> str:
    """Injected memory that was saved as speech would be learned again, and again."""
    kept, start, opened = [], 0, None
    for tag in _FENCE.finditer(text):
        if not tag[1]:
            opened = tag.start() if opened is None else opened
        elif opened is not None:
            kept.append(text[start:opened])
            start, opened = tag.end(), None
    return _INJECTION.sub("", "".join(kept) + text[start:]).strip()


def not_saved(config: Config, identity: Identity, peer: str) -> str:
    """Why a peer's messages are not saved; empty if they are."""
    if identity.host == REPLAY:
        return "a replay saves nothing"
    return "save_messages is off" if not config.settings.save_messages else off_limits(config, peer)


def off_limits(config: Config, peer: str) -> str:
    """Why nothing at all may be saved about a peer; empty if it may."""
    settings = config.settings
    if config.request.read_only:
        return "this is read-only mode"
    mode = settings.peer_memory_modes.get(peer, settings.memory_mode)
    return f"the memory mode of {peer} is local" if mode == "local" else ""


def _instruction(text: str) -> str:
    if " skill bundle," in text.partition("\n")[0]:
        return text.partition("\n\n[Loaded as part of the ")[0].partition("\nUser instruction: ")[2].strip()
    _, found, instruction = text.rpartition(_SKILL_INSTRUCTION)
    return instruction.partition("\n\n[Runtime note:")[0].strip() if found else ""
