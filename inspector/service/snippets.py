"""Search hits as short lines of text."""

import re
from collections.abc import Iterable

from inspector.model import Message
from inspector.text import WORD, clamp, one_line, tokens

SNIPPET_CHARS = 240


def matches(text: str, query: str) -> list[tuple[int, int]]:
    """Where the query's words, or other forms of them, stand in the text."""
    words = set(WORD.findall(query[:500]))
    words = {word for word in words if len(word) > 3 or not word.isascii()} or words
    stems = [
        rf"\b{re.escape(word[: max(4, len(word) - 3)])}\w*" if word.isascii() else re.escape(word) for word in words
    ]
    return [found.span() for found in re.finditer("|".join(sorted(stems)) or "(?!)", text, re.IGNORECASE)]


def snippet(content: str, query: str, chars: int = SNIPPET_CHARS) -> str:
    """The stretch of the text that holds most of the query's words, on one line."""
    text = one_line(content)
    if len(text) <= chars:
        return text
    spans = matches(text, query)[:200]
    lead = chars // 5

    def variety(start: int) -> int:
        return len({text[a:b].casefold() for a, b in spans if start <= a and b <= start + chars - lead})

    start = max((start for start, _ in spans), key=variety, default=0) - lead
    if start <= 0:
        return clamp(text, chars)
    start = text.find(" ", start, start + lead) + 1 or start
    return "…" + clamp(text[start:], chars - 1)


def hit_line(message: Message, query: str, chars: int = SNIPPET_CHARS) -> str:
    return f"[{message.peer} · {message.session}] {snippet(message.content, query, chars)}"


def within(messages: Iterable[Message], query: str, max_tokens: int | None) -> list[tuple[Message, str]]:
    """The best hits with their lines, as many as fit. A first one that is too long is cut down, not dropped."""
    kept: list[tuple[Message, str]] = []
    spent = 0
    for message in messages:
        chars = SNIPPET_CHARS
        line = hit_line(message, query)
        if max_tokens is not None:
            while not kept and tokens(line + "\n") > max_tokens and chars > 10:
                chars = chars * 3 // 4
                line = hit_line(message, query, chars)
            if (spent := spent + tokens(line + "\n")) > max_tokens:
                break
        kept.append((message, line))
    return kept
