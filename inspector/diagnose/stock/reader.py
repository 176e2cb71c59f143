"""Keeping the journal up with the hosts' records."""

import math
import threading
import time
from contextlib import suppress
from functools import partial
from pathlib import Path

from inspector.config import paths
from inspector.config.settings import Request
from inspector.diagnose.stock.jobs import FIRST, Jobs, Steps
from inspector.diagnose.stock.tail import POSITIONS
from inspector.diagnose.stock.watch import Folders, Stamp, stamp_of
from inspector.journal import Journal
from inspector.text import storable
lazy from inspector.diagnose.stock.claude import Transcript
lazy from inspector.diagnose.stock.hermes import StateDb
lazy from inspector.diagnose.stock.hermes_log import read_log
lazy from inspector.diagnose.stock.ledger import Ledger
lazy from inspector.diagnose.stock.setups import Setups

SETTINGS_SECONDS = 10  # how long the hosts' settings are taken to stay the same


class StockReader:
    """Reads, and never writes, the hosts' files. Making one does no I/O; any thread may use it."""

    def __init__(self, request: Request, journal: Journal) -> None:
        self._request = request
        self._journal = journal
        self._notes = journal.notes(POSITIONS)
        self._jobs = Jobs()
        self._lock = threading.Lock()
        self._folders: Folders | None = None
        self._profiles: dict[Path, StateDb] = {}
        self._logs: dict[str, Stamp | None] = {}
        self._changed: dict[str, Stamp] = {}
        self._settings: tuple[float, Setups] | None = None
        self.problems: list[str] = []

    def catch_up(self, seconds: float | None = None) -> bool:
        """Save new turns, the newest first, for about `seconds`. True when nothing is left to read."""
        deadline = time.monotonic() + (math.inf if seconds is None else seconds)
        with self._lock:
            self._folders = self._folders or Folders(paths.claude_home(self._request) / "projects")
            if changed := self._folders.changed():
                self._changed |= changed
                self._jobs.add("Claude Code's transcripts", FIRST, self._queue_transcripts)
            self._poll_hermes()
            done = self._jobs.run(deadline)
            self.problems = [*self._folders.problems.values(), *self._jobs.problems]
        return done

    def _setups(self) -> Setups:
        if not self._settings or time.monotonic() > self._settings[0]:
            self._settings = time.monotonic() + SETTINGS_SECONDS, Setups(self._request)
        return self._settings[1]

    def _queue_transcripts(self) -> Steps:
        positions, ledger = self._notes.some([storable(path) for path in self._changed]), Ledger(self._journal)
        for path, stamp in self._changed.items():
            if positions.get(storable(path), {}).get("stamp") != stamp:
                self._jobs.add(path, stamp[0] / 1e9, Transcript(path, stamp, ledger, self._notes, self._setups).read)
        self._changed = {}
        yield from ()

    def _poll_hermes(self) -> None:
        request = self._request
        root = paths.hermes_root(request)
        homes = [root]
        with suppress(OSError):
            homes += (root / "profiles").iterdir()
        for home in homes:
            if home not in self._profiles and stamp_of(home / "state.db"):
                self._profiles[home] = StateDb(home, self._jobs, Ledger(self._journal), self._notes, self._setups)
        for profile in self._profiles.values():
            profile.poll()

        moved = request.env.get("HONCHO_INJECTION_LOG", "").strip()
        for log in filter(
            None, (paths.home(request) / ".honcho/injection.log", moved and paths.absolute(request, moved))
        ):
            for path in (str(log), f"{log}.1"):  # a rotated log may end with lines that were not read yet
                if (stamp := stamp_of(path)) != self._logs.get(path):
                    self._logs[path] = stamp
                    job = partial(read_log, path, root, Ledger(self._journal), self._notes, self._setups)
                    self._jobs.add(path, stamp[0] / 1e9 if stamp else 0, job)
