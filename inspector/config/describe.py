"""Every setting with its origin, fit to print."""

from dataclasses import asdict

from inspector.config.identity import identify
from inspector.config.settings import Config
from inspector.model import Json
from inspector.redact import MARK


def _why_observer(config: Config) -> str:
    mode = config.settings.observation_mode
    if config.ai_is_observer == (mode == "directional"):
        return f"observation_mode is {mode}"
    if config.ai_is_observer:
        return "stock Hermes keeps memory in the AI's view; observation_mode in config.toml overrides that"
    return "observation.ai.observe_others is off"


def describe(config: Config) -> dict[str, Json]:
    """By TOML name, and after them what they resolve to in the request's directory."""
    settings, who = config.settings, identify(config)
    values = asdict(settings) | {
        "api_key": settings.api_key and MARK,
        "base_url": settings.base_url and config.server,
        "observation": {"user": config.user_observing._asdict(), "ai": config.ai_observing._asdict()},
    }
    strategy = f"session_strategy is {settings.session_strategy}"
    if settings.session_strategy in {"per-session", "chat-instance"}:
        strategy += ", so each chat has its own; this is the name outside a chat"
    elif who.session in settings.sessions.values():
        strategy = config.origins["sessions"]
    rows = {name: (value, config.origins.get(name, "default")) for name, value in values.items()} | {
        "host": (config.host, config.why_host),
        "route": config.route or (None, "only Claude Code routes by directory"),
        "session": (who.session, strategy),
        "user": (who.user, who.why),
        "observer": (who.observer, _why_observer(config)),
        "journal": (str(config.journal), "default"),
    }
    return {
        name: {"value": list(value) if isinstance(value, tuple) else value, "origin": origin}
        for name, (value, origin) in rows.items()
    }
