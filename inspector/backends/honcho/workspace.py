"""Reads, writes and listings within one workspace, where no name can act as a path or a wildcard."""

import math
from collections.abc import Callable, Collection, Iterator
from itertools import batched
from typing import Any
lazy from urllib.parse import quote

from inspector.backends.honcho import records
from inspector.backends.honcho.records import Page
from inspector.backends.honcho.transport import Transport, side_by_side
from inspector.backends.names import check_names
from inspector.errors import NotFound
from inspector.model import BATCH, Json
from inspector.text import clamp, storable

type Route = tuple[Callable[..., str], *tuple[str, ...]]  # one of the SDK's routes, and its names after the workspace

IN_LIMIT = 1_000  # names in one filter
_QUERY_BYTES = 8_000  # the server takes 8,192 tokens, and a token is at least a byte


class Workspace:
    def __init__(self, url: str, key: str | None, workspace: str, timeout: float) -> None:
        self.transport = Transport(url, key, timeout)
        self.workspace = workspace

    def path(self, route: Route) -> str:
        check_names(self.workspace)
        build, *names = route
        for name in names:
            # Old peers can have names that a new one can't, so only what no escaping makes safe is refused.
            if name in {"", ".", "..", "*"} or "/" in name or len(name) > 512:
                raise NotFound(f"Nothing in workspace {self.workspace} is named {clamp(name, 60)!r}. Check the name.")
        return build(self.workspace, *(quote(storable(name), safe="") for name in names))

    def read[T](
        self, method: str, route: Route, parse: Callable[[Any], T], empty: T, body: Json | None = None, **query: object
    ) -> T:
        try:
            return self.transport.request(method, self.path(route), parse, body, query, harmless=True)
        except NotFound:
            return empty

    def write[T](self, method: str, route: Route, parse: Callable[[Any], T], body: Json, **query: object) -> T:
        return self.transport.request(method, self.path(route), parse, body, query)

    def page[T](
        self, route: Route, parse: Callable[[Any], T], filters: Json, page: int = 1, size: int = BATCH, **query: object
    ) -> Page[T]:
        empty, body = Page[T]([], 0), {"filters": filters}
        return self.read("POST", route, records.page(parse), empty, body, page=page, size=size, **query)

    def listing[T](self, route: Route, parse: Callable[[Any], T], only: Collection[str] | None = None) -> Iterator[T]:
        """Of rows that the server sorts by a unique key."""
        for filters in [{}] if only is None else [{"id": among(*ids)} for ids in batched(only, IN_LIMIT, strict=False)]:
            yield from all_pages(lambda number, filters=filters: self.page(route, parse, filters, number))  # type: ignore[misc]


def all_pages[T](fetch: Callable[[int], Page[T]]) -> Iterator[T]:
    first = fetch(1)
    yield from first.items
    for page in side_by_side(fetch, later_pages(first)):
        yield from page.items


def later_pages(first: Page[Any]) -> range:
    return range(2, math.ceil(first.total / BATCH) + 1)


def among(*names: str) -> Json:
    """A filter for just these values. To the server, `*` would mean any."""
    return {"in": [name for name in names if name != "*"]}


def query_text(text: str) -> str:
    """What the server's tokenizer takes: it refuses special tokens such as `<|endoftext|>`."""
    return storable(text).replace("<|", "< |").strip().encode()[:_QUERY_BYTES].decode(errors="ignore")
