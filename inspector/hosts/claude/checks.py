"""What `doctor` checks of Claude Code."""

import shutil
from collections.abc import Iterator
from pathlib import Path

from inspector.config import paths
from inspector.config.settings import Config
from inspector.diagnose.checks import Check
from inspector.errors import InspectorError
from inspector.hosts.claude import registry
from inspector.hosts.claude.chat import LIMITS
from inspector.hosts.claude.hook import EVENTS
from inspector.model import Json

_INSTALL = "Run `honcho-inspector install claude`."


def checks(config: Config) -> Iterator[Check]:
    """As Claude Code would find things if it were started in the request's directory."""
    request = config.request
    try:
        settings = registry.in_force(request, request.cwd)
        servers = [registry.read(registry.files(request, project).servers) for project in (None, request.cwd)]
    except InspectorError as error:
        yield Check("Claude Code settings", "fail", str(error), "Mend that file, and run `doctor` again.")
        return
    merged = {name: value for data in settings.values() for name, value in data.items()}
    yield _hooks(settings, merged)
    yield _server(servers)
    yield _status_line(merged)
    if plugin := registry.rival(settings):
        detail = f"{plugin} is on, so memory is injected and saved twice."
        yield Check("Official Honcho plugin", "warn", detail, f"Run `claude plugin disable {plugin}`.")
    if route := config.route:
        if route.kind == "uncovered" and not request.workspace:
            fix = "Isolate it, route its tree or keep it pooled with `honcho-inspector route`."
            yield Check("Directory route", "warn", route.reason, fix)
        else:
            yield Check("Directory route", "ok", "--workspace names it" if request.workspace else route.reason)
    if config.settings.memory_mode == "honcho" and merged.get("autoMemoryEnabled") is not False:
        detail = "memory_mode is honcho, but Claude Code keeps memory files of its own too."
        yield Check("Claude Code's own memory", "warn", detail, "Set autoMemoryEnabled to false in its settings.")
    for name, most in LIMITS.items():
        if getattr(config.settings, name) > most:
            yield Check("Claude Code's limits", "warn", f"{name} counts as {most:,} in a hook.", "Lower it to that.")


def _hooks(settings: dict[Path, Json], merged: Json) -> Check:
    name = "Claude Code hooks"
    found = [*registry.our_hooks(data) for data in settings.values()]
    commands = {tuple(registry.our_command(handler, "hook")) for _, _, handler in found}
    if missing := [event for event in EVENTS if all(event != other for other, _, _ in found)]:
        return Check(name, "fail", f"No hook for {', '.join(missing)}." if found else "Not installed.", _INSTALL)
    if gone := [command[0] for command in commands if not shutil.which(command[0])]:
        return Check(name, "fail", f"They run {gone[0]}, which is gone.", _INSTALL)
    if merged.get("disableAllHooks") is True:
        return Check(name, "fail", "disableAllHooks is on.", "Remove it from Claude Code's settings.")
    if len(commands) > 1:
        fix = "Keep one: run `honcho-inspector uninstall claude`, with or without --project."
        return Check(name, "warn", "They are registered with different commands, and each of them runs.", fix)
    flags = " ".join(next(iter(commands))[1:-1])
    return Check(name, "ok", f"Installed, with {flags}." if flags else "Installed.")


def _server(files: list[Json]) -> Check:
    name = "Claude Code MCP server"
    entries = [entry for data in files if (entry := (data.get("mcpServers") or {}).get(paths.APP))]
    if not entries:
        return Check(name, "warn", "Not installed, so the agent has no memory tools.", _INSTALL)
    if (command := registry.our_command(entries[-1], "mcp")) and not shutil.which(command[0]):
        return Check(name, "fail", f"It runs {command[0]}, which is gone.", _INSTALL)
    return Check(name, "ok", "Installed.")


def _status_line(merged: Json) -> Check:
    name = "Claude Code status line"
    if not merged.get("statusLine"):
        return Check(name, "warn", "Not installed.", _INSTALL)
    ours = registry.our_command(merged["statusLine"], "statusline")
    return Check(name, "ok", "Installed." if ours else "Your own is in place.")
