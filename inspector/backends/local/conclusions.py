"""The store's conclusions."""

from collections.abc import Collection, Iterator, Sequence
from typing import Any

from inspector.backends.local import ranking
from inspector.backends.local.tables import LISTED, Tables, check_length, sortable
from inspector.backends.local.words import indexed, terms
from inspector.errors import Invalid
from inspector.model import BATCH, CONCLUSION_LEVELS, MAX_CONCLUSION_CHARS, Conclusion, Scope, Where, stamp
from inspector.text import storable

_FIRST_PAGE, _PAGE = 200, 10_000
_COLUMNS = "id, observer, observed, content, level, session, at || 'Z'"
_SELECT = f"SELECT {_COLUMNS} FROM conclusions WHERE workspace = :workspace"
_TESTS = {"contains": "instr(casefold(content), :contains)", "before": "at < :before", "since": "at >= :since"}


class Conclusions(Tables):
    def conclusions(self, where: Where, limit: int | None = None) -> Iterator[list[Conclusion]]:
        size, after = _FIRST_PAGE, ("~", 0)  # later than any time
        while limit is None or limit > 0:
            size = size if limit is None else min(size, limit)
            rows = self._matching(
                f"{_COLUMNS}, n",
                where,
                "AND (at, n) < (:at, :n) ORDER BY at DESC, n DESC LIMIT :size",
                at=after[0],
                n=after[1],
                size=size,
            )
            if rows:
                yield [Conclusion._make(row[:-1]) for row in rows]
            if len(rows) < size:
                return
            limit = limit and limit - size
            size, after = _PAGE, (rows[-1][-2][:-1], rows[-1][-1])

    def count(self, where: Where) -> int:
        return int(self._matching("count(*)", where)[0][0])

    def _matching(self, columns: str, where: Where, rest: str = "", **values: object) -> list[Any]:
        where = where._replace(
            contains=where.contains.casefold() if where.contains else None,
            before=where.before and sortable(where.before),
            since=where.since and sortable(where.since),
        )
        given = {name: value for name, value in where._asdict().items() if value is not None}
        tests = " AND ".join(_TESTS.get(name, f"{name} = :{name}") for name in ("workspace", *given))
        if where.contains:
            with self.db.read() as connection:  # SQLite's own lower() and LIKE know only ASCII
                connection.create_function("casefold", 1, str.casefold, deterministic=True)
        return self.rows(f"SELECT {columns} FROM conclusions WHERE {tests} {rest}", **given, **values)

    def scopes(self) -> dict[Scope, int]:
        sql = "SELECT observer, observed, count(*) FROM conclusions WHERE workspace = :workspace GROUP BY 2, 1"
        return {Scope(observer, observed): count for observer, observed, count in self.rows(sql)}

    def find(self, ids: Collection[str]) -> list[Conclusion]:
        return list(map(Conclusion._make, self.rows(f"{_SELECT} AND id IN {LISTED}", listed=ids)))

    def starting_with(self, prefix: str) -> list[Conclusion]:
        sql = f"{_SELECT} AND id BETWEEN :prefix AND :prefix || char(0x10FFFF) LIMIT {BATCH}"
        return list(map(Conclusion._make, self.rows(sql, prefix=prefix)))

    def nearest(self, scope: Scope, query: str, limit: int, distance: float | None = None) -> list[Conclusion]:
        # Nearly every conclusion names its subject, so that name tells none from another.
        wanted = terms(query, ignoring=scope.observed)
        within = "(workspace, observer, observed) = (:workspace, :observer, :observed)"
        scores = ranking.best(self.db, "conclusions", wanted, limit, self.values(**scope._asdict()), within)
        rows = self.rows(f"SELECT {_COLUMNS}, n FROM conclusions WHERE n IN {LISTED}", listed=scores)
        rows.sort(key=lambda row: (scores[row[-1]], row[-1]), reverse=True)
        return [Conclusion._make(row[:-1]) for row in rows[:limit]]

    def add_conclusions(self, rows: Sequence[Conclusion]) -> list[Conclusion]:
        for row in rows:
            check_length("conclusion", row.content, 1, MAX_CONCLUSION_CHARS)
            if row.level not in CONCLUSION_LEVELS:
                raise Invalid(f"{row.level[:60]!r} is not a level. Use one of {', '.join(CONCLUSION_LEVELS)}.")
        now = stamp()
        with self.db.write() as connection:
            self.require("peer", {row.observer for row in rows} | {row.observed for row in rows})
            ids = self.free_ids("conclusions", [row.id for row in rows])
            stored = [
                Conclusion(id_, observer, observed, storable(content), level, session, sortable(at or now) + "Z")
                for id_, (_, observer, observed, content, level, session, at) in zip(ids, rows, strict=True)
            ]
            start = self.next_n("conclusions")
            connection.executemany(
                "INSERT INTO conclusions VALUES (?, ?, ?, ?, ?, ?, ?, ?, rtrim(?, 'Z'))",
                ((n, self.workspace, *row) for n, row in enumerate(stored, start)),
            )
            connection.executemany(
                "INSERT INTO conclusions_words (rowid, own) VALUES (?, ?)",
                enumerate((indexed(row.content) for row in stored), start),
            )
        return stored

    def delete_conclusions(self, ids: Collection[str]) -> None:
        with self.db.write() as connection:
            sql = f"DELETE FROM conclusions WHERE workspace = :workspace AND id IN {LISTED} RETURNING n"
            connection.executemany("DELETE FROM conclusions_words WHERE rowid = ?", sorted(self.rows(sql, listed=ids)))
