"""Asking a server several things at once."""

from collections.abc import Callable, Collection
lazy from concurrent.futures import ThreadPoolExecutor

THREADS = 8


def side_by_side[T, R](work: Callable[[T], R], items: Collection[T], remote: bool = True) -> list[R]:
    """Results in the order of `items`. Threads only slow down a local store."""
    if not remote or len(items) < 2:
        return [work(item) for item in items]
    with ThreadPoolExecutor(THREADS) as pool:
        return list(pool.map(work, items, buffersize=2 * THREADS))
