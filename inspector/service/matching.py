"""Finding what says a thing, where no id leads to it."""

from collections.abc import Iterable

from inspector.backends.local.words import STOP_WORDS
from inspector.text import WORD, one_line


def stems(text: str) -> set[str]:
    """Of the words that carry the meaning."""
    words = WORD.findall(text.casefold())
    return {_stem(word) for word in [word for word in words if word not in STOP_WORDS] or words}


def likeness(wanted: str, text: str, ignoring: Iterable[str] = ()) -> float:
    """The share of the wanted words that the text has; 2 if it has them just as written."""
    if one_line(wanted).casefold().rstrip(".") in one_line(text).casefold():
        return 2
    asked = stems(wanted) - {_stem(word.casefold()) for word in ignoring} or stems(wanted)
    return len(asked & stems(text)) / len(asked) if asked else 0


def _stem(word: str) -> str:
    ending = next((end for end in ("ing", "ed", "es", "s", "e") if word.endswith(end) and len(word) > len(end) + 2), "")
    return word.removesuffix(ending)
