"""Text as the word index holds it, and a query as terms that FTS5 can only read as text."""

import re
import unicodedata
from functools import cache
from itertools import groupby, pairwise

MAX_TERMS = 48
STOP_WORDS = frozenset(
    """a about after again all also am an and any are as at be because been before being between both but by can could
    d did didn do does doesn doing don during each for from had has have having he her here hers herself him himself his
    how i if in into is isn it its itself just ll m me more most my myself no nor not of on once only or other our ours
    own re s same she should so some such t than that the their theirs them themselves then there these they this those
    through to too until us ve very was wasn we were what when where which while who whom whose why will with would you
    your yours yourself""".split()  # noqa: SIM905
)


@cache
def _unspaced() -> re.Pattern[str]:
    """Runs of Thai, Lao, kana, Han and Hangul, where spaces don't mark off words."""
    return re.compile(
        "([\u0e01-\u0eff\u3005\u3041-\u30fa\u30fc-\u30ff\u3400-\u9fff\uac00-\ud7a3\U00020000-\U0003ffff]+)"
    )


def indexed(text: str) -> str:
    """With each character of an unspaced script as a word of its own."""
    if text.isascii():
        return text
    return _unspaced().sub(lambda run: f" {' '.join(run[0])} ", unicodedata.normalize("NFKC", text))


def words(text: str) -> list[str]:
    """Distinct and in lower case. They hold only letters, digits, marks, `_` and spaces, so quoting is safe."""
    text = unicodedata.normalize("NFKC", text).lower()
    runs = groupby(text, lambda char: char == "_" or unicodedata.category(char)[0] in "LNM")
    return list(dict.fromkeys(part for inside, run in runs if inside for part in _parts("".join(run))))


def _parts(word: str) -> list[str]:
    if word.isascii():
        return [word]
    pieces = _unspaced().split(word)
    parts = [piece for piece in pieces[::2] if piece]
    for run in pieces[1::2]:
        # A long run is likely a sentence, whose words are best guessed as its pairs of characters.
        parts += [" ".join(run), *map(" ".join, pairwise(run) if len(run) > 3 else ())]
    return parts


def terms(query: str, ignoring: str = "") -> list[str]:
    """What to look for: not stop words, nor the words of `ignoring`, unless nothing else is left."""
    every = words(query)
    telling = [word for word in every if word not in STOP_WORDS] or every
    ignored = name_words(ignoring)
    found = [word for word in telling if word not in ignored] or telling
    # A long prompt tends to have its question at the start or at the end.
    return found if len(found) <= MAX_TERMS else found[: MAX_TERMS // 2] + found[-MAX_TERMS // 2 :]


def name_words(name: str) -> set[str]:
    return {name.lower(), *re.split("[_-]", name.lower())}


def any_of(found: list[str]) -> str:
    return " OR ".join(f'"{term}"' for term in found)
