"""A request, resolved: which host is followed, and which place gives each setting."""

from collections.abc import Mapping
from typing import NamedTuple

from inspector.config import claude, directories, hermes, own_file, paths, stock
from inspector.config.checks import setting_name
from inspector.config.layers import SERVER, Given, Layer, bind, first, implied, is_url, key_for, named_server
from inspector.config.own_file import OwnFile
from inspector.config.settings import Config, Host, Request, Route, Settings
from inspector.errors import Invalid
from inspector.model import Json, Observing

_PRESETS = {
    "unified": {"user": Observing(True, False), "ai": Observing(False, True)},
    "directional": {"user": Observing(True, True), "ai": Observing(True, True)},
}
_VARIABLES = claude.VARIABLES | {
    "HONCHO_URL": "base_url",
    "HONCHO_ENVIRONMENT": "environment",
    "HONCHO_TIMEOUT": "timeout",
    "HONCHO_WORKSPACE_ID": "workspace",
}
_PER_PROFILE = ("workspace", "ai_peer", "default_host")


class _Stack(NamedTuple):
    """Our layers above and below the host's own."""

    above: list[Layer]
    theirs: stock.Stock
    below: list[Layer]
    route: Route | None = None


def _flags(request: Request, overrides: Mapping[str, object]) -> list[Layer]:
    if request.url and request.store:
        raise Invalid("Both --url and --store are given. Keep one of them.")
    flags = {
        "--url": ("base_url", request.url),
        "--store": ("store", request.store),
        "--workspace": ("workspace", request.workspace),
    }
    given: dict[str, Json] = {flag: {name: str(value)} for flag, (name, value) in flags.items() if value}
    given["--set"] = {setting_name(key): value for key, value in overrides.items()}
    return [own_file.checked(request, table, flag, request.cwd) for flag, table in given.items()]


def _follow(request: Request, own: OwnFile) -> tuple[Host | None, str]:
    if request.host:
        return request.host, "--host"
    if server := named_server([own.top, implied([own.top])]):
        return None, f"a server is named in {server.origin}"
    if entry := directories.covering(request.cwd.resolve(), [*own.directories, *claude.directories(request)]):
        return "claude", f"a rule for {entry.path} covers this directory"
    if {"hermes", hermes.host_key(request)} & own.hosts.keys() or hermes.is_set_up(request):
        return "hermes", "Hermes is set up"
    if "claude" in own.hosts or own.directories or claude.is_set_up(request):
        return "claude", "Claude Code is set up"
    return None, "no agent is set up"


def _hermes(request: Request, own: OwnFile) -> _Stack:
    key = hermes.host_key(request)
    above, below = [own.host(key)], [own.top]
    if key != "hermes":  # a profile inherits the rest, but never where another profile keeps its memory
        below = [own.host("hermes").without(*_PER_PROFILE, "observation_mode"), own.top.without(*_PER_PROFILE)]
    block = first([*above, *below], "default_host")
    return _Stack(above, hermes.read(request, block.value if block else None), below)


def _claude(request: Request, own: OwnFile) -> _Stack:
    forked = claude.directories(request)
    entry = directories.covering(request.cwd.resolve(), [*own.directories, *forked])
    theirs = claude.read(request, entry.layer if entry and entry not in own.directories else None)
    usual = [own.host("claude"), *theirs.layers, own.top]
    route, routed = directories.resolve(request, entry, usual)
    if named_server([routed]):  # one project's server is no place for the environment's key
        bind(theirs.layers[0], usual)
    return _Stack([routed, own.host("claude")], theirs, [own.top], route)


def _stack(request: Request, host: Host | None, own: OwnFile) -> _Stack:
    if host is None:
        return _Stack([], stock.Stock([stock.from_variables(request.env, _VARIABLES)], {}), [own.top])
    return _hermes(request, own) if host == "hermes" else _claude(request, own)


def load(request: Request, overrides: Mapping[str, object] = frozendict()) -> Config:
    """Read every file afresh. `overrides` rank as flags."""
    flags, own = _flags(request, overrides), own_file.read(request)
    host, why = _follow(request, own)
    above, theirs, below, route = _stack(request, host, own)
    ours = [*flags, *above, *below]
    layers = [*flags, *above, *theirs.layers, *below]
    layers.append(implied(layers))
    warnings = [warning for layer in layers for warning in layer.warnings]

    # A mode of ours ends the stock plugin's choice of scope, flags and all.
    own_mode = first(ours, "observation_mode")
    chosen = {name: given for layer in reversed(layers) for name, given in layer.values.items()}
    for name in (*SERVER[:2], "api_key", *(("observation_mode", "observation") if own_mode else ())):
        chosen.pop(name, None)
    if own_mode:
        chosen |= {name: given for name in ("observation_mode", "observation") if (given := first(ours, name))}

    values: Json = {**theirs.defaults, "store": str(paths.default_store(request))}
    if server := named_server(layers):
        chosen["base_url" if is_url(server.value) else "store"] = server
    if server and is_url(server.value):
        del values["store"]
        key, refusal = key_for(server.value, layers)
        if key or refusal:
            chosen["api_key"] = key or Given(None, refusal)
        warnings += [refusal] if refusal else []
    settings = Settings(**values | {name: given.value for name, given in chosen.items()})

    preset = _PRESETS[settings.observation_mode]
    user, ai = (preset[peer]._replace(**settings.observation.get(peer, {})) for peer in ("user", "ai"))
    ai_view = settings.observation_mode == "directional" or (theirs.ai_view and not own_mode)
    return Config(
        request,
        host,
        settings,
        {name: given.origin for name, given in chosen.items()},
        paths.journal_file(request),
        user_observing=user,
        ai_observing=ai,
        ai_is_observer=ai_view and ai.observe_others,
        route=route,
        warnings=tuple(dict.fromkeys(warnings)),
        why_host=why,
    )
