"""What the provider remembers of one conversation between turns, and between processes."""

import json
from typing import NamedTuple

from inspector.codec import plain, read_line
from inspector.model import Json, Kind, Line

WARM_UP = 0  # the turn that fires the first dialectic call


class Belief(NamedTuple):
    """A line that the model was told. `line` follows its conclusion to each new id."""

    line: Line
    turn: int
    epoch: int | None  # the host still has it while this is the conversation's epoch
    believed: str | None  # None once it was withdrawn
    actual: str | None  # None once it is deleted; a difference is a correction that is due


class Recall(NamedTuple):
    turn: int
    query: str
    lines: tuple[Line, ...]


class Flight(NamedTuple):
    turn: int
    began: float
    outdated: bool = False  # memory was corrected after it began


class Answer(NamedTuple):
    turn: int
    text: str
    ms: int


class State(NamedTuple):
    born: float = 0
    turn: int = 0
    fresh: bool = True  # the next turn is the first since the conversation was started or resumed
    epoch: int = 0
    epoch_turn: int = 0  # the last turn before this epoch
    epoch_began: float = 0
    sequence: int = 0  # of the last change to memory that was taken into account
    told: tuple[Belief, ...] = ()
    opening: str | None = None
    opening_wait: tuple[float, float] = (0, 0)  # when it began and ended

    slow: tuple[Line, ...] | None = None  # cards, summary and standing conclusions; None until they arrive
    slow_turn: int | None = None  # when they were last asked for; None if that is due
    slow_asked: float = 0
    slow_loading: bool = False
    last_recall: int | None = None
    late: Recall | None = None
    misses: int = 0  # recalls in a row that hung
    retry_at: float = 0
    down: bool = False  # the user has been told so
    down_at: float = 0  # the last turn of an outage
    unsaved: bool = False  # the user has been told that messages can't be stored

    flight: Flight | None = None
    pending: Answer | None = None
    last_asked: int | None = None
    last_answered: int | None = None
    empty_streak: int = 0
    mishap: tuple[str, str, int] | None = None  # outcome, reason and turn of a call that gave nothing

    @property
    def lines(self) -> list[Line]:
        """All that were told, or are kept for a later turn."""
        return [*(belief.line for belief in self.told), *(self.slow or ()), *(self.late.lines if self.late else ())]


def write_state(state: State) -> str:
    """Beliefs are most of a state, and it is saved on every turn, so they take the shortest way."""

    def short(belief: Belief) -> Json:
        line, turn, epoch, believed, actual = belief
        data = {"text": line.text, "of": (line.kind, line.id, line.observer, line.observed, turn, epoch)}
        return data if believed == actual == line.text else data | {"believed": believed, "actual": actual}

    return json.dumps(plain(state._replace(told=())) | {"told": [short(belief) for belief in state.told]})


def read_state(saved: str) -> State:
    def belief(data: Json) -> Belief:
        text, (kind, name, observer, observed, turn, epoch) = data["text"], data["of"]
        line = Line(Kind(kind), name, text, observer, observed)
        return Belief(line, turn, epoch, data.get("believed", text), data.get("actual", text))

    data = json.loads(saved)
    late = data["late"]
    parts: Json = {
        "told": tuple(map(belief, data["told"])),
        "slow": data["slow"] if data["slow"] is None else tuple(map(read_line, data["slow"])),
        "late": late and Recall(late["turn"], late["query"], tuple(map(read_line, late["lines"]))),
        "flight": data["flight"] and Flight(**data["flight"]),
        "pending": data["pending"] and Answer(**data["pending"]),
        "opening_wait": tuple(data["opening_wait"]),
        "mishap": data["mishap"] and tuple(data["mishap"]),
    }
    return State(**data | parts)
