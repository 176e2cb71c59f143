"""The dialectic layer: when to ask, what to ask, and what becomes of the answer."""

from collections.abc import Sequence
from typing import NamedTuple

from inspector.config.settings import Settings
from inspector.model import LEVELS, MAX_QUESTION_CHARS, Json, Layer, Level, Outcome
from inspector.provider.policy.prompts import is_trivial
from inspector.provider.policy.state import WARM_UP, Answer, Flight, State
from inspector.text import clamp

MAX_WIDENING = 8


class Ask(NamedTuple):
    """A call to make: one pass for each level."""

    turn: int
    prompt: str
    levels: tuple[Level, ...]


def effective_cadence(state: State, settings: Settings) -> int:
    return min(settings.dialectic_cadence + state.empty_streak, MAX_WIDENING * settings.dialectic_cadence)


def liveness(state: State, settings: Settings, now: float) -> Json:
    return {
        "turn_count": state.turn,
        "last_dialectic_turn": state.last_answered,
        "pending_turn": state.pending.turn if state.pending else None,
        "empty_streak": state.empty_streak,
        "effective_cadence": effective_cadence(state, settings),
        "in_flight": bool(state.flight) and not _dead(state, settings, now),
        "in_flight_age": round(now - state.flight.began, 1) if state.flight else None,
        "level": settings.dialectic_reasoning_level,
        "cap": settings.reasoning_level_cap,
        "heuristic": settings.reasoning_heuristic,
    }


def warm_up(state: State, settings: Settings, now: float) -> tuple[State, Ask | None]:
    """Once per conversation."""
    if _off(settings) or state.turn or state.last_asked is not None:
        return state, None
    return _fire(state, settings, "", now)


def take(state: State, settings: Settings) -> tuple[State, Answer | None, Layer | None]:
    """The pending answer if it is still good; else what became of the last call, if that is news."""
    if answer := state.pending:
        state, age = state._replace(pending=None), state.turn - answer.turn
        if answer.turn == WARM_UP or age <= 2 * settings.dialectic_cadence:
            return state, answer, None
        reason = f"the answer for turn {answer.turn} is {age} turns old, over twice the cadence"
        return state, None, Layer(Outcome.STALE, reason, ms=answer.ms, fired_at=answer.turn)
    if state.mishap:
        outcome, reason, turn = state.mishap
        return state._replace(mishap=None), None, Layer(Outcome(outcome), reason, fired_at=turn)
    return state, None, None


def fire(state: State, settings: Settings, prompt: str, now: float) -> tuple[State, Ask | None, Layer]:
    """Whether this turn starts a call, and why."""
    if gate := _gate(state, settings, prompt, now):
        return state, None, gate
    dead = f"; the call of turn {state.flight.turn} counts as dead" if state.flight else ""
    state, ask = _fire(state, settings, prompt, now)
    return state, ask, Layer(Outcome.FIRED, f"asked at level {'/'.join(ask.levels)}{dead}", fired_at=state.turn)


def landed(state: State, turn: int, text: str, ms: int, error: str = "") -> tuple[State, Outcome, str]:
    """A call has ended. Returns its fate."""
    if not state.flight or state.flight.turn != turn:
        return state, Outcome.STALE, "it ended after it had been given up for dead"
    outdated, state = state.flight.outdated, state._replace(flight=None)
    if error:
        outcome, reason = Outcome.ERROR, error
    elif not text:
        state = state._replace(empty_streak=state.empty_streak + 1)
        outcome, reason = Outcome.EMPTY, "the answer was empty"
    elif outdated:
        outcome, reason = Outcome.DROPPED, "memory was corrected while it was being worked out"
    else:
        # The warm-up stands in for turn 1's call.
        state = state._replace(pending=Answer(turn, text, ms), last_answered=max(turn, 1), empty_streak=0, mishap=None)
        return state, Outcome.READY, "it goes to the next turn"
    return state._replace(mishap=(outcome, reason, turn)), outcome, reason


def outdate(state: State) -> State:
    """Memory was corrected: no answer worked out before that may reach the model."""
    if state.pending:
        mishap = (Outcome.DROPPED, "memory was corrected after it was worked out", state.pending.turn)
        state = state._replace(pending=None, mishap=mishap, last_answered=None)
    return state._replace(flight=state.flight and state.flight._replace(outdated=True))


def question(settings: Settings, user: str, prompt: str, earlier: Sequence[str]) -> str:
    """One pass's question. `earlier` are the answers so far; with none worth having, it is the base question."""
    limit = min(settings.dialectic_max_input_chars, MAX_QUESTION_CHARS)
    if prompt:
        lead = f"In a few sentences, what do you know about {user} that helps to answer their message?\n"
        asked = lead + clamp(prompt, limit - len(lead)) if limit > 2 * len(lead) else clamp(prompt, limit)
    else:
        asked = clamp(f"In a few sentences, who is {user}, what are they working on, and what do they prefer?", limit)
    if not (drafts := [answer for answer in earlier if answer]):
        return asked
    review = "\nCheck these drafts against the evidence, fill their gaps, and give one better answer:\n"
    review = clamp(review + "\n".join(drafts), limit // 2)
    return clamp(asked, limit - len(review)) + review


def _off(settings: Settings) -> str:
    if settings.recall_mode == "tools":
        return "recall_mode is tools"
    return "" if settings.dialectic_cadence else "dialectic_cadence is 0"


def _dead(state: State, settings: Settings, now: float) -> bool:
    return state.flight is not None and now - state.flight.began > 2 * settings.timeout


def _gate(state: State, settings: Settings, prompt: str, now: float) -> Layer | None:
    if reason := _off(settings):
        return Layer(Outcome.OFF, reason)
    if state.flight and not _dead(state, settings, now):
        whose = "the warm-up" if state.flight.turn == WARM_UP else f"the call of turn {state.flight.turn}"
        reason = f"{whose} has run for {now - state.flight.began:.1f} s"
        return Layer(Outcome.IN_FLIGHT, reason, fired_at=state.flight.turn)
    if is_trivial(prompt):
        return Layer(Outcome.TRIVIAL, "trivial prompt")
    if now < state.retry_at:
        return Layer(Outcome.BACKED_OFF, "the server is not answering")
    cadence = effective_cadence(state, settings)
    # One empty answer may be retried at once. A streak is measured from its last try, or it would never bite.
    last = state.last_asked if state.empty_streak > 1 else state.last_answered
    if state.last_asked == state.turn or (last is not None and state.turn - last < cadence):
        if state.empty_streak > 1:
            return Layer(Outcome.BACKED_OFF, f"{state.empty_streak} empty answers widened the cadence to {cadence}")
        return Layer(Outcome.CADENCE, f"cadence {cadence}, last asked on turn {last}")
    return None


def _fire(state: State, settings: Settings, prompt: str, now: float) -> tuple[State, Ask]:
    level = LEVELS.index(settings.dialectic_reasoning_level)
    if settings.reasoning_heuristic:
        raised = level + (len(prompt) >= 120) + (len(prompt) >= 400)
        level = max(level, min(raised, LEVELS.index(settings.reasoning_level_cap)))
    named = settings.dialectic_depth_levels
    levels = tuple(named[n] if n < len(named) else LEVELS[level] for n in range(settings.dialectic_depth))
    state = state._replace(flight=Flight(state.turn, now), last_asked=state.turn)
    return state, Ask(state.turn, prompt, levels)
