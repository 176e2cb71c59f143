"""The thread that carries a process's messages into the outbox, and from there to memory."""

import threading
import time
from collections import deque
from contextlib import suppress
from itertools import batched, groupby
from typing import NamedTuple

from inspector.errors import InspectorError
from inspector.journal import Journal
from inspector.journal.outbox import Lane, Letter
from inspector.model import BATCH
from inspector.service import Service
from inspector.service.sender import Sender

JOURNAL_WAIT = 0.5
LOOK = 5  # seconds between looks at the outbox, where another process may leave something


class _Parcel(NamedTuple):
    lane: Lane
    conversation: str
    letters: list[Letter]
    release_after: int | None


class Courier:
    """One serves every conversation of a process that shares the service's journal."""

    def __init__(self, service: Service) -> None:
        self._service = service
        self._journal = Journal(service.config.journal, JOURNAL_WAIT)
        self._sender = Sender(service)
        self._unposted = deque[_Parcel]()  # the journal would not take these yet
        self._lock = threading.Lock()
        self._wake = threading.Event()
        self._stop_at: float | None = None
        self._thread = threading.Thread(target=self._work, daemon=True)

    def start(self) -> Courier:
        """Begin with whatever an earlier process left unsent."""
        self._thread.start()
        return self

    def post(self, lane: Lane, conversation: str, letters: list[Letter], release_after: int | None = None) -> bool:
        """True once they are in the outbox. With `release_after`, every so many posts send what was held."""
        if letters or release_after:
            self._unposted.append(_Parcel(lane, conversation, letters, release_after))
        stored = self._store()
        self._wake.set()
        return stored

    def release(self, conversation: str) -> None:
        self.post(Lane("", "", ""), conversation, [], release_after=1)

    def close(self, seconds: float) -> bool:
        """Go on for as long as anything comes due within `seconds`. True if nothing is held only in memory."""
        self._stop_at = time.time() + seconds
        self._wake.set()
        self._thread.join(seconds)
        if not self._store():
            self._last_resort()
        return not self._unposted

    def _store(self) -> bool:
        journal = self._journal
        with self._lock, suppress(InspectorError):
            while self._unposted:
                lane, conversation, letters, release_after = self._unposted[0]
                with journal.db.write():
                    journal.outbox.put(lane, conversation, letters)
                    if release_after:
                        posts = journal.notes("held").get(conversation) or 0
                        if posts + 1 >= release_after:
                            journal.outbox.release(conversation)
                            journal.notes("held").remove(conversation)
                        else:
                            journal.notes("held").set(conversation, posts + 1)
                self._unposted.popleft()
        return not self._unposted

    def _work(self) -> None:
        if self._service.config.request.read_only:
            return
        with suppress(InspectorError):
            self._journal.outbox.hurry()
        while True:
            self._wake.clear()
            due: float | None = time.time() + 1
            with suppress(InspectorError):
                if self._store():
                    self._sender.send()
                    due = self._sender.next_due()
            if self._stop_at is not None and (due is None or due >= self._stop_at) and not self._wake.is_set():
                return
            self._wake.wait(LOOK if due is None else min(LOOK, due - time.time()))

    def _last_resort(self) -> None:
        """With no journal to keep them, one try at the server is better than none."""
        with self._lock, suppress(InspectorError):
            while self._unposted:
                lane, _, letters, _ = self._unposted[0]
                for _, alike in groupby(letters, key=lambda letter: letter.derive):
                    for batch in batched(alike, BATCH, strict=False):
                        self._sender.send_unrecorded(lane, batch)
                self._unposted.popleft()
