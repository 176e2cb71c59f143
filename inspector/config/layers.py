"""Settings from one place each, and the server and key that a stack of them comes to."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from inspector.config.settings import ENVIRONMENTS, HOSTED, public

SERVER = ("base_url", "store", "environment")


class Given(NamedTuple):
    value: Any
    origin: str


@dataclass(slots=True)
class Layer:
    values: dict[str, Given] = field(default_factory=dict, repr=False)
    key_server: str | None = None  # the only server that may get this layer's key; None for any
    not_for: tuple[str | None, str] | None = None  # a server that may not get it (None for all), and why
    warnings: list[str] = field(default_factory=list)

    def without(self, *names: str) -> Layer:
        kept = {name: given for name, given in self.values.items() if name not in names}
        return replace(self, values=kept)

    def only(self, *names: str) -> Layer:
        return self.without(*(name for name in self.values if name not in names))


def first(layers: Iterable[Layer], name: str) -> Given | None:
    return next((layer.values[name] for layer in layers if name in layer.values), None)


def named_server(layers: Iterable[Layer]) -> Given | None:
    """The URL or the store that the highest layer names."""
    for layer in layers:
        for name in SERVER:
            if given := layer.values.get(name):
                return Given(ENVIRONMENTS[given.value], given.origin) if name == "environment" else given
    return None


def is_url(server: str) -> bool:
    return server.startswith(("http://", "https://"))


def bind(layer: Layer, scope: Iterable[Layer]) -> None:
    """Keep the layer's key for the server that `scope` names, or else for hosted Honcho."""
    server = named_server(scope)
    layer.key_server = layer.key_server or (server.value if server else HOSTED)


def implied(layers: Iterable[Layer]) -> Layer:
    """A key with no URL beside it names the server that issued it, which is hosted Honcho unless it says so."""
    for layer in layers:
        key = layer.values.get("api_key")
        if key and key.value:
            return Layer({"base_url": Given(layer.key_server or HOSTED, f"{key.origin}, a key with no URL")})
    return Layer()


def key_for(server: str, layers: Sequence[Layer]) -> tuple[Given | None, str]:
    """The highest key that this server may get, or else why the highest key of all is not sent."""
    keys = [(layer.values["api_key"], layer) for layer in layers if "api_key" in layer.values]
    if any(not key.value and layer.key_server == server for key, layer in keys):
        keys = [(key, layer) for key, layer in keys if layer.key_server]  # "" bars the environment's key, from any rank
    refusals = []
    for key, layer in keys:
        if layer.key_server not in {None, server}:
            reason = f"it is for {public(layer.key_server or '')} only. Set api_key beside this server's base_url"
        elif layer.not_for and layer.not_for[0] in {None, server}:
            reason = layer.not_for[1]
        else:
            return Given(key.value or None, key.origin), ""
        if key.value:
            refusals.append(f"The key in {key.origin} is not sent: {reason}.")
    return None, next(iter(refusals), "")
