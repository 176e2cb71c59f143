"""Reading in short steps, the newest records first."""

import heapq
import math
import time
from collections.abc import Callable, Iterator
from itertools import count

from inspector.errors import InspectorError
from inspector.text import one_line, visible

type Steps = Iterator[float]  # each step yields the time of the records that the next one reads

FIRST = math.inf
RETRY_SECONDS = 5


class Jobs:
    """A job is named by its file, and by a part of that file. It must be safe to start again at any point."""

    def __init__(self) -> None:
        self._order: list[tuple[float, int, tuple[str, str], Steps]] = []
        self._running: dict[tuple[str, str], tuple[Callable[[], Steps], Steps]] = {}
        self._failed: dict[tuple[str, str], tuple[Callable[[], Steps], float, str]] = {}
        self._count = count()

    @property
    def problems(self) -> list[str]:
        return list(dict.fromkeys(problem for *_, problem in self._failed.values()))

    def add(self, file: str, newest: float, start: Callable[[], Steps], part: str = "") -> None:
        """It takes the place of a job of the same name."""
        steps = start()
        self._running[file, part] = start, steps
        heapq.heappush(self._order, (-newest, next(self._count), (file, part), steps))

    def run(self, deadline: float) -> bool:
        """At least one step. True when no job is left."""
        for name, (start, due, _) in self._failed.items():
            if due < time.monotonic() and name not in self._running:
                self.add(name[0], FIRST, start, name[1])
        while self._order:
            *_, name, steps = heapq.heappop(self._order)
            if name in self._running and self._running[name][1] is steps:
                self._step(name, steps)
                if time.monotonic() >= deadline:
                    break
        return not self._running

    def _step(self, name: tuple[str, str], steps: Steps) -> None:
        try:
            heapq.heappush(self._order, (-next(steps), next(self._count), name, steps))
        except StopIteration:
            del self._running[name]
            self._failed.pop(name, None)
        except Exception as error:  # other programs' files can hold anything, and one must not hide the others
            cause = one_line(str(getattr(error, "strerror", None) or error))
            problem = cause if isinstance(error, InspectorError) else f"Can't read {name[0]}: {cause}."
            self._failed[name] = self._running.pop(name)[0], time.monotonic() + RETRY_SECONDS, visible(problem)
