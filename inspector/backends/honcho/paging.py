"""Every conclusion once, from a server whose pages lose some.

The server sorts by time alone, and a batch shares one time. So where a page ends inside a batch, some rows come twice
and as many never. Rows deleted meanwhile shift the pages too. The cure for both is to ask again for a stretch of
time, leaving out the ids in hand.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import Protocol

from inspector.backends.honcho.records import Page
from inspector.backends.honcho.transport import side_by_side
from inspector.backends.honcho.workspace import IN_LIMIT, later_pages
from inspector.model import BATCH, Conclusion, Json, seconds


class Fetch(Protocol):
    def __call__(self, filters: Json, page: int = 1, size: int = BATCH) -> Page[Conclusion]: ...


def every(fetch: Fetch, filters: Json) -> Iterator[list[Conclusion]]:
    return non_empty(_Listing(fetch, filters).pages())


def newest(fetch: Fetch, filters: Json, limit: int) -> Iterator[list[Conclusion]]:
    if limit <= BATCH:
        return non_empty([fetch(filters, size=limit).items] if limit > 0 else [])
    if last := fetch(filters, page=limit, size=1).items:
        filters = _when(filters, gte=last[0].created_at)
    rows = sorted([*page for page in every(fetch, filters)], key=lambda row: seconds(row.created_at), reverse=True)
    return non_empty([rows[:limit]])


def non_empty(pages: Iterable[list[Conclusion]]) -> Iterator[list[Conclusion]]:
    return (page for page in pages if page)


class _Listing:
    def __init__(self, fetch: Fetch, filters: Json) -> None:
        self._fetch, self._filters = fetch, filters
        self._seen: set[str] = set()
        self._ids_at: defaultdict[str, list[str]] = defaultdict(list)
        self._repeated_at: set[str] = set()

    def pages(self) -> Iterator[list[Conclusion]]:
        first = self._fetch(self._filters)
        yield self._new(first.items)
        if not 0 < len(first.items) < first.total:
            return
        # Rows that arrive from now on would push the others down.
        self._filters = _when(self._filters, lte=first.items[0].created_at)
        totals = {first.total}
        for page in side_by_side(lambda number: self._fetch(self._filters, number), later_pages(first)):
            totals.add(page.total)
            yield self._new(page.items)
        if len(totals) == 1:
            yield from self._mend([({"in": times}, times) for times in self._stretches(self._repeated_at)])
        if totals != {len(self._seen)}:
            stretches = self._stretches(self._ids_at)
            starts: list[Json] = [{}, *({"gt": earlier[-1]} for earlier, _ in pairwise(stretches))]
            yield from self._mend(
                [(start | {"lte": times[-1]}, times) for start, times in zip(starts, stretches, strict=True)]
            )

    def _new(self, rows: list[Conclusion]) -> list[Conclusion]:
        new = []
        for row in rows:
            if row.id in self._seen:
                self._repeated_at.add(row.created_at)
            else:
                self._seen.add(row.id)
                self._ids_at[row.created_at].append(row.id)
                new.append(row)
        return new

    def _stretches(self, times: Iterable[str]) -> list[list[str]]:
        """The times, oldest first, in runs whose known ids fit one filter."""
        runs: list[list[str]] = []
        room = 0
        for time in sorted(times, key=seconds):
            if room < len(self._ids_at[time]):
                runs.append([])
                room = IN_LIMIT
            runs[-1].append(time)
            room -= len(self._ids_at[time])
        return runs

    def _mend(self, stretches: list[tuple[Json, list[str]]]) -> Iterator[list[Conclusion]]:
        jobs = [(_when(self._filters, **when), [*self._ids_at[time] for time in times]) for when, times in stretches]
        return map(self._new, side_by_side(lambda job: self._others(*job), jobs))

    def _others(self, filters: Json, known: list[str]) -> list[Conclusion]:
        found: dict[str, Conclusion] = {}
        while True:
            page = self._fetch(filters | {"NOT": [*filters.get("NOT", ()), {"id": {"in": [*known, *found]}}]})
            fresh = {row.id: row for row in page.items if row.id not in found}
            found |= fresh
            if not fresh or page.total <= len(page.items):
                return list(found.values())


def _when(filters: Json, **bounds: object) -> Json:
    return filters | {"created_at": filters.get("created_at", {}) | bounds}
