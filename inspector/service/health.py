"""Whether the server is up, and whether it learns from what it is sent."""

import time
from collections.abc import Callable
from typing import NamedTuple

from inspector.errors import InspectorError
from inspector.model import Queue
from inspector.service.core import Service

POLLS = 3  # a backlog that stands still for so many is worth a word
PATIENCE = 35 * 60  # seconds: a healthy deriver starts on a batch that is not full after 30 minutes
ENOUGH_WORK = 5  # finished work units after which something should have been learned


class Health(NamedTuple):
    """`queue` is None on the local store, and when the server can't be asked."""

    error: str = ""
    warning: str = ""
    queue: Queue | None = None
    calm: bool = False  # the warning is about something that may be in order


class Watch:
    """Remembers earlier polls, to see a backlog that does not move."""

    def __init__(self, service: Service, clock: Callable[[], float] = time.monotonic) -> None:
        self._service = service
        self._clock = clock
        self._last = Queue()
        self._since = 0.0
        self._polls = 0
        self._learns = False

    def poll(self) -> Health:
        try:
            queue = self._service.queue()
            return self._judge(queue) if self._service.derives else Health()
        except InspectorError as error:
            return Health(str(error))

    def _judge(self, queue: Queue) -> Health:
        if queue.in_progress or queue.completed != self._last.completed or queue.pending < self._last.pending:
            self._polls = 0
        if not self._polls or not queue.pending:
            self._since, self._polls = self._clock(), 0
        self._last, self._polls = queue, self._polls + 1
        if self._polls >= POLLS:
            still, waited = f"The backlog of {queue.pending:,} is not moving", self._clock() - self._since
            if waited < PATIENCE:
                return Health("", f"{still} yet: a deriver may wait 30 minutes for a full batch.", queue, calm=True)
            return Health(
                "", f"{still} after {waited / 60:.0f} minutes. Check that Honcho's deriver is running.", queue
            )
        if queue.completed >= ENOUGH_WORK and not queue.pending + queue.in_progress and not self._learns:
            self._learns = self._service.count() > 0
            if not self._learns:
                advice = "Check the deriver's log and its model."
                return Health("", f"Messages were processed, but nothing was learned. {advice}", queue)
        return Health(queue=queue)
