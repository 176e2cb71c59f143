"""Registering the hooks, the MCP server and the status line, and taking just those out again."""

import json
import shlex
import shutil
import sysconfig
from copy import deepcopy
from pathlib import Path

from inspector.config import paths
from inspector.config.load import load
from inspector.config.settings import Request, public
from inspector.errors import Invalid, NotFound
from inspector.files import replacing
from inspector.hosts.claude import registry
from inspector.hosts.claude.hook import EVENTS
from inspector.hosts.claude.work import TOOLS
from inspector.model import Json

TIMEOUT = 30  # seconds; the hook keeps a shorter deadline itself


def install(request: Request, project: Path | None) -> list[str]:
    """Safe to repeat. Returns what was done. Nothing is written unless every file can be read."""
    config, command = load(request), _command(request)
    files, in_force = registry.files(request, project), registry.in_force(request, project)
    before = {path: registry.read(path) for path in files}
    after = deepcopy(before)
    settings, servers = after[files.settings], after[files.servers]

    _add_hooks(settings, shlex.join([*command, "hook"]))
    lines = [f"Hooks: {files.settings}", f"MCP server: {files.servers}"]
    servers["mcpServers"] = listed = servers.get("mcpServers") or {}
    if paths.APP in listed and not registry.our_command(listed[paths.APP], "mcp"):
        lines[1] = f"MCP server: {files.servers} has one of your own named {paths.APP}, which stays."
    else:
        entry = {"type": "stdio", "command": command[0], "args": [*command[1:], "mcp"]}
        listed[paths.APP] = listed.get(paths.APP, {}) | entry

    shown = [data["statusLine"] for data in in_force.values() if data.get("statusLine")]
    if shown and not registry.our_command(shown[-1], "statusline"):
        lines.append("Status line: yours stays. To add ours, have it pass its input to `honcho-inspector statusline`.")
    else:
        entry = {"type": "command", "command": shlex.join([*command, "statusline"])}
        settings["statusLine"] = (settings.get("statusLine") or {"refreshInterval": 5}) | entry
        lines.append(f"Status line: {files.settings}")

    changed = _save(before, after)
    if project:
        lines.append("Both files hold a path on this machine, so keep these entries out of version control.")
    if plugin := registry.rival(in_force if project else registry.in_force(request, request.cwd)):
        lines.append(f"The official Honcho plugin would inject and save as well. Run `claude plugin disable {plugin}`.")
    lines.append(f"Memory: the workspace {config.place.workspace} on {config.server}, for this folder.")
    return [*lines, "Installed. Restart Claude Code to use it." if changed else "It was installed already."]


def uninstall(request: Request, project: Path | None) -> list[str]:
    files = registry.files(request, project)
    before = {path: registry.read(path) for path in files}
    after = deepcopy(before)
    settings, servers = after[files.settings], after[files.servers]
    lines = [f"Removed the hooks from {files.settings}"] if _remove_hooks(settings) else []
    if registry.our_command(settings.get("statusLine"), "statusline"):
        del settings["statusLine"]
        lines.append(f"Removed the status line from {files.settings}")
    if registry.our_command((servers.get("mcpServers") or {}).get(paths.APP), "mcp"):
        del servers["mcpServers"][paths.APP]
        _drop_if_empty(servers, "mcpServers")
        lines.append(f"Removed the MCP server from {files.servers}")
    for path in _save(before, after):
        if project and not after[path] and not path.is_symlink():
            path.unlink()
    return lines or [f"Nothing to remove: {files.settings} and {files.servers} hold nothing of ours."]


def _command(request: Request) -> list[str]:
    """This installation by its absolute path, since Claude Code may have another PATH, with the flags given."""
    program = shutil.which(paths.APP, path=sysconfig.get_path("scripts")) or shutil.which(paths.APP)
    if not program:
        raise NotFound(f"The {paths.APP} command is not on the PATH. Add its folder, and install again.")
    if request.url and public(request.url) != request.url:
        raise Invalid("That URL holds a login, which Claude Code would show. Set it as base_url in config.toml.")
    flags = {
        "--store": request.store and paths.absolute(request, request.store),
        "--url": request.url,
        "--workspace": request.workspace,
        "--config": request.config and paths.config_file(request),
    }
    words = [*(flag, str(value)) for flag, value in flags.items() if value]
    return [str(Path(program).absolute()), *words, *(["--read-only"] if request.read_only else [])]


def _add_hooks(settings: Json, command: str) -> None:
    present = [(event, handler["command"]) for event, _, handler in registry.our_hooks(settings)]
    if sorted(present) == sorted((event, command) for event in EVENTS):
        return
    _remove_hooks(settings)
    settings["hooks"] = hooks = settings.get("hooks") or {}
    for event in EVENTS:
        matcher = {"matcher": "|".join(TOOLS)} if event == "PostToolUse" else {}
        handler = {"type": "command", "command": command, "timeout": TIMEOUT}
        hooks.setdefault(event, []).append({**matcher, "hooks": [handler]})


def _remove_hooks(settings: Json) -> bool:
    found = list(registry.our_hooks(settings))
    for event, group, handler in found:
        group["hooks"].remove(handler)
        if not group["hooks"]:
            settings["hooks"][event] = [other for other in settings["hooks"][event] if other is not group]
            _drop_if_empty(settings["hooks"], event)
            _drop_if_empty(settings, "hooks")
    return bool(found)


def _drop_if_empty(parent: Json, name: str) -> None:
    if not parent[name]:
        del parent[name]


def _save(before: dict[Path, Json], after: dict[Path, Json]) -> list[Path]:
    changed = [path for path in after if after[path] != before[path]]
    for path in changed:
        text = json.dumps(after[path], indent=2, ensure_ascii=False)
        with replacing(path) as file:
            # JavaScript may have left half of a character in a string, which only an escape can hold.
            file.write(text.encode(errors="backslashreplace").decode() + "\n")
    return changed
