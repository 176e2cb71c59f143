"""What the model has been told: so that nothing is sent twice, and so that a fix reaches it."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from inspector.model import PURGED, Kind, Line
from inspector.provider.policy.state import Belief, State
from inspector.text import clamp_tokens, digest

_PROSE = (Kind.DIALECTIC, Kind.SUMMARY)


class Fix(NamedTuple):
    """`was` is now `now`, or is gone. With the same text in both, only its id changed, or it is back."""

    was: Line
    now: Line | None

    @property
    def corrects(self) -> bool:
        return self.now is None or self.now.text != self.was.text


def known(state: State) -> dict[str, int]:
    """The digest of each line that the host still has, with the turn that was told it."""
    return {digest(each.believed): each.turn for each in state.told if each.epoch == state.epoch and each.believed}


def tell(state: State, lines: Iterable[Line], turn: int) -> State:
    new = [Belief(line, turn, state.epoch, line.text, line.text) for line in lines if line.kind is not Kind.CORRECTION]
    keys = {_key(belief.line) for belief in new}
    kept = (old for old in state.told if old.believed != old.actual or _key(old.line) not in keys)
    return state._replace(told=(*kept, *new))


def learn(state: State, fixes: Sequence[Fix]) -> State:
    """Follow each belief through the fixes, in order. An edit that was undone leaves no correction due."""
    told: dict[tuple[str, ...], list[Belief]] = {}  # after a merge, several beliefs meet in one conclusion
    for belief in state.told:
        told.setdefault(_key(belief.line, belief.actual or belief.believed), []).append(belief)
    prose = [belief for belief in state.told if belief.line.kind in _PROSE]
    for fix in fixes:
        for belief in told.pop(_key(fix.was), None) or (_quoted(fix.was, prose) if fix.corrects else []):
            now = fix.now or fix.was
            followed = belief._replace(line=belief.line._replace(id=now.id), actual=fix.now.text if fix.now else None)
            if fix.was.text == PURGED and belief.believed:  # the journal may not be scrubbed yet
                followed = followed._replace(believed=PURGED)
            told.setdefault(_key(now), []).append(followed)
    return state._replace(told=(*(*beliefs for beliefs in told.values()),))


def corrections(state: State, budget: int) -> list[Line]:
    """One short line for each belief that no longer holds."""
    due = (belief for belief in state.told if belief.believed != belief.actual)
    return [each.line._replace(kind=Kind.CORRECTION, text=_wording(each, budget)) for each in due]


def corrected(state: State, sent: Iterable[Line], budget: int) -> State:
    texts = {line.text for line in sent if line.kind is Kind.CORRECTION}

    def update(belief: Belief) -> Belief:
        if belief.believed == belief.actual or (wording := _wording(belief, budget)) not in texts:
            return belief
        whole = (belief.actual or "") in wording
        return belief._replace(believed=belief.actual, epoch=state.epoch if whole else None)

    return state._replace(told=tuple(map(update, state.told)))


def compacted(state: State, now: float) -> State:
    """The host dropped its history. Its summary may still echo a line, so one epoch stays open to corrections."""
    told = tuple(each for each in state.told if each.epoch == state.epoch or each.believed != each.actual)
    return state._replace(
        told=told, epoch=state.epoch + 1, epoch_turn=state.turn, epoch_began=now, opening=None, last_recall=None
    )


def rewound(state: State) -> State:
    """The host dropped some turns. Only the opening is surely left, and perhaps without its corrections."""

    def doubt(belief: Belief) -> Belief:
        return belief._replace(believed=belief.line.text, epoch=belief.epoch if belief.turn == 0 else None)

    return state._replace(told=tuple(map(doubt, state.told)), last_recall=None)


def quotes(prose: Line, line: Line) -> bool:
    words = line.text.rstrip(".").casefold()
    return (" " in words or words == PURGED) and words in prose.text.casefold()


def _key(line: Line, text: str | None = None) -> tuple[str, ...]:
    if line.id:
        return line.kind, line.id
    return line.kind, line.observer or "", line.observed or "", digest(text or line.text)


def _quoted(line: Line, prose: Sequence[Belief]) -> list[Belief]:
    """A line can reach the model inside a dialectic answer or a summary."""
    turns = [each.turn for each in prose if quotes(each.line, line)]
    return [Belief(line, turn, None, line.text, line.text) for turn in turns[:1]]


def _wording(belief: Belief, budget: int) -> str:
    new = clamp_tokens(belief.actual or "", min(150, budget // 3))
    if belief.believed is None:
        return f'This holds after all: "{new}"'
    if PURGED in belief.believed and not new:
        when = f"on turn {belief.turn}" if belief.turn else "at the start"
        return f"The user has erased a fact that was recalled {when}. It is not to be used or repeated."
    old = clamp_tokens(belief.believed, min(30, budget // 5))
    return f'"{old}" is wrong. It is now: "{new}"' if new else f'"{old}" no longer holds.'
