"""The MCP prompts, which Claude Code offers as slash commands."""

from collections.abc import Callable

from inspector.hosts.claude.chat import Chat
from inspector.hosts.claude.statusline import statusline
from inspector.provider.policy.compose import MARK
from inspector.service.health import Watch
from inspector.text import inert


def status(chat: Chat) -> str:
    """Where this chat's memory is, and whether it works."""
    config, who = chat.config, chat.identity
    health = Watch(chat.service).poll()
    facts = [
        f"Server: {config.server}: {health.error or health.warning or 'it answers'}",
        f"Workspace: {config.place.workspace} ({config.origins.get('workspace', 'default')})",
        f"Session: {who.session}, with the memory of {who.scope}",
        f"Now: {statusline(config.request, who.conversation or '-', 1000)}",
        *([f"Deriver: {health.queue.pending:,} queued"] if health.queue else []),
        *([] if config.settings.enabled else ["Memory is switched off: enabled is false"]),
        *config.warnings,
    ]
    return "\n".join([MARK, *(f"- {inert(fact)}" for fact in facts), "", "Show me this state of my memory, briefly."])


def interview(chat: Chat) -> str:
    """A few questions that fill your card."""
    if chat.config.settings.recall_mode == "context":
        return "Tell me that the interview needs the memory tools, which recall_mode = context hides."
    return (
        "Read my card with honcho_profile. Then interview me, one short question at a time and five at most, about"
        " what it lacks: what to call me, my role, what I am working on, my tools, and how I like answers. I may skip"
        " any. Show me the new card, one fact a line, with the lines it had and nothing I did not say. Once I agree,"
        " save it with honcho_profile."
    )


PROMPTS: dict[str, Callable[[Chat], str]] = {"status": status, "interview": interview}
