"""The set-up wizard."""

from dataclasses import replace
from typing import Any

import click

from inspector.cli.common import Context, command, note
from inspector.errors import InspectorError
from inspector.model import LEVELS
lazy from inspector.config import paths
lazy from inspector.config.edit import set_values
lazy from inspector.config.load import load
lazy from inspector.config.settings import HOSTED, Config, Request
lazy from inspector.service import Service

_STRATEGIES = {
    "hermes": ("per-directory", "per-repo", "per-session", "global"),
    "claude": ("per-directory", "git-branch", "chat-instance"),
}


@command(writes=True)
def setup(context: Context) -> None:
    """Connect to memory and choose how it is recalled. Enter keeps each value."""
    request = context.request
    Service(context.config).check_writable()
    wizard = _Wizard(context.yes)
    host = request.host or wizard.ask("Agent", context.config.host or "hermes", click.Choice(["hermes", "claude"]))
    request = replace(request, host=host)
    # The flags are offered as answers, so what counts as a change is measured without them.
    saved = load(replace(request, url=None, store=None, workspace=None))
    values = wizard.connection(request, saved)
    values |= wizard.recall(load(request))
    changed = {name: value for name, value in values.items() if value != getattr(saved.settings, name)}
    if changed.keys() & {"base_url", "store", "api_key"}:
        changed |= {name: values[name] for name in ("base_url", "store", "api_key") if name in values}
    set_values(request, changed, host)
    path = paths.config_file(request)
    context.show({"file": str(path), "host": host, "changed": sorted(changed)}, [])
    note(f"Saved {', '.join(sorted(changed))} in {path}." if changed else "Nothing had to change.")
    note(f"Next: `honcho-inspector install {host}`, then `honcho-inspector doctor`.")


class _Wizard:
    def __init__(self, silent: bool) -> None:
        self._silent = silent

    def ask(self, question: str, default: Any, kind: Any = None) -> Any:
        return default if self._silent else click.prompt(question, default, type=kind, err=True)

    def connection(self, request: Request, saved: Config) -> dict[str, Any]:
        while True:
            try:
                values = self._server(load(request), saved)
                trial = load(replace(request, url=None, store=None), {k: v for k, v in values.items() if v})
                if trial.settings.base_url:
                    key = values.get("api_key", saved.settings.api_key)
                    names = Service(trial).under(replace(trial.settings, api_key=key, timeout=10)).workspaces()
                    note(f"Connected. Workspaces: {', '.join(names[:12]) or 'none yet'}.")
                return values
            except InspectorError as error:
                if self._silent:
                    raise
                note(str(error))
                if not click.confirm("Try again?", default=True, err=True):
                    raise InspectorError("Nothing was saved, since the connection failed.") from error

    def recall(self, config: Config) -> dict[str, Any]:
        now, who = config.settings, Service(config).identity()
        values = {"peer_name": self.ask("Your peer name", now.peer_name or who.user)}
        if not now.peer_name and values["peer_name"] == who.user:
            values = {}
        mode = "directional" if config.ai_is_observer else "unified"
        chosen = self.ask("Observation mode", mode, click.Choice(["unified", "directional"]))
        questions = {
            "recall_mode": ("Recall mode", click.Choice(["hybrid", "context", "tools"])),
            "memory_mode": ("Memory mode", click.Choice(["hybrid", "honcho", "local"])),
            "dialectic_cadence": ("Ask the dialectic every how many turns (0 for never)", click.IntRange(0)),
            "dialectic_depth": ("Passes for each dialectic call", click.IntRange(1, 3)),
            "dialectic_reasoning_level": ("Reasoning level", click.Choice(LEVELS)),
            "session_strategy": (
                "Sessions",
                click.Choice([*dict.fromkeys([*_STRATEGIES[config.host or ""], now.session_strategy])]),
            ),
        }
        defaults = {name: getattr(now, name) for name in questions}
        if "dialectic_cadence" not in config.origins and now.dialectic_cadence:
            defaults["dialectic_cadence"] = 2
        values |= {name: self.ask(question, defaults[name], kind) for name, (question, kind) in questions.items()}
        return values | ({"observation_mode": chosen} if chosen != mode else {})

    def _server(self, config: Config, saved: Config) -> dict[str, Any]:
        now = config.settings
        today = "local" if not now.base_url else "hosted" if now.base_url == HOSTED else "self-hosted"
        kind = self.ask("Memory", today, click.Choice(["hosted", "self-hosted", "local"]))
        if kind == "local":
            store = self.ask("Store", now.store or str(paths.default_store(config.request)))
            values = {"store": str(paths.absolute(config.request, store)), "base_url": None}
        else:
            default = config.server if today == "self-hosted" else "http://localhost:8000"
            url = HOSTED if kind == "hosted" else self.ask("URL", default)
            same = url == saved.server
            values = {"base_url": saved.settings.base_url if same else url, "store": None}
            hint = "enter keeps the present one" if same and saved.settings.api_key else "enter for none"
            key = (
                ""
                if self._silent
                else click.prompt(f"API key ({hint})", "", hide_input=True, show_default=False, err=True)
            )
            if key.strip() or not same:
                values["api_key"] = key.strip()
        return values | {"workspace": self.ask("Workspace", now.workspace)}
