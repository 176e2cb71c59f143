"""A server's conclusions."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from itertools import batched, islice
from typing import Any

from inspector.backends.honcho import paging, records
from inspector.backends.honcho.records import Page
from inspector.backends.honcho.transport import THREADS, side_by_side
from inspector.backends.honcho.workspace import Workspace, among, later_pages, query_text
from inspector.errors import NotFound
from inspector.model import BATCH, Conclusion, Json, Scope, Where
lazy from inspector.backends.honcho.sdk import routes


class Conclusions(Workspace):
    def _fetch(self, filters: Json, page: int = 1, size: int = BATCH) -> Page[Conclusion]:
        return self.page((routes.conclusions_list,), records.conclusion, filters, page, size)

    def conclusions(self, where: Where, limit: int | None = None) -> Iterator[list[Conclusion]]:
        filters = _filters(where)
        if where.contains == "*":  # the one text that the server can't look for
            rows = [row for page in paging.every(self._fetch, filters) for row in page if "*" in row.content]
            rows.sort(key=lambda row: row.created_at[:-1], reverse=True)
            yield from paging.non_empty([rows[:limit]])
        elif limit is None:
            yield from paging.every(self._fetch, filters)
        else:
            yield from paging.newest(self._fetch, filters, limit)

    def count(self, where: Where) -> int:
        if where.contains == "*":
            return sum(map(len, self.conclusions(where)))
        return self._fetch(_filters(where), size=1).total

    def scopes(self) -> dict[Scope, int]:
        """Sample the rows of scopes not yet known, and count those that turn up, until few enough are left to list.

        So the cost follows the number of scopes in use, not that of conclusions or of pairs of peers.
        """
        counts: dict[Scope, int] = {}
        while True:
            rest = _outside(counts)
            first = self._fetch(rest)
            later = later_pages(first)
            if not later:
                return counts | Counter(row.scope for row in first.items)
            found = self._sample(rest, first) - counts.keys()
            if len(later) <= len(found) or not found:
                return counts | Counter(row.scope for page in paging.every(self._fetch, rest) for row in page)
            totals = side_by_side(lambda scope: self.count(Where(scope.observed, scope.observer)), found)
            counts |= zip(found, totals, strict=True)
            if sum(counts[scope] for scope in found) == first.total:
                return counts

    def _sample(self, filters: Json, first: Page[Conclusion]) -> set[Scope]:
        later = later_pages(first)
        pages = side_by_side(lambda number: self._fetch(filters, number), later[:: -(len(later) // THREADS + 1)])
        return {row.scope for page in (first, *pages) for row in page.items}

    def find(self, ids: Collection[str]) -> list[Conclusion]:
        # No more ids than fit one page, which can lose none.
        batches = batched(dict.fromkeys(ids), BATCH, strict=False)
        return [*page.items for page in side_by_side(lambda batch: self._fetch({"id": among(*batch)}), batches)]

    def starting_with(self, prefix: str) -> list[Conclusion]:
        if prefix == "*":
            return []
        pages = paging.every(self._fetch, {"id": {"contains": prefix}})  # anywhere in the id, in any letter case
        return list(islice((row for page in pages for row in page if row.id.startswith(prefix)), BATCH))

    def nearest(self, scope: Scope, query: str, limit: int, distance: float | None = None) -> list[Conclusion]:
        if not (query := query_text(query)) or limit < 1:
            return []
        filters = {"observer_id": scope.observer, "observed_id": scope.observed}
        body = {"query": query, "top_k": min(limit, BATCH), "distance": distance, "filters": filters}
        return self.read("POST", (routes.conclusions_query,), records.each(records.conclusion), [], body)

    def add_conclusions(self, rows: Sequence[Conclusion]) -> list[Conclusion]:
        def stored(reply: Any) -> list[Conclusion]:
            return [records.conclusion(item) for _, item in zip(rows, reply, strict=True)]

        items = [
            {
                "observer_id": row.observer,
                "observed_id": row.observed,
                "content": row.content,
                "session_id": row.session,
            }
            for row in rows
        ]
        return self.write("POST", (routes.conclusions,), stored, {"conclusions": items}) if rows else []

    def delete_conclusions(self, ids: Collection[str]) -> None:
        def delete(id_: str) -> None:
            with suppress(NotFound):
                self.transport.request("DELETE", self.path((routes.conclusion, id_)), records.nothing, patient=True)

        list(side_by_side(delete, dict.fromkeys(ids), finish=True))


def _filters(where: Where) -> Json:
    names = {"observer_id": where.observer, "observed_id": where.observed, "session_id": where.session}
    filters: Json = {field: among(name) for field, name in (names | {"level": where.level}).items() if name is not None}
    if where.contains:
        filters["content"] = {"icontains": where.contains}
    if bounds := {operator: at for operator, at in (("lt", where.before), ("gte", where.since)) if at}:
        filters["created_at"] = bounds
    return filters


def _outside(scopes: Collection[Scope]) -> Json:
    observed = defaultdict(list)
    for scope in scopes:
        observed[scope.observer].append(scope.observed)
    known = [{"observer_id": observer, "observed_id": among(*names)} for observer, names in observed.items()]
    return {"NOT": known} if known else {}
