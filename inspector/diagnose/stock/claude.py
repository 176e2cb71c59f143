"""Turns from Claude Code's transcripts."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import BinaryIO

from inspector.diagnose.stock import tail
from inspector.diagnose.stock.blocks import OURS
from inspector.diagnose.stock.claude_lines import Entry, entry
from inspector.diagnose.stock.jobs import Steps
from inspector.diagnose.stock.ledger import Ledger
from inspector.diagnose.stock.setups import Setups
from inspector.diagnose.stock.sighting import TRANSCRIPT, Sighting
from inspector.diagnose.stock.watch import Stamp
from inspector.journal.notes import Notes
from inspector.model import Layer
from inspector.text import storable

PREVIEW_TURNS = 20
PREVIEW_BYTES = 64 * 1024 * 1024
ONE_START = 60  # seconds within which SessionStart hooks belong together


@dataclass(slots=True)
class Position:
    """How far a transcript was read. The last turn stays open, since a hook's line may yet follow."""

    offset: int = 0
    fingerprint: int = 0
    stamp: Stamp | None = None  # of the file, once it was read to its end
    served: bool = False
    turns: int = 0  # before the open one
    epoch: int = 0
    compacted: bool = False  # since the last turn
    latest: float = 0
    open: list[int] = field(default_factory=list)  # where the open turn's lines start


@dataclass(slots=True)
class Transcript:
    path: str
    stamp: Stamp
    ledger: Ledger
    notes: Notes
    setups: Callable[[], Setups]

    def read(self) -> Steps:
        """Turns are counted from the start, so a long unread stretch shows its end first, numbered for the while."""
        try:
            yield from self._read()
        except FileNotFoundError:
            return

    def _read(self) -> Steps:
        position = Position(**self.notes.get(storable(self.path)) or {})
        with tail.opened(self.path) as file:
            if tail.fingerprint(file, position.offset) != position.fingerprint:
                position = Position()
            if not position.served and self.setups().claude_has_honcho:
                position = Position(served=True)
            scan = _Scan(self, position, file)
            previewed = self._preview(file, position)
        if previewed:
            yield previewed
        while True:
            served, offset = position.served, position.offset
            with tail.opened(self.path) as file:
                found = scan.step(file, tail.STEP)
                if position.served and not served and offset:  # its earlier turns were passed over
                    position = Position(served=True)
                    scan = _Scan(self, position, file)
                    continue
                position.fingerprint = tail.fingerprint(file, position.offset)
            if position.served:
                self.ledger.put(found)
            done = position.offset == offset or position.offset >= self.stamp[1]
            position.stamp = self.stamp if done else None
            self.notes.set(storable(self.path), asdict(position))
            if done:
                return
            yield previewed or self.stamp[0] / 1e9

    def _preview(self, file: BinaryIO, position: Position) -> float | None:
        """Returns the time of the oldest turn shown."""
        size = tail.STEP
        while size <= PREVIEW_BYTES and (start := self.stamp[1] - size) > position.offset:
            guess = Position(tail.line_start(file, start), served=position.served, turns=position.turns)
            found = _Scan(self, guess, file).step(file, size)
            if guess.served and found:
                self.ledger.put([sighting for sighting in found if not self.ledger.has(sighting.origin)])
            if len(found) >= PREVIEW_TURNS or (found and size >= PREVIEW_BYTES // 16):
                return found[0].at
            size *= 4
        return None


class _Scan:
    """Gathers lines into turns, and moves a position along."""

    def __init__(self, transcript: Transcript, position: Position, file: BinaryIO) -> None:
        self._transcript = transcript
        self._position = position
        self._seen = set[str]()
        lines = (line for start in position.open for line, *_ in tail.lines(file, start, 1))
        self._open = [found for found in map(entry, lines) if found]
        self._seen.update(found.uuid for found in self._open)

    def step(self, file: BinaryIO, size: int) -> list[Sighting]:
        position, found = self._position, []
        for line, start, end in tail.lines(file, position.offset, size):
            position.offset = end
            if not (new := entry(line)) or new.uuid in self._seen:
                continue
            self._seen.add(new.uuid)
            joins = self._joins(new)
            if not joins:
                found += self._close()
            if new.kind == "compaction":
                if (new.at or position.latest) >= position.latest:
                    position.epoch += not position.compacted
                    position.compacted = True
            elif joins or (new.kind != "hook" and not self._is_copy(new)):
                self._open.append(new)
                position.open.append(start)
                position.latest = max(position.latest, new.at or 0)
                position.compacted &= new.kind != "prompt"
                position.served |= new.kind in {"hook", "start"} and not new.failure
        return [*found, *self._sighting()]

    def _joins(self, new: Entry) -> bool:
        if not self._open:
            return False
        first = self._open[0]
        if first.kind == "start":
            return new.kind == "start" and abs((new.at or 0) - (first.at or 0)) < ONE_START
        return new.kind == "hook"

    def _is_copy(self, new: Entry) -> bool:
        """Of a line that an earlier scan saw."""
        return bool(new.at and new.at < self._position.latest and self._transcript.ledger.has(_origin(new)))

    def _close(self) -> list[Sighting]:
        found = self._sighting()
        self._position.turns += any(sighting.number for sighting in found)
        self._open, self._position.open = [], []
        return found

    def _sighting(self) -> list[Sighting]:
        if not self._open:
            return []
        first, position, transcript = self._open[0], self._position, self._transcript
        hooks = [found for found in self._open if found.kind in {"hook", "start"}]
        told = sorted(dict.fromkeys(hook.text for hook in hooks if hook.text), key=lambda text: OURS not in text[:30])
        failure = next((hook.failure for hook in hooks if hook.failure), None)
        if not (first.kind == "prompt" or told or (failure and first.kind == "start")):
            return []
        conversation = first.conversation or Path(transcript.path).stem
        return [
            Sighting(
                _origin(first),
                TRANSCRIPT,
                conversation,
                transcript.setups().setting("claude", conversation, first.cwd),
                0 if first.kind == "start" else position.turns + 1,
                first.at or position.latest or transcript.stamp[0] / 1e9,
                "" if first.kind == "start" else first.text,
                "\n".join(told),
                position.epoch,
                max((hook.ms for hook in hooks if hook.ms is not None), default=None),
                failure or Layer(),
            )
        ]


def _origin(first: Entry) -> str:
    """A resumed or forked conversation's copy of a line keeps its uuid."""
    return storable(f"claude {first.uuid}")
