"""BM25 over a word index, with a bound on the work however large the store is.

FTS5 scores every row that holds any term, which takes a second for a common word in a million rows. So the rarest
terms choose the candidates, and commoner ones only add to their scores. In a small store every match is a candidate.
"""

from itertools import accumulate
from typing import Literal

from inspector.backends.local.words import any_of
from inspector.database import Database

type Table = Literal["messages", "conclusions"]

CANDIDATES = 3_000  # rows scored; the newest, if one term alone has more
POSTINGS = 100_000  # index entries read to score them
PREVIOUS_WEIGHT = 0.4  # a reply often leaves its subject to the message before it
_FEW = 20_000
_SAMPLE = 200


def best(
    db: Database,
    table: Table,
    terms: list[str],
    limit: int,
    values: dict[str, object],
    within: str,
    check: str = "true",
    context: bool = False,
) -> dict[int, float]:
    """The scores of the best rows, by `n`: at least `limit`, if that many match.

    `within` is a condition that an index answers, and `check` a dearer one on `row`; `values` fills in both.
    With `context`, a message also matches by the one before it.
    """
    index, column = f"{table}_words", "" if context else "own: "
    eligible = f"SELECT n FROM {table} WHERE {within}"
    count, oldest, newest = db.rows(f"SELECT count(*), min(n), max(n) FROM ({eligible} LIMIT {_FEW})", values)[0]
    if not count:
        return {}
    if count < _FEW:  # a corner of a large store: looking up each match, only to drop it, would take most of the time
        within = f"{index}.rowid BETWEEN {oldest} AND {newest} AND +{index}.rowid IN ({eligible})"
    frequency = {term: _frequency(db, table, term) for term in terms}
    left = sorted(filter(frequency.get, terms), key=frequency.__getitem__)

    def rarest(budget: int) -> list[str]:
        return left[: max(1, sum(total <= budget for total in accumulate(frequency[term] for term in left)))]

    scores: dict[int, float] = {}
    while left and len(scores) < limit:
        choosing, scoring = rarest(CANDIDATES), rarest(POSTINGS)
        found = db.rows(
            f"""WITH candidates AS MATERIALIZED (
                    SELECT n FROM {index} CROSS JOIN {table} AS row ON n = {index}.rowid
                    WHERE {index} MATCH :choosing AND {within} AND {check}
                    ORDER BY {index}.rowid DESC LIMIT :candidates
                )
                SELECT rowid, -bm25({index}, 1, {PREVIOUS_WEIGHT}) AS score FROM {index}
                WHERE {index} MATCH :scoring AND rowid >= (SELECT coalesce(min(n), 1 << 62) FROM candidates)
                    AND +rowid IN candidates
                ORDER BY score DESC, rowid DESC LIMIT :limit""",
            values
            | {"choosing": f"{column}({any_of(choosing)})", "scoring": f"{column}({any_of(scoring)})"}
            | {"candidates": max(CANDIDATES, limit), "limit": limit},
        )
        scores = dict(found) | scores
        del left[: len(choosing)]
    return scores


def _frequency(db: Database, table: Table, term: str) -> int:
    """How many rows hold the term: counted if they are few, else estimated from how densely the oldest lie."""
    count, first, last, newest = db.rows(
        f"""SELECT count(*), min(rowid), max(rowid), (SELECT max(n) FROM {table})
            FROM (SELECT rowid FROM {table}_words WHERE {table}_words MATCH ? LIMIT {_SAMPLE})""",
        [any_of([term])],
    )[0]
    return int(count if count < _SAMPLE else count * (newest - first + 1) / (last - first + 1))
