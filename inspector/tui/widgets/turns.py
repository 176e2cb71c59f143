"""How a turn and its lines are put into words."""

from textual.content import Content

from inspector.model import Kind, Layer, Line, Outcome, Turn
from inspector.text import tokens
from inspector.tui.look import ACCENT, BAD, BLANK, DIM, GOOD, HOP, WARN, cell, duration, lines, plain, row

_SIGNS = {
    Outcome.INJECTED: ("✓", GOOD),
    Outcome.FIRED: ("▶", HOP),
    Outcome.READY: ("▶", HOP),
    Outcome.IN_FLIGHT: ("…", HOP),
    Outcome.KNOWN: ("=", DIM),
    Outcome.ERROR: ("✗", BAD),
    Outcome.UNKNOWN: ("?", DIM),
    **dict.fromkeys(
        (Outcome.LATE, Outcome.STALE, Outcome.DROPPED, Outcome.BACKED_OFF, Outcome.OVER_BUDGET), ("!", WARN)
    ),
}
_KINDS = {Kind.CONCLUSION: ACCENT, Kind.CARD: ACCENT, Kind.DIALECTIC: HOP, Kind.CORRECTION: WARN}


def verdict(outcome: Outcome, words: str = "") -> Content:
    """A sign and words, so that colour never has to tell it alone."""
    sign, tone = _SIGNS.get(outcome, ("·", DIM))
    return plain(f"{sign} {words or outcome.replace('_', ' ')}", tone)


def explained(turn: Turn) -> Content:
    """Each layer's outcome with its reason, tokens and time."""

    def layer(name: str, part: Layer) -> Content:
        asked = f'fetched for "{part.query[:200]}"' if part.query and part.query != turn.prompt else ""
        reason = "" if part.outcome is Outcome.TRIVIAL else part.reason  # it would only repeat the outcome
        facts = (reason, f"{part.tokens} tokens" if part.tokens else "", duration(part.ms), asked)
        return row(cell(name, 9, DIM), verdict(part.outcome), plain(" · ".join(filter(None, facts))), gap="  ")

    parts = [layer("base", turn.base), layer("dialectic", turn.dialectic)]
    if call := turn.call:
        reason = " · ".join(filter(None, (f"level {call.level}", call.reason)))
        parts.append(layer("its call", Layer(call.outcome, reason, ms=call.ms)))
    notes = {"notice": turn.notice, "not saved": turn.saved}
    if turn.source != "provider":
        notes["source"] = f"a stock plugin's record ({turn.source}); what it can't tell is unknown"
    return lines([*parts, *(row(cell(name, 9, DIM), plain(text), gap="  ") for name, text in notes.items() if text)])


def told_line(line: Line, width: int, remark: str = "") -> Content:
    """Kind, tokens, source and text. A `remark` says why the line was not injected on this turn."""
    before = row(
        cell(line.kind, 10, DIM if remark else _KINDS.get(line.kind, DIM)),
        cell(str(tokens(line.text)), 4, DIM, right=True),
        cell("" if line.kind is Kind.MESSAGE else (line.id or "")[:6], 6, DIM) if width >= 60 else BLANK,
    )
    after = plain(f" {remark}", DIM) if remark else BLANK
    return before + "  " + cell(line.text, width - before.cell_length - 2 - after.cell_length) + after
