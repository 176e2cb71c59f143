"""Hermes Agent's own Honcho settings: its JSON file, its environment and its config.yaml."""

import re
from pathlib import Path
lazy import ipaddress
lazy from urllib.parse import urlsplit

lazy from ruamel.yaml import YAML
lazy from ruamel.yaml.error import YAMLError

from inspector.config import paths, stock
from inspector.config.checks import snake
from inspector.config.layers import Given, Layer, bind, first, implied, named_server
from inspector.config.names import DEFAULT_USER, dashed, valid
from inspector.config.settings import Request
from inspector.errors import Invalid
from inspector.model import Json

RECORD = "restore.json"  # in the plugin's folder: what `uninstall` puts back
_VARIABLES = {
    "HONCHO_API_KEY": "api_key",
    "HONCHO_BASE_URL": "base_url",
    "HONCHO_URL": "base_url",
    "HONCHO_TIMEOUT": "timeout",
}
_UNKNOWN_MEANS = {"recallMode": "hybrid", "observationMode": "directional", "sessionStrategy": "global"}
_ASSIGNMENT = r"""(?m)^[ \t]*(?:export +)?(\w*HONCHO_\w+)[ \t]*=[ \t]*(?:"([^"\n]*)"|'([^'\n]*)'|([^\s#]\S*))"""


def host_key(request: Request) -> str:
    """The profile's name for its block in the JSON file, and for its table in ours."""
    if not (profile := paths.hermes_profile(request)):
        return "hermes"
    return "hermes_" + (re.sub(r"[^\w-]", "_", profile).strip("_") or "profile")


def json_files(request: Request) -> list[Path]:
    return [folder / "honcho.json" for folder in (paths.hermes_home(request), paths.hermes_root(request))]


def _block_names(key: str) -> list[str]:
    return [key, re.sub("^hermes_", "hermes.", key)]


def _yaml_text(request: Request) -> str:
    return paths.read(paths.hermes_home(request) / "config.yaml", "replace") or ""


def is_set_up(request: Request) -> bool:
    if any(path.exists() for path in [*json_files(request), paths.hermes_home(request) / "plugins" / paths.APP]):
        return True
    if re.search(r"""(?m)^[ \t]+provider: *["']?honcho\b""", _yaml_text(request)):
        return True
    shared = paths.shared_file(request)
    return bool(stock.host_block(stock.read_json(shared) or {}, shared, *_block_names(host_key(request)))[0])


def _has_used_stock(request: Request) -> bool:
    """Whether the stock provider is selected, or was until `install` took its place."""
    record = paths.read(paths.hermes_home(request) / "plugins" / paths.APP / RECORD, "replace") or ""
    return bool(re.search(r"""\bprovider["']?: *["']?honcho(?![\w-])""", _yaml_text(request) + record))


def _from_yaml(request: Request) -> Layer:
    """Hermes writes an empty `honcho: {}` into every file, which is not worth loading a parser for."""
    layer, path, text = Layer(), paths.hermes_home(request) / "config.yaml", _yaml_text(request)
    if not re.search(r"""(?m)^["']?honcho["']? *:(?! *\{ *\})""", text):
        return layer
    parser = YAML(typ="safe")
    parser.allow_duplicate_keys = True
    try:
        section = parser.load(text)["honcho"]
    except YAMLError, ValueError, TypeError, KeyError:  # the parser's message would quote the file
        raise Invalid(f"{path} is not valid YAML. Mend its indents and brackets.") from None
    if isinstance(section, dict):
        for key, name in {"base_url": "base_url", "timeout": "timeout", "request_timeout": "timeout"}.items():
            stock.add(layer, name, section.get(key), f"{path} honcho.{key}")
    return layer


def _is_local(url: str) -> bool:
    name = urlsplit(url).hostname or ""
    try:
        return not ipaddress.ip_address(name).is_global  # loopback, private and carrier-grade NAT
    except ValueError:
        return name == "localhost"


def _layers(block: Json, prefix: str) -> list[Layer]:
    """With stock's reading of a choice that it does not know, such as Claude Code's in a shared file."""
    grant, layer = stock.with_grant(block, prefix)
    if (strategy := layer.values.get("session_strategy")) and strategy.value in {"git-branch", "chat-instance"}:
        del layer.values["session_strategy"]
    for key, fallback in _UNKNOWN_MEANS.items():
        if block.get(key):
            layer.values.setdefault(snake(key), Given(fallback, prefix + key))
    return [grant, layer]


def read(request: Request, default_host: str | None = None) -> stock.Stock:
    dotenv = paths.hermes_home(request) / ".env"
    saved = {name: "".join(value) for name, *value in re.findall(_ASSIGNMENT, paths.read(dotenv, "replace") or "")}
    path = next((path for path in json_files(request) if path.exists()), paths.shared_file(request))
    found = stock.read_json(path)
    data = found or {}

    key = host_key(request)
    if key == "hermes":
        key = default_host or str(data.get("defaultHost") or "").strip() or key
    key = saved.get("HERMES_HONCHO_HOST") or request.env.get("HERMES_HONCHO_HOST", "").strip() or key
    block, prefix = stock.host_block(data, path, *_block_names(key))
    in_block, in_root = _layers(block, prefix), _layers(data, f"{path} ")

    variables = _VARIABLES | ({"HONCHO_ENVIRONMENT": "environment"} if found is None else {})
    in_dotenv = stock.from_variables(saved, variables, f"{dotenv} ")
    in_env = stock.from_variables({k: v for k, v in request.env.items() if v != saved.get(k)}, variables)
    in_yaml = _from_yaml(request)
    in_file = [*in_block, *in_root]
    for layer in in_file:
        bind(layer, _urls_first(in_file))
    stack = [*in_file, in_dotenv, in_env, in_yaml]
    bind(in_dotenv, _urls_first(stack))
    server = first(stack, "base_url")
    for layer in (*in_root, in_dotenv, in_env):
        if server and "api_key" in layer.values and _is_local(server.value):
            reason = f"Hermes gives a local server only the key under hosts.{key}. Move it there"
            layer.not_for = layer.not_for or (server.value, reason)
    layers = [*_urls_first(stack), implied([*in_file, in_dotenv])]

    # The shell's variables may be meant for any program, so they count only if Hermes has used them.
    used = found is None and _has_used_stock(request)
    own = [in_dotenv, in_yaml, *([in_env] if used else [])]
    was_stock = found is not None or bool(first(own, "api_key") or named_server(own))
    unified = not was_stock or block or data.get("enabled") is True
    defaults = {
        "workspace": "hermes" if used and was_stock else valid(key),  # with no file, stock pools all profiles
        "ai_peer": valid(dashed(key), key),
        "observation_mode": "unified" if unified else "directional",
    }
    if not was_stock:  # stock would name the user after the session, and so forget them in the next folder
        defaults["peer_name"] = DEFAULT_USER
    return stock.Stock(layers, defaults, ai_view=was_stock)


def _urls_first(layers: list[Layer]) -> list[Layer]:
    """For Hermes, a URL from anywhere beats `environment`."""
    return [*(layer.without("environment") for layer in layers), *(layer.only("environment") for layer in layers)]
