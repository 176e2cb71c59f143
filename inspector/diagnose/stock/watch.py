"""Noticing which files have changed, without looking at thousands each time."""

import os
import time
from collections import deque
from contextlib import suppress
from pathlib import Path

type Stamp = list[int]  # time of last change in nanoseconds, size, inode

HOT = 50  # files that changed last are looked at every time
SWEEP = 400  # and so many of the others,
SWEEP_SECONDS = 2  # or as many more as it takes to get round in this time
SETTLED_NS = 2 * 10**9  # a folder can change again within its clock's tick


def stamp_of(path: str | Path) -> Stamp | None:
    """None if there is no such file."""
    try:
        found = os.stat(path)  # noqa: PTH116  # making a Path costs more than the call
    except FileNotFoundError, NotADirectoryError:
        return None
    except OSError:
        return [0, -1, 0]  # reading it will say what is wrong
    return [found.st_mtime_ns, found.st_size, found.st_ino]


class Folders:
    """The `.jsonl` files in the folders just under one root."""

    def __init__(self, root: Path) -> None:
        self._root = str(root)
        self._listed: dict[str, tuple[Stamp | None, list[str]]] = {}
        self._stamps: dict[str, Stamp] = {}
        self._round = deque[str]()
        self._hot = deque[str](maxlen=HOT)
        self._swept = time.monotonic()
        self.problems: dict[str, str] = {}

    def changed(self) -> dict[str, Stamp]:
        """Since the last call."""
        suspects = set(self._hot)
        for folder in self._list(self._root, "")[0]:
            files, fresh = self._list(folder, ".jsonl")
            if fresh:
                suspects.update(file for file in files if file not in self._stamps)
        now = time.monotonic()
        share = max(SWEEP, int(len(self._stamps) * (now - self._swept) / SWEEP_SECONDS))
        self._swept = now
        if len(self._round) < share:
            self._round.extend(self._stamps)
        suspects.update(self._round.popleft() for _ in range(min(share, len(self._round))))

        changed = {}
        for file in suspects:
            if (stamp := stamp_of(file)) is None:
                self._stamps.pop(file, None)
            elif stamp != self._stamps.get(file):
                changed[file] = self._stamps[file] = stamp
        self._hot.extend(file for file in sorted(changed, key=changed.__getitem__)[-HOT:] if file not in self._hot)
        return changed

    def _list(self, folder: str, suffix: str) -> tuple[list[str], bool]:
        """The entries, and whether they were listed afresh."""
        stamp = stamp_of(folder)
        known, entries = self._listed.get(folder, (None, []))
        if stamp is None or stamp == known:
            return entries if stamp else [], False
        self.problems.pop(folder, None)
        try:
            with suppress(FileNotFoundError, NotADirectoryError), os.scandir(folder) as found:
                entries = [entry.path for entry in found if entry.name.endswith(suffix)]
        except OSError as error:
            self.problems[folder] = f"Can't read {folder}: {error.strerror}."
            return [], False
        self._listed[folder] = stamp if time.time_ns() - stamp[0] > SETTLED_NS else None, entries
        return entries, True
