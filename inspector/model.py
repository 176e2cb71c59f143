"""Plain records of memory and of turns. Field names are those of the export format and of `--json`."""

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import UTC, datetime
from enum import StrEnum
from typing import Any, Literal, NamedTuple

type Json = dict[str, Any]
type Level = Literal["minimal", "low", "medium", "high", "max"]
type Progress = Callable[[int, int], None]  # done, total

LEVELS: tuple[Level, ...] = ("minimal", "low", "medium", "high", "max")
CONCLUSION_LEVELS = ("explicit", "deductive", "inductive", "contradiction")
REVIEWS = ("duplicates", "similar", "contradictions", "noise", "secrets", "returned", "orphans", "peers")
PURGED = "[purged]"  # stands in our records where a purged text stood

# Honcho's limits. The local store keeps to them too, so that whatever it holds can move to a server.
BATCH = 100
CARD_LINES = 40
MAX_CONCLUSION_CHARS = 65_535
MAX_MESSAGE_CHARS = 25_000
MAX_QUESTION_CHARS = 10_000
NAME_PATTERN = r"[A-Za-z0-9_-]{1,512}"


def stamp(moment: datetime | None = None) -> str:
    """The one spelling of a time in a record: UTC, as in `2026-05-08T13:56:00Z`, with microseconds if it has any."""
    return (moment or datetime.now(UTC)).astimezone(UTC).isoformat().replace("+00:00", "Z")


def seconds(created_at: str) -> float:
    """A stamp as seconds since the epoch."""
    return datetime.fromisoformat(created_at).timestamp()


def no_progress(done: int, total: int) -> None:
    """The default `Progress`."""


class Place(NamedTuple):
    """One workspace. `server` is a URL, or the absolute path of a local store."""

    server: str
    workspace: str


class Scope(NamedTuple):
    """What one peer holds about another, or about itself."""

    observer: str
    observed: str

    def __str__(self) -> str:
        return f"{self.observed} as seen by {self.observer}"


class Peer(NamedTuple):
    id: str
    metadata: Json | None = None


class Session(NamedTuple):
    id: str
    peers: tuple[str, ...] = ()
    metadata: Json | None = None


class Observing(NamedTuple):
    """A peer's flags in a session."""

    observe_me: bool
    observe_others: bool


class Message(NamedTuple):
    """Before it is stored, `id` and `created_at` may be empty."""

    id: str
    session: str
    peer: str
    content: str
    created_at: str = ""
    metadata: Json | None = None


class Conclusion(NamedTuple):
    """Before it is stored, `id` and `created_at` may be empty."""

    id: str
    observer: str
    observed: str
    content: str
    level: str = "explicit"
    session: str | None = None
    created_at: str = ""

    @property
    def scope(self) -> Scope:
        return Scope(self.observer, self.observed)


class Card(NamedTuple):
    observer: str
    observed: str
    lines: tuple[str, ...] = ()

    @property
    def scope(self) -> Scope:
        return Scope(self.observer, self.observed)


class Where(NamedTuple):
    """Which conclusions. `contains` is literal text in any letter case; `before` and `since` are stamps."""

    observed: str | None = None
    observer: str | None = None
    contains: str | None = None
    level: str | None = None
    session: str | None = None
    before: str | None = None
    since: str | None = None


class Hits(NamedTuple):
    """Messages, best first. `note` says so if the search had to be narrower than asked."""

    messages: list[Message]
    note: str = ""


class Queue(NamedTuple):
    """The deriver's work units."""

    pending: int = 0
    in_progress: int = 0
    completed: int = 0


class Kind(StrEnum):
    CARD = "card"
    CONCLUSION = "conclusion"
    MESSAGE = "message"
    SUMMARY = "summary"
    DIALECTIC = "dialectic"
    CORRECTION = "correction"
    TEXT = "text"


class Outcome(StrEnum):
    """What a layer did on a turn."""

    INJECTED = "injected"
    KNOWN = "known"
    EMPTY = "empty"
    OVER_BUDGET = "over_budget"
    TRIVIAL = "trivial"
    CADENCE = "cadence"
    OFF = "off"
    LATE = "late"
    ERROR = "error"
    BACKED_OFF = "backed_off"
    FIRED = "fired"
    IN_FLIGHT = "in_flight"
    READY = "ready"
    STALE = "stale"
    DROPPED = "dropped"
    UNKNOWN = "unknown"


class Omission(StrEnum):
    """Why a fetched line was left out."""

    KNOWN = "known"
    OVER_BUDGET = "over_budget"
    RANKED_LOW = "ranked_low"
    RETURNED = "returned"
    CHANGED = "changed"
    LATE = "late"


class Line(NamedTuple):
    """One line of an injection. A card line or a conclusion names its scope; a correction has the id it leads to."""

    kind: Kind
    id: str | None
    text: str
    observer: str | None = None
    observed: str | None = None
    omission: Omission | None = None


@dataclass(slots=True)
class Layer:
    """What the base layer or the dialectic did on a turn, and why."""

    outcome: Outcome = Outcome.UNKNOWN
    reason: str = ""
    tokens: int = 0
    ms: int | None = None
    query: str | None = None  # what the injected lines were fetched for
    fired_at: int | None = None  # the turn that asked for the answer in question


@dataclass(slots=True)
class Call:
    """A dialectic call that a turn started. `outcome` moves on from `in_flight` as its fate becomes known."""

    level: str
    outcome: Outcome = Outcome.IN_FLIGHT
    reason: str = ""
    ms: int | None = None
    passes: int = 1


@dataclass(slots=True)
class Turn:
    """What an agent was told on one turn. Turn 0 is what a conversation is told at its start."""

    host: str
    session: str
    turn: int
    prompt: str = ""
    injected: str = ""
    tokens: int = 0
    blocked_ms: int | None = None  # None where a stock plugin's record can't tell
    base: Layer = field(default_factory=Layer)
    dialectic: Layer = field(default_factory=Layer)
    call: Call | None = None
    lines: list[Line] = field(default_factory=list)
    left_out: list[Line] = field(default_factory=list)
    created_at: str = ""
    conversation: str = ""  # the host's id; many conversations can share a session
    epoch: int = 0  # rises when the host drops its history, so the model has only the turns of one epoch
    server: str | None = None
    workspace: str | None = None
    observer: str | None = None
    observed: str | None = None
    notice: str = ""  # shown to the user, not to the model
    saved: str = ""  # why the prompt was not saved, if it wasn't
    liveness: Json | None = None
    source: str = "provider"  # or the stock record that it was read from
    id: int = 0  # its row in the journal
