"""One turn's decision: from what was fetched, to what the model is told and why."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from inspector.config.settings import Settings
from inspector.model import PURGED, Kind, Layer, Line, Omission, Outcome
from inspector.provider.policy import beliefs, dialectic
from inspector.provider.policy.compose import Composition, compose, cost
from inspector.provider.policy.prompts import header
from inspector.provider.policy.state import WARM_UP, Answer, State
from inspector.text import clamp, clamp_tokens, count, digest, inert

SHARES = 6  # one for each section, with room for its heading
HEADINGS = 30  # tokens
_BASE = (Kind.CARD, Kind.CONCLUSION, Kind.MESSAGE, Kind.SUMMARY)
_LEFT_OUT = {
    Omission.KNOWN: "already in context",
    Omission.OVER_BUDGET: "over budget",
    Omission.RETURNED: "removed before and derived again",
    Omission.CHANGED: "changed meanwhile",
}


class Decision(NamedTuple):
    state: State
    told: Composition
    base: Layer
    dialectic: Layer | None  # None if there is nothing to say of an earlier call


def without(lines: Sequence[Line], fixes: Sequence[beliefs.Fix]) -> tuple[Line, ...]:
    """Fetched lines, with each that a fix has overtaken marked as changed."""
    gone = {fix.was.id for fix in fixes if fix.was.id and (not fix.now or fix.now.id != fix.was.id)}

    def overtaken(line: Line) -> bool:
        if line.kind is Kind.SUMMARY:
            return any(fix.corrects and beliefs.quotes(line, fix.was) for fix in fixes)
        return line.kind is Kind.CONCLUSION and line.id in gone

    return tuple(line._replace(omission=Omission.CHANGED) if overtaken(line) else line for line in lines)


def standing(state: State) -> tuple[Line, ...]:
    """The conclusions that were fetched for the opening."""
    return tuple(line for line in state.slow or () if line.kind is Kind.CONCLUSION)


def unsent(state: State, settings: Settings) -> tuple[Line, ...]:
    """The card and summary lines that the model does not have."""
    known = beliefs.known(state)
    slow = (line for line in _fitted(state.slow or (), settings) if line.kind is not Kind.CONCLUSION)
    return tuple(line for line in slow if line.omission or digest(line.text) not in known)


def learn(state: State, fixes: Sequence[beliefs.Fix], user: str) -> State:
    """Memory has changed."""
    state = beliefs.learn(state, fixes)
    late = state.late and state.late._replace(lines=without(state.late.lines, fixes))
    state = state._replace(late=late)
    if any(fix.corrects and fix.was.observed == user for fix in fixes):
        state = dialectic.outdate(state)._replace(slow_turn=None)
    return state


def open_conversation(state: State, settings: Settings, offered: Sequence[Line], problem: Layer | None) -> Decision:
    """Turn 0: the header, the cards and the standing lines."""
    told = compose(_fitted(offered, settings), {}, settings.context_tokens, header(settings))
    state = beliefs.tell(state, told.lines, 0)._replace(opening=told.text)
    return Decision(state, told, _base(problem or Layer(Outcome.INJECTED), told), None)


def decide(state: State, settings: Settings, offered: Sequence[Line], base: Layer) -> Decision:
    """`base` is how the recall went; `injected` stands for any recall that came in time."""
    budget = settings.context_tokens
    state, answer, fate = dialectic.take(state, settings)
    due = beliefs.corrections(state, budget)
    # A correction carries the new text, so the same turn's recall need not repeat it.
    known = beliefs.known(beliefs.corrected(state, due, budget))
    reasoned = _reasoned(answer, settings, {*known, *(digest(line.text) for line in offered)}) if answer else []
    told = compose(_fitted([*due, *offered, *reasoned], settings), known, budget)
    state = beliefs.tell(beliefs.corrected(state, told.lines, budget), told.lines, state.turn)
    return Decision(state, told, _base(base, told), _delivered(answer, told) if answer else fate)


def _fitted(lines: Sequence[Line], settings: Settings) -> list[Line]:
    """Prose has no natural lines, so it is cut to what it is sure to get, lest it never fit.

    A summary is always cut alike, so that it is known again. An answer may take what the others leave.
    """
    share = settings.context_tokens // SHARES
    others = sum(cost(line) for line in lines if line.kind is not Kind.DIALECTIC and not line.omission)
    most = {Kind.SUMMARY: share, Kind.DIALECTIC: max(share, settings.context_tokens - others - HEADINGS)}
    cut = (
        line._replace(text=clamp_tokens(line.text, most[line.kind])) if line.kind in most else line for line in lines
    )
    return [line for line in cut if line.omission or line.text.rstrip(".") not in ("", PURGED)]


def _reasoned(answer: Answer, settings: Settings, known: set[str]) -> list[Line]:
    """The answer, less the items of any list in it that the model has anyway."""
    rows = answer.text.splitlines()
    news = [row for row in rows if not (row.startswith("- ") and digest(row[2:]) in known)]
    if news != rows and all(row.endswith(":") or not row for row in news):
        return []
    return [Line(Kind.DIALECTIC, None, clamp(inert(" ".join(news)), settings.dialectic_max_chars))]


def _delivered(answer: Answer, told: Composition) -> Layer:
    whose = "the warm-up's answer" if answer.turn == WARM_UP else f"the answer for turn {answer.turn}"
    layer = Layer(Outcome.KNOWN, f"{whose} holds nothing new", ms=answer.ms, fired_at=answer.turn)
    if spent := sum(cost(line) for line in told.lines if line.kind is Kind.DIALECTIC):
        return replace(layer, outcome=Outcome.INJECTED, reason=whose, tokens=spent)
    if any(line.kind is Kind.DIALECTIC and line.omission is Omission.OVER_BUDGET for line in told.left_out):
        return replace(layer, outcome=Outcome.OVER_BUDGET, reason=f"{whose} did not fit")
    return layer


def _base(base: Layer, told: Composition) -> Layer:
    lines = [line for line in told.lines if line.kind in _BASE]
    base = replace(base, tokens=sum(map(cost, lines)))
    if base.outcome is not Outcome.INJECTED:
        return base
    omitted = Counter(line.omission for line in told.left_out if line.kind in _BASE)
    parts = [count(len(lines), "line")] if lines else []
    parts += [f"{omitted[why]} {words}" for why, words in _LEFT_OUT.items() if omitted[why]]
    if not lines:
        outcomes = {Omission.OVER_BUDGET: Outcome.OVER_BUDGET, Omission.KNOWN: Outcome.KNOWN}
        base.outcome = next((outcome for why, outcome in outcomes.items() if omitted[why]), Outcome.EMPTY)
    return replace(base, reason=", ".join(parts) or "memory holds nothing near enough")
