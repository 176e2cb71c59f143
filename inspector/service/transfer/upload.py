"""Sending an import's messages and conclusions, and remembering each request whose outcome is unknown."""

import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import batched
from threading import Event
from typing import Any

from inspector.errors import InspectorError, Invalid, Unanswered
from inspector.model import BATCH, Conclusion, Message, Progress
from inspector.service.core import Service
from inspector.service.parallel import side_by_side
from inspector.service.transfer.planner import Plan
from inspector.service.transfer.server import patiently

type Batch = tuple[tuple[int, Any], ...]  # records of one kind, each with its line

DOUBTS = "import"  # the topic of the notes on requests under way
LANDS_WITHIN = 60  # seconds in which a request that got no answer may yet take effect


class Upload:
    def __init__(self, service: Service, plan: Plan, progress: Progress) -> None:
        self._service = service
        self._plan = plan
        self._progress = progress
        self._done = 0
        self._failed = Event()

    def send(self, records: Iterable[tuple[int, object]]) -> None:
        """A session's batches go one after another, to keep its order. Everything else goes side by side."""
        sessions: dict[str, list[tuple[int, Message]]] = {}
        conclusions = []
        for line, record in records:
            if isinstance(record, Message):
                sessions.setdefault(record.session, []).append((line, record))
            elif isinstance(record, Conclusion):
                gone = self._service.derives and record.session in self._plan.gone
                conclusions.append((line, record._replace(session=None) if gone else record))
        lanes = [*map(self._batches, sessions.values()), *([batch] for batch in self._batches(conclusions))]
        side_by_side(self._send_lane, lanes, self._service.derives)

    def _batches(self, rows: list[Any]) -> list[Batch]:
        return list(batched(rows, BATCH if self._service.derives else len(rows) + 1, strict=False))

    def _send_lane(self, batches: list[Batch]) -> None:
        try:
            for batch in batches:
                if self._failed.is_set():
                    return
                self._progress(self._done, len(self._plan.lines))
                patiently(self._send_batch)(batch)
                self._done += len(batch)
        except BaseException:
            self._failed.set()
            raise

    def _send_batch(self, batch: Batch) -> None:
        service = self._service
        lines, rows = zip(*batch, strict=True)
        if isinstance(rows[0], Conclusion):
            service.journal.removed.forgive(service.place, rows)
        try:
            with self._in_doubt(lines):
                if isinstance(rows[0], Conclusion):
                    service.backend.add_conclusions(rows)
                else:
                    service.backend.add_messages(rows[0].session, rows, rows[0].session not in self._plan.derived)
        except Invalid as error:
            raise Invalid(f"{self._plan.export.path}, lines {lines[0]} to {lines[-1]}: {error}") from error

    @contextmanager
    def _in_doubt(self, lines: tuple[int, ...]) -> Iterator[None]:
        """The note is written first, so that it outlives a kill."""
        if not self._service.derives:
            yield
            return
        notes = self._service.journal.notes(DOUBTS)
        key = " ".join([*self._service.place, str(lines[0])])
        note = {"place": list(self._service.place), "file": self._plan.export.signature, "lines": lines}
        notes.set(key, note | {"at": time.time()})
        try:
            yield
        except Unanswered:
            notes.set(key, note | {"at": time.time()})
            raise
        except InspectorError:
            notes.remove(key)
            raise
        notes.remove(key)


def seconds_in_doubt(service: Service, plan: Plan) -> float:
    """How long rows that the plan would add may yet arrive from an earlier run."""
    if not service.derives:
        return 0
    notes = service.journal.notes(DOUBTS)
    notes.expire(LANDS_WITHIN)
    times = [
        note["at"]
        for note in notes.all().values()
        if tuple(note["place"]) == service.place
        and plan.lines
        and (tuple(note["file"]) != plan.export.signature or plan.lines.intersection(note["lines"]))
    ]
    return max([0, *(at + LANDS_WITHIN - time.time() for at in times)])
