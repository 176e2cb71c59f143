"""One turn as one row, with the dialectic's hop from the turn that fired it to the turn that got it."""

from collections.abc import Mapping, Sequence

from textual.content import Content

from inspector.diagnose.cost import plot
from inspector.model import Kind, Outcome, Turn
from inspector.text import count, one_line
from inspector.tui.look import ACCENT, BLANK, DIM, HOP, WARN, cell, duration, plain, row, when
from inspector.tui.widgets.turns import verdict

# Other fates of a call show on the turn that got its answer.
_TELLING = (Outcome.IN_FLIGHT, Outcome.READY, Outcome.ERROR, Outcome.EMPTY)
_LANDED = (Outcome.INJECTED, Outcome.KNOWN, Outcome.OVER_BUDGET, Outcome.STALE, Outcome.DROPPED)


def hops(turns: Sequence[Turn]) -> Mapping[int, str]:
    """For neighbouring rows, by turn id: the three cells of the hop's lane."""
    fired = {(turn.conversation, turn.turn): n for n, turn in enumerate(turns)}
    starts, ends, passes = set[int](), set[int](), set[int]()
    for end, turn in enumerate(turns):
        start = fired.get((turn.conversation, turn.dialectic.fired_at or 0), end)
        if turn.dialectic.outcome in _LANDED and turn.dialectic.fired_at is not None and start < end:
            starts.add(start)
            ends.add(end)
            passes.update(range(start + 1, end))

    def lane(n: int) -> str:
        if n in ends:
            return "◀━┫" if n in starts or n in passes else "◀━┛"
        return ("━━┫" if n in passes else "━━┓") if n in starts else "  ┃" if n in passes else ""

    return {turn.id: lane(n) for n, turn in enumerate(turns)}


class Columns:
    """The timeline's columns at one width. The prompt takes what is left."""

    def __init__(self, width: int, times: bool) -> None:
        self._wide, self._huge = wide, huge = width >= 110, width >= 160
        base, dialectic = (32, 40) if huge else (24, 22) if wide else (18, 18)
        time = (12 if wide else 5) * times
        others = (time, 22 * huge, 4, base, 8 * wide, 8 * wide, dialectic, 3)
        prompt = max(1, width - sum(size + 1 for size in others if size))
        self._sizes = (*others[:3], prompt, *others[3:])

    def headings(self) -> Content:
        names = ("time", "host · session", "turn", "prompt", "base", "  tokens", "blocked", "dialectic", "")
        return self._fit(*(plain(name, DIM) for name in names))

    def row(self, turn: Turn, hop: str, budget: int) -> Content:
        spoken = turn.turn or turn.prompt
        return self._fit(
            plain(when(turn.created_at, "%b %d %H:%M" if self._wide else "%H:%M"), DIM),
            cell(f"{turn.host} · {turn.session}", 22, DIM),
            cell(str(turn.turn), 4, DIM, right=True),
            cell(turn.prompt, self._sizes[3]) if spoken else cell(f"start of {turn.session}", self._sizes[3], DIM),
            _base(turn, self._wide),
            cell(f"{turn.tokens:,}", 6, DIM, right=True) + " " + plain(plot([turn.tokens], 1, budget // 2), ACCENT),
            cell(duration(turn.blocked_ms) or "?", 7, DIM, right=True),
            _dialectic(turn, self._huge),
            plain(hop, HOP),
        )

    def _fit(self, *cells: Content) -> Content:
        sized = zip(cells, self._sizes, strict=True)
        return row(*(each.truncate(size, ellipsis=True, pad=True) for each, size in sized if size))


def _reason(text: str) -> Content:
    return plain(f": {one_line(text[:200])}", DIM) if text else BLANK


def _base(turn: Turn, wide: bool) -> Content:
    base = turn.base
    if fixes := sum(line.kind is Kind.CORRECTION for line in turn.lines):
        return plain(f"✎ {count(fixes, 'correction')}", f"bold {WARN}")
    if base.outcome is Outcome.INJECTED:
        told = count(sum(line.kind is not Kind.DIALECTIC for line in turn.lines), "line")
        return verdict(base.outcome, told) + (BLANK if wide else plain(f" {turn.tokens} tok", DIM))
    worth_saying = (wide and base.outcome is not Outcome.TRIVIAL) or base.outcome is Outcome.ERROR
    return verdict(base.outcome) + (_reason(base.reason) if worth_saying else BLANK)


def _dialectic(turn: Turn, huge: bool) -> Content:
    layer, call = turn.dialectic, turn.call
    fired = BLANK
    if call:
        fired = verdict(call.outcome if call.outcome in _TELLING else Outcome.FIRED)
    if layer.outcome is Outcome.INJECTED and layer.fired_at is not None:
        got = verdict(layer.outcome, f"from {layer.fired_at}")
        return row(got, fired or plain(duration(layer.ms), DIM))
    if layer.outcome is Outcome.FIRED or (call and call.outcome is layer.outcome and layer.outcome in _TELLING):
        return row(fired or verdict(layer.outcome), plain(duration(call.ms if call else None), DIM))
    worth_saying = huge and not call and layer.outcome is not Outcome.TRIVIAL
    return row(verdict(layer.outcome), fired) + (_reason(layer.reason) if worth_saying else BLANK)
