"""Claude Code's own Honcho settings: every generation of ~/.honcho/config.json, and its variables."""

from pathlib import Path

from inspector.config import paths, stock
from inspector.config.layers import Layer, bind, implied
from inspector.config.own_file import Directory
from inspector.config.settings import Request
from inspector.errors import Invalid
from inspector.model import Json

VARIABLES = {
    "HONCHO_API_KEY": "api_key",
    "HONCHO_BASE_URL": "base_url",
    "HONCHO_ENDPOINT": "base_url",
    "HONCHO_WORKSPACE": "workspace",
    "HONCHO_PEER_NAME": "peer_name",
    "HONCHO_AI_PEER": "ai_peer",
}


def is_set_up(request: Request) -> bool:
    settings = paths.claude_home(request) / "settings.json"
    return paths.shared_file(request).exists() or paths.APP in (paths.read(settings, "replace") or "")


def _layers(block: Json, prefix: str) -> list[Layer]:
    if str(block.get("observationMode")).lower() == "hybrid":  # the fork's, which reads as unified does
        block = block | {"observationMode": "unified"}
    return stock.with_grant(block, prefix)


def _in_file(data: Json, path: Path) -> list[Layer]:
    root = _layers(data, f"{path} ")
    block = _layers(*stock.host_block(data, path, "claude_code", "claude-code"))
    return [root[-1].only("workspace") if data.get("globalOverride") is True else Layer(), *block, *root]


def directories(request: Request) -> list[Directory]:
    """The fork's exact directories and prefix rules."""
    path = paths.shared_file(request)
    data = stock.read_json(path) or {}
    exact = stock.as_object(data.get("directoryWorkspaces"), f"{path}: directoryWorkspaces")
    rules = data.get("workspaceRules") or []
    if not isinstance(rules, list):
        raise Invalid(f"{path}: workspaceRules should be a JSON list, in square brackets. Mend the file.")
    entries = [(name, False, entry, f'{path} directoryWorkspaces["{name}"]') for name, entry in exact.items()]
    for number, rule in enumerate(rules):
        where = f"{path} workspaceRules[{number}]"
        entries.append((str(stock.as_object(rule, where).get("cwdPrefix") or ""), True, rule, where))
    found = []
    for name, tree, entry, where in entries:
        layer = stock.from_json(stock.as_object(entry, where), f"{where}.")
        if name and "workspace" in layer.values:
            if "api_key" in layer.values:
                bind(layer, [layer, *_in_file(data, path)])
            found.append(Directory(name, paths.absolute(request, name.replace("\\", "/"), path.parent), tree, layer))
    return found


def read(request: Request, routed: Layer | None = None) -> stock.Stock:
    """`routed` is this directory's entry, if it is from the same file and so may use that file's key."""
    path = paths.shared_file(request)
    in_file = _in_file(stock.read_json(path) or {}, path)
    for layer in in_file:
        bind(layer, [routed or Layer(), *in_file])
    defaults = {
        "workspace": "claude_code",
        "ai_peer": "claude",
        "peer_name": next(filter(None, map(request.env.get, ("USER", "USERNAME", "LOGNAME"))), "user"),
        "session_peer_prefix": True,
        "dialectic_cadence": 0,
    }
    return stock.Stock([stock.from_variables(request.env, VARIABLES), *in_file, implied(in_file)], defaults)
