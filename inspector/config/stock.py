"""Other programs' JSON files and variables, read as forgivingly as those programs read them."""

from collections.abc import Mapping
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple
lazy import json
lazy import time

from inspector.config import paths
from inspector.config.checks import NAMES, RENAMED, convert, schema, server_url, setting_name
from inspector.config.layers import Given, Layer
from inspector.config.names import valid
from inspector.config.settings import ENVIRONMENTS
from inspector.errors import Invalid
from inspector.model import LEVELS, Json

_OURS = {"store", "keep_turns", "theme", "keys"}
# Passing over one of these would send memory to another server or workspace, or secrets along with it.
_VITAL = {"base_url", "api_key", "environment", "workspace", "redact_patterns"}
_BLANK_COUNTS = {"runtime_peer_prefix", "user_peer_aliases"}
_OLDER = {name.replace("_", "") for name in RENAMED}
_EXPIRED = (
    "this OAuth token has expired, and refreshing it here would sign its owner out."
    " Sign in again with the program that wrote it, or set api_key"
)


class Stock(NamedTuple):
    """What a host's own files and variables say."""

    layers: list[Layer]
    defaults: Json
    ai_view: bool = False  # its stock plugin keeps memory in the AI's view of the user, whatever the mode


def read_json(path: Path) -> Json | None:
    if (text := paths.read(path)) is None:
        return None
    try:
        data = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise Invalid(f"{path} is not valid JSON: {error}. Mend the file, or move it away.") from None
    return as_object(data, f"{path}: the whole file")


def as_object(value: object, where: str) -> Json:
    if value and not isinstance(value, dict):
        raise Invalid(f"{where} should be a JSON object, in braces. Mend the file, or move it away.")
    return value if isinstance(value, dict) else {}


def host_block(data: Json, path: Path, *names: str) -> tuple[Json, str]:
    """The first of these blocks that holds anything, and where it is."""
    hosts = as_object(data.get("hosts"), f"{path}: hosts")
    name = next((name for name in names if hosts.get(name)), names[0])
    return as_object(hosts.get(name), f"{path}: hosts.{name}"), f"{path} hosts.{name}."


def _forgiven(name: str, value: Any) -> Any:
    """Into range, as stock does it. None for a value that means "not set"."""
    shape = schema(name)
    if shape["type"] in {"int", "float"}:
        with suppress(TypeError, ValueError, OverflowError):
            number = int(float(value)) if shape["type"] == "int" else float(value)
            if number <= 0 and name in {"timeout", "context_tokens"}:
                return None
            return min(max(number, shape.get("ge", number)), shape.get("le", number))
    if name == "dialectic_depth_levels" and isinstance(value, list):
        return [level if str(level).lower() in LEVELS else "low" for level in value]
    if name == "workspace" and isinstance(value, str):
        return valid(value.strip())
    return ENVIRONMENTS.get(str(value), value) if name == "base_url" else value


def add(layer: Layer, name: str, value: object, origin: str) -> None:
    """Take the value unless the layer has one already."""
    blank = (value.strip() if isinstance(value, str) else value) in ("", {}) and name not in _BLANK_COUNTS
    if name in layer.values or value is None or blank or (value := _forgiven(name, value)) is None:
        return
    try:
        layer.values[name] = Given(convert(name, value), origin)
    except ValueError as error:
        if name in _VITAL:
            raise Invalid(f"{origin}: bad value: {error}.") from None
        layer.warnings.append(f"{origin} is passed over: {error}.")


def from_json(block: Json, prefix: str) -> Layer:
    """Every setting of one object, in any spelling. Keys that mean nothing to us are the other program's."""
    layer = Layer()
    endpoint = block.get("endpoint")
    if isinstance(endpoint, str):
        endpoint = {"baseUrl": endpoint}
    nested = {f"endpoint.{key}": value for key, value in as_object(endpoint, f"{prefix}endpoint").items()}
    # The usual spelling wins over an older one.
    for key in sorted(block, key=lambda key: ("_" in key, key.lower() in _OLDER)):
        if (name := setting_name(key)) in NAMES and name not in _OURS:
            add(layer, name, block[key], prefix + key)
    for key, value in nested.items():
        if (name := setting_name(key.removeprefix("endpoint."))) in {"base_url", "environment"}:
            add(layer, name, value, prefix + key)
    if "environment" not in layer.values:
        add(layer, "base_url", block.get("environmentUrl"), prefix + "environmentUrl")
    return layer


def from_variables(env: Mapping[str, str], variables: Mapping[str, str], prefix: str = "$") -> Layer:
    """A key in the environment keeps to the URL there, if there is one."""
    layer = Layer()
    for variable, name in variables.items():
        add(layer, name, env.get(variable), prefix + variable)
    if url := layer.values.get("base_url"):
        layer.key_server = url.value
    return layer


def _expiry(value: Any) -> float:
    """In seconds, from seconds, milliseconds or a date. A grant with no readable expiry counts as expired."""
    with suppress(TypeError, ValueError, OverflowError):
        return float(value) / (1000 if float(value) > 1e11 else 1)
    with suppress(TypeError, ValueError):
        return datetime.fromisoformat(value).timestamp()
    return 0


def with_grant(block: Json, prefix: str) -> list[Layer]:
    """The object's settings, after its OAuth token if it has one."""
    layer, grant = from_json(block, prefix), Layer()
    oauth = as_object(block.get("oauth"), f"{prefix}oauth")
    add(grant, "api_key", oauth.get("accessToken"), f"{prefix}oauth.accessToken")
    if not grant.values and oauth.get("refreshToken"):  # Hermes keeps the access token as the key
        grant, layer = layer.only("api_key"), layer.without("api_key")
    if _expiry(oauth.get("accessExpiresAt") or oauth.get("expiresAt")) <= time.time():
        grant.not_for = None, _EXPIRED
    if issuer := oauth.get("host"):
        try:
            grant.key_server = server_url(issuer if "://" in str(issuer) else f"https://{issuer}")
        except ValueError as error:
            raise Invalid(f"{prefix}oauth.host: bad value: {error}.") from None
    return [grant, layer]
