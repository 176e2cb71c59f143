"""Changing config.toml, with its comments kept."""

import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

lazy import tomlkit

from inspector.config import own_file, paths
from inspector.config.checks import NAMES, check, setting_name, unknown
from inspector.config.hermes import host_key
from inspector.config.layers import SERVER, Layer, is_url
from inspector.config.settings import Host, Request
from inspector.errors import Invalid, ReadOnly
from inspector.files import locked, replacing


def _keys(own: own_file.OwnFile) -> dict[tuple[str, ...], tuple[str, str | None]]:
    """Each stored key and its server, by the table that holds it."""
    layers: dict[tuple[str, ...], Layer] = {
        (): own.top,
        **{("hosts", name): layer for name, layer in own.hosts.items()},
        **{("directories", entry.name): entry.layer for entry in own.directories},
    }
    return {at: (key.value, layer.key_server) for at, layer in layers.items() if (key := layer.values.get("api_key"))}


@contextmanager
def editing(request: Request) -> Iterator[Any]:
    """The file as a document, for one writer at a time. It is saved only if the whole of it is still valid."""
    path = paths.config_file(request)
    if request.read_only:
        raise ReadOnly(f"{path} can't be changed under --read-only. Run again without it.")
    try:
        path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        with locked(path.with_name(f".{path.name}.lock"), math.inf):
            text = own_file.saved_text(path) or ""
            own_file.toml(text, path)
            document = tomlkit.parse(text)
            yield document
            if (changed := tomlkit.dumps(document)) != text:
                own_file.parse(request, changed)
                if path.exists():
                    path.chmod(0o600)
                with replacing(path) as file:
                    file.write(changed)
    except OSError as error:
        raise Invalid(f"Can't write {path}: {error.strerror}. Check that its folder is yours to write.") from None


def _table(document: Any, at: Sequence[str]) -> Any:
    for name in at:
        if name not in document:
            inline = isinstance(document, tomlkit.items.InlineTable)
            document[name] = tomlkit.inline_table() if inline else tomlkit.table(is_super_table=name != at[-1])
        document = document[name]
    return document


def update(request: Request, document: Any, at: tuple[str, ...], values: Mapping[str, object]) -> None:
    """Set or remove keys of one table. No stored key ends up with another server than it had."""
    moves = any(name in values for name in SERVER)
    before = _keys(own_file.parse(request, tomlkit.dumps(document))) if moves else {}
    table = _table(document, at)
    named = {name: table.get(name) for name in SERVER}
    replaced = dict.fromkeys(SERVER) if any(values.get(name) for name in SERVER) else {}
    for name, value in {**replaced, **values}.items():
        if value is None:
            table.pop(name, None)
        else:
            table[name] = value
    if not moves or named == {name: table.get(name) for name in SERVER}:
        return
    for place, (key, server) in _keys(own_file.parse(request, tomlkit.dumps(document))).items():
        if not key or before.get(place, (key, server))[1] == server or (place == at and "api_key" in values):
            continue
        if place == at:
            del table["api_key"]
        else:  # that table took its server from this one, so it now names the old one itself
            old = before[place][1] or ""
            _table(document, place)["base_url" if is_url(old) else "store"] = old
    if "base_url" in table and "api_key" not in {*values, *table} and request.env.get("HONCHO_API_KEY"):
        table["api_key"] = ""  # nor does the environment's key follow


def set_values(request: Request, values: Mapping[str, object], host: Host | None) -> None:
    """Write settings at the top level, or for one host (for Hermes, the profile in force). None removes one."""
    checked: dict[str, object] = {}
    for key, value in values.items():
        if (name := setting_name(key)) not in NAMES:
            raise unknown(key, NAMES, "Not saved")
        checked[name] = None if value is None else check(name, value, "Not saved")
    if store := checked.get("store"):
        checked["store"] = str(paths.absolute(request, str(store)))
    with editing(request) as document:
        update(request, document, ("hosts", host_key(request) if host == "hermes" else host) if host else (), checked)
