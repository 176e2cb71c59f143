"""The base layer: when to fetch, how long to wait, and what to do about a server that fails."""

from typing import NamedTuple

from inspector.config.settings import Settings
from inspector.model import Layer, Line, Outcome
from inspector.provider.policy.prompts import is_trivial
from inspector.provider.policy.state import Recall, State
from inspector.text import count

REFRESH_TURNS = 5
REFRESH_SECONDS = 300  # a conversation that is resumed after this long gets its cards anew
PATIENCE = 3  # hung recalls in a row before turns stop waiting
LEAST_WAIT = 0.2
CATCH_UP = 120  # seconds that the outbox may need after an outage
BACK = "Memory is available again."
SAVED = "Messages are saved again."


class Plan(NamedTuple):
    """The work of one turn's base layer."""

    skip: Layer | None  # why there is no recall
    refresh: bool  # fetch cards and summary in the background
    wait: float
    first: bool  # wait for the cards too


def first_wait(settings: Settings) -> float:
    return min(settings.first_turn_base_wait, settings.timeout)


def start(state: State, settings: Settings, now: float) -> tuple[State, bool]:
    """A conversation is started or resumed. True if the cards are to be fetched."""
    due = settings.recall_mode != "tools" and (
        _missing(state, settings, now) or now - state.slow_asked > REFRESH_SECONDS
    )
    return (_asking(state, now) if due else state)._replace(fresh=True), due


def begin(state: State, settings: Settings, prompt: str, now: float) -> tuple[State, Plan]:
    first, state = state.fresh, state._replace(turn=state.turn + 1, fresh=False)
    skip = _skip(state, settings, prompt, now)
    if not skip:
        state = state._replace(last_recall=state.turn)
    aged = state.slow_turn is None or state.turn - state.slow_turn >= REFRESH_TURNS
    refresh = not skip and (aged or _missing(state, settings, now))
    wait = min(settings.recall_wait, settings.timeout)
    if first:
        began, ended = state.opening_wait
        # An opening that was made for this very turn has used some of its wait.
        spent = ended - began if now - ended < 1 else 0
        wait = max(first_wait(settings) - spent, min(LEAST_WAIT, first_wait(settings)))
    waits = not skip or skip.outcome in (Outcome.TRIVIAL, Outcome.CADENCE)
    return _asking(state, now) if refresh else state, Plan(skip, refresh, wait, first and waits)


def slow_arrived(state: State, lines: tuple[Line, ...] | None) -> State:
    """None is a failure: what was there stays, and the next recall asks again."""
    if lines is None:
        return state._replace(slow_loading=False, slow_turn=None)
    return state._replace(slow=lines, slow_loading=False)


def arrived(state: State) -> tuple[State, str]:
    """The recall came in time. Also returns a notice for the user, if one is due."""
    return state._replace(misses=0, retry_at=0, late=None, down=False), BACK if state.down else ""


def failed(state: State, error: str, now: float, *, hung: bool = False, retry_after: float = 0) -> tuple[State, str]:
    """A quick failure costs a turn nothing, so only a hang or the server's own word starts a back-off."""
    state = _missed(state, now) if hung else state
    state = state._replace(retry_at=max(state.retry_at, now + retry_after), late=None)
    return state._replace(down=True), "" if state.down else f"Memory is unavailable: {error}"


def overdue(state: State, now: float) -> tuple[State, Recall | None, str]:
    """The recall is late. The last one's late answer, if it came, stands in."""
    stand_in, state = state.late, _missed(state, now)._replace(late=None)
    if stand_in:
        return state._replace(down=False), stand_in, BACK if state.down else ""
    if state.misses < 2 or state.down:
        return state, None, ""
    return state._replace(down=True), None, "Memory is unavailable: the server does not answer in time."


def saving(state: State, error: str, notice: str, now: float) -> tuple[State, str]:
    """Add to a turn's notice that uploads fail, or work again. An outage that was announced covers them."""
    if state.down or notice:
        return state._replace(down_at=now), notice
    if bool(error) == state.unsaved or (error and now - state.down_at < CATCH_UP):
        return state, ""
    return state._replace(unsaved=bool(error)), f"Messages wait to be saved: {error}" if error else SAVED


def arrived_late(state: State, recall: Recall) -> State:
    return state._replace(misses=0, retry_at=0, late=recall if recall.turn == state.last_recall else state.late)


def _skip(state: State, settings: Settings, prompt: str, now: float) -> Layer | None:
    if settings.recall_mode == "tools":
        return Layer(Outcome.OFF, "recall_mode is tools")
    if settings.injection_frequency == "first-turn" and state.turn > state.epoch_turn + 1 and not state.down:
        return Layer(Outcome.OFF, "injection_frequency is first-turn")
    if is_trivial(prompt):
        return Layer(Outcome.TRIVIAL, "trivial prompt")
    if state.last_recall is not None and state.turn - state.last_recall < settings.context_cadence:
        cadence = f"context_cadence is {settings.context_cadence}"
        return Layer(Outcome.CADENCE, f"{cadence}, and turn {state.last_recall} recalled")
    if now < state.retry_at:
        cause = f"{count(state.misses, 'recall')} in a row hung" if state.misses else "the server asked for a pause"
        return Layer(Outcome.BACKED_OFF, f"{cause}; the next try is in {state.retry_at - now:.0f} s")
    return None


def _missing(state: State, settings: Settings, now: float) -> bool:
    """No cards yet, and no live process is fetching them."""
    return state.slow is None and not (state.slow_loading and now - state.slow_asked <= first_wait(settings))


def _asking(state: State, now: float) -> State:
    return state._replace(slow_turn=state.turn, slow_asked=now, slow_loading=True)


def _missed(state: State, now: float) -> State:
    misses = state.misses + 1
    pause = min(5 << min(misses - PATIENCE, 4), 60) if misses >= PATIENCE else 0
    return state._replace(misses=misses, retry_at=now + pause if pause else 0)
