"""Claude Code's own settings files, and which of their entries are ours."""

import shlex
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from inspector.config import paths
from inspector.config.settings import Request
from inspector.config.stock import as_object, read_json
from inspector.errors import Invalid
from inspector.model import Json

_PLUGINS = ("honcho", "claude-honcho")


class Files(NamedTuple):
    settings: Path  # hooks and the status line
    servers: Path


def files(request: Request, project: Path | None) -> Files:
    """Where we register: for the user, or for one project."""
    if project:
        project = paths.absolute(request, project)
        return Files(project / ".claude" / "settings.local.json", project / ".mcp.json")
    folder = paths.claude_home(request)
    beside = folder if request.env.get("CLAUDE_CONFIG_DIR", "").strip() else folder.parent
    return Files(folder / "settings.json", beside / ".claude.json")


def read(path: Path) -> Json:
    """Empty if the file is missing or blank. Whatever we would change in it has the documented shape."""
    data = (read_json(path) or {}) if (paths.read(path) or "").strip() else {}
    for name in ("mcpServers", "enabledPlugins"):
        as_object(data.get(name), f"{path}: {name}")
    for event, groups in as_object(data.get("hooks"), f"{path}: hooks").items():
        if not isinstance(groups, list):
            raise Invalid(f"{path}: hooks.{event} should be a JSON list, in square brackets. Mend the file.")
    return data


def in_force(request: Request, project: Path | None) -> dict[Path, Json]:
    """The settings files that count in a project; a later one outranks an earlier."""
    local = [files(request, project).settings] if project else []
    found = [files(request, None).settings, *(path.with_name("settings.json") for path in local), *local]
    return {path: read(path) for path in found}


def our_command(entry: Any, subcommand: str) -> list[str]:
    """Its words, if this entry runs just that command of ours, from whichever installation."""
    try:
        words = [entry["command"], *entry["args"]] if "args" in entry else shlex.split(entry["command"] or "")
        alone = not {"|", "||", "&&", ";"} & {*words}
        return words if alone and Path(words[0]).name == paths.APP and words[-1] == subcommand else []
    except LookupError, TypeError, ValueError, AttributeError:
        return []


def our_hooks(settings: Json) -> Iterator[tuple[str, Json, Json]]:
    """Each as its event, its group and its handler."""
    for event, groups in (settings.get("hooks") or {}).items():
        for group in groups:
            if isinstance(group, dict) and isinstance(handlers := group.get("hooks"), list):
                yield from ((event, group, handler) for handler in handlers if our_command(handler, "hook"))


def rival(settings: dict[Path, Json]) -> str:
    """The name of Honcho's own plugin, if it is switched on."""
    plugins = {name: on for data in settings.values() for name, on in (data.get("enabledPlugins") or {}).items()}
    return next((name for name, on in plugins.items() if on and name.partition("@")[0] in _PLUGINS), "")
