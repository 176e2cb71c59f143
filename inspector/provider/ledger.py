"""One conversation's state and turns in the journal, held in memory for as long as the journal fails."""

import json
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace

from inspector.codec import plain, read_turn
from inspector.errors import InspectorError
from inspector.journal import Journal
from inspector.journal.scrub import PURGED_DIGESTS, Scrubber
from inspector.model import PURGED, Kind, Place, Turn
from inspector.provider.policy.state import State, read_state, write_state

STATES = "conversation"  # the topic of the notes
QUEUE_WAIT = 1
# SQLite's waiters sleep and retry, so among a gateway's many conversations some would never get their turn.
_queue = threading.RLock()


def state_key(*names: str | None) -> str:
    """Of a host, a place, a scope and a conversation, in that order."""
    return " ".join(map(str, names))


class Ledger:
    """With `dry`, it reads the journal once and never writes it."""

    def __init__(self, journal: Journal, place: Place, key: str, dry: bool = False) -> None:
        self.state = State()
        self.trouble = ""  # why the journal can't be written, while it can't
        self.changed = threading.Event()  # set by each `open` in this process
        self._journal = journal
        self._states = journal.notes(STATES)
        self._place = place
        self._key = key
        self._dry = dry
        self._saved = ""
        self._ahead = False  # of the journal
        self._unsaved: dict[str, Turn] = {}
        self._lock = threading.RLock()

    @contextmanager
    def open(self) -> Iterator[None]:
        """Change `state` and record turns in here, alone among all threads and processes."""
        with self._lock, ExitStack() as queued, ExitStack() as transaction:
            if _queue.acquire(timeout=QUEUE_WAIT):
                queued.callback(_queue.release)
            trouble = ""
            try:
                if not self._dry:
                    transaction.enter_context(self._journal.db.write())
            except InspectorError as error:
                trouble = str(error)
            before = self.peek()
            yield
            ahead, self._ahead = self._ahead, True
            if not trouble and not self._dry:
                try:
                    with transaction.pop_all():
                        self._forget_purged()
                        if ahead or self.state is not before:
                            self._saved = write_state(self.state)
                            self._states.update_json({self._key: self._saved})
                        for origin, turn in self._unsaved.items():
                            self._journal.turns.save(replace(turn, id=0), origin)
                except InspectorError as error:
                    trouble = str(error)
                else:
                    self._ahead, self._unsaved = False, {}
            self.trouble = trouble
        self.changed.set()

    def peek(self) -> State:
        with self._lock, suppress(InspectorError), self._journal.db.parsing():
            if not self._ahead and (saved := self._states.get_json(self._key)) not in ("", self._saved):
                self.state, self._saved = read_state(saved), saved
        return self.state

    def record(self, turn: Turn) -> None:
        self._unsaved[self._origin(turn.turn)] = turn

    def amend(self, number: int, change: Callable[[Turn], None]) -> None:
        """Add what was learned later to a turn's record."""
        if turn := self.find(number):
            change(turn)
            self.record(turn)

    def find(self, number: int) -> Turn | None:
        origin = self._origin(number)
        with suppress(InspectorError):
            return self._unsaved.get(origin) or self._journal.turns.find(origin)
        return None

    def _forget_purged(self) -> None:
        """A purge can't reach what was in memory, or on its way from the server, at the time."""
        if not self._journal.notes(PURGED_DIGESTS).any():
            return
        lines = [*self.state.lines, *(*turn.lines + turn.left_out for turn in self._unsaved.values())]
        said = {(x.id, x.text) for x in lines if x.id and x.kind is Kind.CONCLUSION and PURGED not in x.text}
        if purged := self._journal.changes.purged(self._place, {name for name, _ in said}):
            clean = Scrubber([text for name, text in said if name in purged]).clean
            self.state = read_state(json.dumps(clean(json.loads(write_state(self.state)))))
            self._unsaved = {origin: read_turn(clean(plain(turn))) for origin, turn in self._unsaved.items()}

    def _origin(self, number: int) -> str:
        # Each epoch has a turn 0 of its own.
        return f"{self._key} {self.state.born} {number or f'0.{self.state.epoch}'}"
