"""One turn as one row, with the dialectic's hop from the turn that fired it to the turn that got it."""

from collections.abc import Mapping, Sequence

from textual.content import Content

from inspector.diagnose.cost import plot
from inspector.model import Kind, Outcome, Turn
from inspector.text import count, one_line
from inspector.tui.look import ACCENT, BLANK, DIM, HOP, WARN, cell, duration, plain, row, when
from inspector.tui.widgets.turns import verdict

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


def turn_row(turn: Turn, width: int, hop: str, times: bool, budget: int) -> Content:
    wide, huge = width >= 110, width >= 160
    base, dialectic = (44, 40) if huge else (30, 24) if wide else (19, 17)
    before = row(
        cell(when(turn.created_at, "%b %d %H:%M" if wide else "%H:%M"), 12 if wide else 5, DIM) if times else BLANK,
        cell(f"{turn.host} · {turn.session}", 22, DIM) if huge else BLANK,
        cell(str(turn.turn), 3, DIM, right=True),
    )
    after = row(
        _fit(_base(turn, wide), base),
        plain(plot([turn.tokens], 1, budget // 2), ACCENT) + cell(f"{turn.tokens} tok", 9, DIM, right=True)
        if wide
        else BLANK,
        cell(duration(turn.blocked_ms), 7, DIM, right=True) + " " if wide else BLANK,
        _fit(_dialectic(turn, huge), dialectic),
        plain(hop.ljust(3), HOP),
    )
    room = width - before.cell_length - after.cell_length - 3
    prompt = (
        cell(turn.prompt, room) if turn.turn or turn.prompt else cell(f"start of {turn.session}", room, f"italic {DIM}")
    )
    return before + "  " + prompt + " " + after


def _fit(content: Content, width: int) -> Content:
    return content.truncate(width, ellipsis=True, pad=True)


def _reason(text: str) -> Content:
    return plain(f": {one_line(text[:200])}", DIM) if text else BLANK


def _base(turn: Turn, wide: bool) -> Content:
    base = turn.base
    lead = plain("base ", DIM) if wide else BLANK
    if fixes := sum(line.kind is Kind.CORRECTION for line in turn.lines):
        return lead + plain(f"✎ {count(fixes, 'correction')}", f"bold {WARN}")
    if base.outcome is Outcome.INJECTED:
        told = count(sum(line.kind is not Kind.DIALECTIC for line in turn.lines), "line")
        return lead + verdict(base.outcome, told) + (BLANK if wide else plain(f" {turn.tokens} tok", DIM))
    worth_saying = wide or base.outcome is Outcome.ERROR
    return lead + verdict(base.outcome) + (_reason(base.reason) if worth_saying else BLANK)


def _dialectic(turn: Turn, huge: bool) -> Content:
    layer, call = turn.dialectic, turn.call
    lead = plain("dialectic ", DIM) if huge else BLANK
    fired = BLANK
    if call:
        failed = call.outcome in (Outcome.IN_FLIGHT, Outcome.READY, Outcome.ERROR, Outcome.EMPTY)
        fired = verdict(call.outcome) if failed else verdict(Outcome.FIRED)
    if layer.outcome is Outcome.INJECTED and layer.fired_at is not None:
        got = verdict(layer.outcome, f"from {layer.fired_at}")
        return lead + row(got, fired or plain(duration(layer.ms), DIM))
    if layer.outcome is Outcome.FIRED:
        return lead + row(fired or verdict(layer.outcome), plain(duration(call.ms if call else None), DIM))
    return lead + row(verdict(layer.outcome), fired) + (_reason(layer.reason) if huge and not call else BLANK)
