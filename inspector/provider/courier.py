"""The thread that carries a process's messages into the outbox, and from there to memory."""

import math
import threading
import time
from collections import deque
from concurrent.futures import Future, wait
from contextlib import suppress
from functools import partial
from itertools import batched, groupby
from typing import NamedTuple

from inspector.errors import InspectorError
from inspector.journal import Journal
from inspector.journal.outbox import Lane, Letter
from inspector.model import BATCH
from inspector.provider.background import Background
from inspector.service import Service
from inspector.service.sender import DOUBT, Sender

JOURNAL_WAIT = 0.5
PAUSE = 1  # seconds for which a journal that failed is left alone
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
        self._failed_at = 0.0
        self._background = Background()
        self._lock = threading.Lock()
        self._wake = threading.Event()
        self._stop_at: float | None = None
        self._patience = math.inf
        self._thread = threading.Thread(target=self._work, daemon=True)

    def start(self) -> Courier:
        """Begin with whatever an earlier process left unsent."""
        self._thread.start()
        return self

    def post(self, lane: Lane, conversation: str, letters: list[Letter], release_after: int | None = None) -> bool:
        """True once they are in the outbox. With `release_after`, every so many posts send what was held."""
        keys = [letter.key for letter in letters[:1]]
        repeated = any(keys == [each.key for each in parcel.letters[:1]] for parcel in self._unposted.copy() if keys)
        if (letters or release_after) and not repeated:
            self._unposted.append(_Parcel(lane, conversation, letters, release_after))
        stored = self._store(patient=False)
        self._wake.set()
        return stored

    def release(self, conversation: str) -> None:
        self.post(Lane("", "", ""), conversation, [], release_after=1)

    def close(self, seconds: float, patience: float = math.inf) -> bool:
        """Send for up to `seconds`, started or not, but sit through no back-off that is longer than `patience`.

        True if nothing is held only in memory.
        """
        end = time.time() + seconds
        if self._unposted:
            wait([self._background.run(self._last_resort)], max(seconds, 2 * JOURNAL_WAIT))
        self._patience, self._stop_at = patience, end
        self._wake.set()
        if not self._thread.ident:
            self.start()
        self._thread.join(end - time.time())
        return not self._unposted

    def _store(self, patient: bool = True) -> bool:
        """Callers that are not `patient` don't queue up behind a journal that has just failed."""
        with self._lock:
            try:
                while self._unposted and (patient or time.time() > self._failed_at + PAUSE):
                    self._put(*self._unposted[0])
                    self._unposted.popleft()
            except InspectorError:
                self._failed_at = time.time()
            return not self._unposted

    def _put(self, lane: Lane, conversation: str, letters: list[Letter], release_after: int | None) -> None:
        outbox, held = self._journal.outbox, self._journal.notes("held")
        with self._journal.db.write():
            new = outbox.put(lane, conversation, letters)
            if release_after and (new or not letters):
                if (posts := (held.get(conversation) or 0) + 1) < release_after:
                    held.set(conversation, posts)
                else:
                    outbox.release(conversation)
                    held.remove(conversation)

    def _work(self) -> None:
        if self._service.config.request.read_only:
            return
        with suppress(InspectorError):
            self._journal.outbox.hurry()
        runs: dict[str, Future[None]] = {}  # one for each server, so that a hung one holds up no other
        while True:
            self._wake.clear()
            runs, due = {server: run for server, run in runs.items() if not run.done()}, math.inf
            with suppress(InspectorError):
                due = self._dispatch(runs) if self._store(patient=False) else time.time() + PAUSE
            busy = runs or self._unposted or self._wake.is_set()
            if self._stop_at is not None and due >= min(self._stop_at, time.time() + self._patience) and not busy:
                return
            self._wake.wait(min(LOOK, due - time.time()))

    def _dispatch(self, runs: dict[str, Future[None]]) -> float:
        """Start what is due. Returns when more will be."""
        lanes = self._journal.outbox.lanes()
        for lane, due in lanes.items():
            if due <= time.time() and lane.server not in runs:
                runs[lane.server] = self._background.run(partial(self._send, lane.server))
                runs[lane.server].add_done_callback(lambda _: self._wake.set())
        return min((due for lane, due in lanes.items() if lane.server not in runs), default=math.inf)

    def _send(self, server: str) -> None:
        try:
            self._sender.send(server)
        except Exception:  # the journal's failure, or a fault of ours: the messages are still due
            time.sleep(PAUSE)

    def _last_resort(self) -> None:
        """With no journal to keep them, one try at the server is better than none."""
        self._store()
        with self._lock, suppress(InspectorError):
            while self._unposted:
                lane, _, letters, _ = parcel = self._unposted[0]
                # Should this try get no answer and the journal come back, they may be stored already.
                doubted = [letter._replace(doubt_until=time.time() + DOUBT) for letter in letters]
                self._unposted[0] = parcel._replace(letters=doubted)
                for _, alike in groupby(letters, key=lambda letter: letter.derive):
                    for batch in batched(alike, BATCH, strict=False):
                        self._sender.send_unrecorded(lane, batch)
                self._unposted.popleft()
