"""Fitting whole lines into a token budget, and writing them out."""

from collections.abc import Sequence
from typing import NamedTuple

from inspector.model import Kind, Line, Omission
from inspector.text import clamp, digest, tokens

MARK = "[honcho-inspector memory]"
LEFT_OUT_CHARS = 200
MOST_LEFT_OUT = 100

# In order of precedence.
_HEADINGS = {
    Kind.CORRECTION: "Corrections:",
    Kind.CARD: "Card of {0.observed}:",
    Kind.CONCLUSION: "About {0.observed}:",
    Kind.DIALECTIC: "Memory's own view:",
    Kind.MESSAGE: "Said before:",
    Kind.SUMMARY: "Session summary:",
}


class Composition(NamedTuple):
    text: str
    lines: list[Line]
    left_out: list[Line]


def cost(line: Line) -> int:
    return tokens(f"\n- {line.text}")


def compose(offered: Sequence[Line], known: dict[str, int], budget: int, header: str = "") -> Composition:
    """Corrections go first. Then each section gets an equal share, and what one leaves goes to the others in order.

    A line that has its `omission` already is only recorded.
    """
    sections, left_out = _sort(offered, known)
    head = f"{MARK}\n{header}" if header and 2 * tokens(f"{MARK}\n{header}") <= budget else MARK
    room = budget - tokens(head)
    chosen: dict[str, set[Line]] = {heading: set() for heading in sections}

    def fill(heading: str, share: int) -> None:
        nonlocal room
        for line in sections[heading]:
            price = cost(line) + (0 if chosen[heading] else tokens(f"\n{heading}"))
            if line not in chosen[heading] and price <= min(share, room):
                chosen[heading].add(line)
                share, room = share - price, room - price

    if (first := _HEADINGS[Kind.CORRECTION]) in sections:
        fill(first, room)
    fair = room // max(1, len(sections.keys() - {first}))
    for share in (fair, budget):
        for heading in sections:
            fill(heading, share)

    text, lines = [head], []
    for heading, section in sections.items():
        kept = [line for line in section if line in chosen[heading]]
        text += [heading, *(f"- {line.text}" for line in kept)] if kept else []
        lines += kept
        left_out += [line._replace(omission=Omission.OVER_BUDGET) for line in section if line not in chosen[heading]]
    return Composition("\n".join(text) if text != [MARK] else "", lines, shortened(left_out))


def shortened(left_out: Sequence[Line]) -> list[Line]:
    """For the record. Conclusions come first, so that a huge card can't crowd them out of it."""
    first = sorted(left_out, key=lambda line: line.kind is Kind.CARD)[:MOST_LEFT_OUT]
    return [line._replace(text=clamp(line.text, LEFT_OUT_CHARS)) for line in first]


def _sort(offered: Sequence[Line], known: dict[str, int]) -> tuple[dict[str, list[Line]], list[Line]]:
    sections: dict[str, list[Line]] = {}
    left_out = []
    seen = set(known)
    for line in sorted(offered, key=lambda line: list(_HEADINGS).index(line.kind)):
        if line.omission:
            left_out.append(line)
        elif (key := digest(line.text)) in seen:
            left_out.append(line._replace(omission=Omission.KNOWN))
        else:
            seen.add(key)
            sections.setdefault(_HEADINGS[line.kind].format(line), []).append(line)
    return sections, left_out
