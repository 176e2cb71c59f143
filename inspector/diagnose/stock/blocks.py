"""The text that a stock plugin injected, taken apart into lines."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from inspector.model import Kind
from inspector.provider.policy.compose import MARK

OURS = MARK
CLAUDE_OPENING = re.compile(
    r"\s*\[(?:Honcho Memory for ([^\]\n]{0,512})|[^\]\n/]{0,512}/Honcho Memory[^\]\n]{0,20})\]:? ?"
)


class Piece(NamedTuple):
    """`text` stands in the block just so. Until it is traced, a conclusion is of kind `text`."""

    kind: Kind
    text: str
    about_ai: bool = False


# What follows a heading or a label: its kind, and whether it is about the agent itself.
_HEADINGS = {
    "(?:Recent )?Session Summary": (Kind.SUMMARY, False),
    r"User Representation|\S+'s Profile": (Kind.TEXT, False),
    "User Peer Card": (Kind.CARD, False),
    r"AI Self-Representation|\S+'s Work History.*": (Kind.TEXT, True),
    "AI Identity Card": (Kind.CARD, True),
    r"AI Summary of \S+|AI Self-Reflection.*": (Kind.DIALECTIC, False),
}
_LISTS = {
    "(?:Relevant conclusions|Relevant facts|Insights):": (Kind.TEXT, False),
    r"Conclusions about the assistant \(\S+\):": (Kind.TEXT, True),
    "Profile:": (Kind.CARD, False),
}
_PROSE = {
    "Session summary:": (Kind.SUMMARY, False),
    "(?:Dialectic recall|Context):": (Kind.DIALECTIC, False),
    r"(?:Honcho stored representation of the user|Recent Honcho session messages|Linked \(\S+\)):": (Kind.TEXT, False),
    "(?=Honcho memory tools are available)": (Kind.TEXT, False),
}
_MEANINGS = [*_HEADINGS.values(), *_LISTS.values(), *_PROSE.values()]
_HEADING = re.compile("|".join(f"^## ({name})$" for name in _HEADINGS), re.MULTILINE)
_SECTION = re.compile(rf"{_HEADING.pattern}|(?:^| \| )(?:{'|'.join(f'({x})' for x in _LISTS | _PROSE)})", re.MULTILINE)
_ENTRY = re.compile(
    r"(?:\[id:\S+\] )?(?:\[\d{4}-[\d :T.-]{5,25}\]| ?\*\*Pattern\*\* \[\w*\]:| ?\*\*CONTRADICTION\*\*:|(?:   )?-) "
)
_FRAME = re.compile(
    r"#+ (?:\w+ Observations|Contradictions)$|Premises:$|\*\*(?:Type|Sources|Conflicting statements)\*\*:"
    r"|(?:- )?\.\.\. and \d+ more$"
)


def pieces(block: str, bare: Kind = Kind.TEXT) -> list[Piece]:
    """`bare` is the kind of a block that has no heading at all."""
    opening = CLAUDE_OPENING.match(block)
    text = block[opening.end() :] if opening else block
    marks = list((_SECTION if opening else _HEADING).finditer(text))
    if not marks:
        return [Piece(bare, line) for line in _entries(text)]
    found = [Piece(Kind.TEXT, line) for line in _entries(text[: marks[0].start()])]
    for mark, following in pairwise([*marks, None]):
        assert mark and mark.lastindex
        kind, about_ai = _MEANINGS[mark.lastindex - 1]
        body, answer = text[mark.end() : following.start() if following else None], ""
        if not opening and not following and kind is not Kind.SUMMARY:
            body, answer = _split_answer(body)
        if 0 < mark.lastindex - len(_HEADINGS) <= len(_LISTS):
            lines = [line for item in body.split("; ") for line in _entries(item)]
        else:
            lines = list(_entries(body) if kind is Kind.TEXT else _lines(body))
        found += [Piece(kind, line, about_ai) for line in lines]
        found += [Piece(Kind.DIALECTIC, line) for line in _lines(answer)]
    return found


def _lines(text: str) -> list[str]:
    return [stripped for line in text.split("\n") if (stripped := line.strip())]


def _entries(text: str) -> Iterator[str]:
    """The lines of a representation, without its dates and labels."""
    for line in text.split("\n"):
        if not _FRAME.match(line.strip()):
            entry = _ENTRY.match(line)
            yield from _lines(line[entry.end() if entry else 0 :])


def _split_answer(body: str) -> tuple[str, str]:
    """Hermes puts the dialectic's answer after its last section, with only a blank line between."""
    paragraphs = body.split("\n\n")
    last = 0
    for number, paragraph in enumerate(paragraphs):
        lines = paragraph.split("\n")
        if any(_FRAME.match(line) or (_ENTRY.match(line) and "-" not in line[:4]) for line in lines):
            last = number
    return "\n\n".join(paragraphs[: last + 1]), "\n\n".join(paragraphs[last + 1 :])


def has_headings(block: str) -> bool:
    return bool(_HEADING.search(block))
