"""Our config.toml, read and checked whole, so that a slip shows whichever host is followed."""

import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple
lazy import tomllib

from inspector.config import paths
from inspector.config.checks import NAMES, check, unknown
from inspector.config.layers import Given, Layer, bind
from inspector.config.settings import Request
from inspector.errors import Invalid
from inspector.model import Json

DIRECTORY_KEYS = ("workspace", "tree", "base_url", "api_key", "ai_peer")
SAVING = 0.1  # seconds for which an empty file may be one that is being saved


class Directory(NamedTuple):
    """A directory with a workspace of its own, and with `tree` everything below it."""

    name: str  # as its file spells it
    path: Path
    tree: bool
    layer: Layer


class OwnFile(NamedTuple):
    top: Layer
    hosts: dict[str, Layer]
    directories: list[Directory]

    def host(self, name: str) -> Layer:
        return self.hosts.get(name) or Layer()


def checked(request: Request, table: Mapping[str, object], where: str, base: Path) -> Layer:
    """A layer of what the user tells us directly. Relative paths start at `base`."""
    layer = Layer()
    for name, raw in table.items():
        value = check(name, raw, where)
        if value != "" or name in {"api_key", "runtime_peer_prefix"}:
            value = str(paths.absolute(request, value, base)) if name == "store" else value
            layer.values[name] = Given(value, where)
    if {"base_url", "store"} <= layer.values.keys():
        raise Invalid(f"{where}: both base_url and store are set. Keep one of them.")
    return layer


def _tables(data: Json, name: str, path: Path) -> dict[str, Json]:
    tables: Any = data.pop(name, {})
    if not isinstance(tables, dict) or not all(isinstance(table, dict) for table in tables.values()):
        raise Invalid(f"{path}: {name} should hold only tables. Write each under a [{name}.NAME] heading.")
    return tables


def _directory(request: Request, name: str, table: Json, path: Path) -> Directory:
    where = f'{path} [directories."{name}"]'
    if stray := [key for key in table if key not in DIRECTORY_KEYS]:
        raise unknown(stray[0], DIRECTORY_KEYS, where)
    tree = table.pop("tree", False)
    layer = checked(request, table, where, path.parent)
    if not isinstance(tree, bool) or "workspace" not in layer.values:
        raise Invalid(f"{where}: set workspace to a name, and tree, if at all, to true or false.")
    return Directory(name, paths.absolute(request, name, path.parent), tree, layer)


def toml(text: str, path: Path) -> Json:
    try:
        return tomllib.loads(text) if text else {}
    except (ValueError, RecursionError) as error:
        raise Invalid(f"{path} is not valid TOML: {error}. Mend that line; text needs quotes.") from None


def parse(request: Request, text: str) -> OwnFile:
    path = paths.config_file(request)
    data = toml(text, path)
    hosts, directories = _tables(data, "hosts", path), _tables(data, "directories", path)
    if stray := [key for key in data if key not in NAMES]:
        raise unknown(stray[0], (*NAMES, "hosts", "directories"), str(path))
    if stray := [name for name in hosts if name not in {"hermes", "claude"} and not name.startswith("hermes_")]:
        raise unknown(stray[0], ("hermes", "claude", "hermes_PROFILE"), f"{path} [hosts]")
    own = OwnFile(
        checked(request, data, str(path), path.parent),
        {name: checked(request, table, f"{path} [hosts.{name}]", path.parent) for name, table in hosts.items()},
        [_directory(request, name, table, path) for name, table in directories.items()],
    )
    # A key never follows the URL of a narrower table, which an agent's tool can write.
    bind(own.top, [own.top])
    for name, layer in own.hosts.items():
        bind(layer, [layer, own.host(name.partition("_")[0]), own.top])
    for directory in own.directories:
        bind(directory.layer, [directory.layer, own.host("claude"), own.top])
    return own


def saved_text(path: Path, errors: str = "strict") -> str | None:
    """Some editors empty a file and then write it. Read in between, it would name no server and no redaction."""
    until = time.monotonic() + SAVING
    while (text := paths.read(path, errors)) == "" and path.is_file() and time.monotonic() < until:
        time.sleep(0.01)
    return text


def read(request: Request) -> OwnFile:
    path = paths.config_file(request)
    text = saved_text(path)
    if text is None and request.config:
        raise Invalid(f"There is no file {path}. Check the path after --config.")
    return parse(request, text or "")
