"""A statement reduced to its content words, each with the little grammar that the detectors compare."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

from inspector.service.detect import english
from inspector.service.detect.english import ARTICLES, BE, DO, FILLERS, HAVE, PRONOUNS, STRONG_LINKS, WEAK_LINKS
from inspector.text import one_line

SELF = "@"  # the observed peer, however a statement calls them
_TOKEN = re.compile(
    r"(?<![\w.])-?\d+(?:[.,:/-]\d+)*(?:st|nd|rd|th)?|'s\b|(?<=s)'|\b[A-Z]{1,2}-(?!\w)"
    r"|\w+(?:[-./@]\w+)*[+#]*|[^\w\s.,;:!?'\"“”()\[\]`*—–-]"
)
_USER = re.compile(r"(?:\bthe |^)user(?![\w@-])", re.IGNORECASE)
_CONTRACTED = re.compile(r"\b(?:can't|cannot|won't)|n't\b|\b(?:s?he|it|they)'(?:s|re)\b", re.IGNORECASE)
_EXPANDED = {"can't": "can not", "cannot": "can not", "won't": "will not", "n't": " not"}
_REPORT = re.compile(
    r"(?:according to \0, |it (?:is|was) (?:noted|mentioned|stated) that |\0 (?:has |also |explicitly |previously )*"
    r"(?:(?:said|says|(?:mention|stat|not|shar|explain|indicat|report|confirm|reveal|add|express|remark|disclos"
    r"|clarifi|specifi|comment|reiterat"
    r"|admitt|acknowledg|declar|affirm|observ|recall|emphasi[sz])(?:ed|e?s))(?: to (?:the )?\w+)?"
    r"|(?:told|tells|informed) (?:the )?\w+),? (?:that |(?=(?:s?he|they|her|his|their|\0)\b|\0)))"
    r"|\0 (?:mention|report)(?:ed|s) (?=\w+ing\b)",
    re.IGNORECASE,
)
_LINKS = WEAK_LINKS | STRONG_LINKS
_LABELS = {"a", "it", "who", "am"}
_GRAMMAR = BE | HAVE | DO | ARTICLES | PRONOUNS | FILLERS | _LINKS | {"'s", "'"}


class Word(NamedTuple):
    stem: str
    form: str  # as written, in lower case
    name: bool  # capitalised
    link: str = ""  # the preposition, conjunction, `be`, `have` or `'s` that leads to it
    auxiliary: str = ""  # the form of be, have or do before it
    indefinite: bool = False  # after "a" or "an"


class Statement(NamedTuple):
    words: tuple[Word, ...]
    pasts: range  # how many of its verbs may be in the past; a perfect or a reported one can count either way
    reported: bool
    tokens: tuple[str, ...]  # every word as written, in lower case
    plain: str  # as `Reader.plain` gives it

    @property
    def stems(self) -> list[str]:
        return [word.stem for word in self.words]


@lru_cache(maxsize=1 << 16)
def _spell(token: str) -> tuple[str, str, bool, bool]:
    """A word's stem and form, whether it is capitalised, and whether it looks like a past tense."""
    form = token.casefold()
    if form[-1].isdigit() or form[0].isdigit():
        form = re.sub(r",(?=\d{3}\b)|[.:]00$", "", re.sub(r"(?<=\d)(?:st|nd|rd)$", "th", form))
    elif re.fullmatch(r"[a-z]{1,2}(?:\.[a-z])+", form):
        form = form.replace(".", "")
    form = english.NUMBERS.get(form) or english.SPELLINGS.get(form, form)
    name = token.lower() != token
    return english.stem(form), form, name, english.is_past(form) and not name and form != "named"


class Reader:
    """Reads the statements of one scope."""

    def __init__(self, observed: str, texts: Collection[str]) -> None:
        names = "|".join(map(re.escape, _names(observed, texts)))
        self._self = re.compile(rf"(?<!\w)(?:{names})(?![\w@-])", re.IGNORECASE)
        self._texts = texts
        self._vocabulary: set[str] | None = None

    def plain(self, text: str) -> tuple[str, bool]:
        """The text with NUL for the peer and without "Mira said that", and whether it had such a frame."""
        if not text.isascii():
            text = unicodedata.normalize("NFKC", text).replace("’", "'").replace("‘", "'")
        text = one_line(text).replace(" & ", " and ")
        if first := self._self.search(text):  # only in its first spelling, for a peer called Will
            text = self._self.sub(lambda found: "\0" if found[0] == first[0] else found[0], text)
        if not first or _USER.match(text):
            text = _USER.sub("\0", text, count=1)
        if "'" in text or "annot" in text:
            text = _CONTRACTED.sub(lambda found: _EXPANDED.get(found[0].lower(), "they are"), text)
        if not (frame := _REPORT.match(text)):
            return text, False
        rest = re.sub(r"^(?:her|his|their)\b", "\0's", re.sub(r"^(?:s?he|they)\b", "\0", text[frame.end() :]))
        return (rest if frame[0].split()[-1].lower() == "that" or "\0" in rest else f"\0 {rest}"), True

    def read(self, text: str) -> Statement:
        text, reported = self.plain(text)
        tokens = _TOKEN.findall(text)
        if "-" in text:
            tokens = [*self._unhyphenated(token) for token in tokens]
        words: list[Word] = []
        lower = tuple(map(str.lower, tokens))
        link = auxiliary = ""
        sure = unsure = 0
        named = indefinite = False
        for index, token in enumerate(lower):
            if token in _GRAMMAR and not (token in _LABELS and index and _is_label(tokens[index], tokens[index - 1])):
                if token in _LINKS:
                    link = "to" if token == "over" and "prefer" in text else token
                    if link in STRONG_LINKS:
                        words.append(Word(token, token, False, "", auxiliary))
                        auxiliary = ""
                elif token in BE or token in HAVE or token in DO:
                    sure += token in ("was", "were", "had", "did")
                    link = "be" if token in BE else "have" if token in HAVE else link
                    auxiliary = token if token not in ("be", "been", "being") or not auxiliary else auxiliary
                elif token[0] == "'":
                    link = "'s"
                indefinite = token in ("a", "an")
            elif token == "\0":
                if not named:
                    words.append(Word(SELF, SELF, False, link, auxiliary))
                    named, link, auxiliary = True, "", ""
            else:
                stem, form, name, past = _spell(tokens[index])
                if past:
                    sure += not auxiliary
                    unsure += auxiliary in ("has", "have", "be")
                words.append(Word(stem, form, name, link, auxiliary, indefinite))
                if token not in ("not", "never"):
                    link, auxiliary, indefinite = "", "", False
        return Statement(tuple(words), range(max(0, sure - reported), sure + unsure + 1), reported, lower, text)

    def _unhyphenated(self, token: str) -> list[str]:
        """One word where the scope also spells it as one ("stand-up", "standup"), else its parts."""
        if "-" not in token[:-1] or not token.replace("-", "").isalpha():
            return token.split("-", 1) if re.fullmatch(r"\d+-[a-z]+", token) else [token]
        if self._vocabulary is None:
            self._vocabulary = {*re.findall(r"[a-z]{4,}", text.lower()) for text in self._texts}
        joined = token.replace("-", "")
        return [joined] if joined.lower() in self._vocabulary else token.split("-")


def _is_label(token: str, before: str) -> bool:
    """Whether what looks like grammar is a name: "vitamin A", "works in IT", "9 am"."""
    return token in ("A", "IT", "WHO") or (token.lower() == "am" and before[0].isdigit())


def _names(observed: str, texts: Collection[str]) -> list[str]:
    """The peer's id, and the name that most statements start with, since an id can be a mere number."""
    starts = Counter(found[0] for text in islice(texts, 1000) if (found := re.match(r"[^\W\d]\w+", text)))
    names = [observed, re.sub(r"[-_]", " ", observed)]
    if not any(start.casefold() == observed.casefold() for start in starts):
        proper = [name for name in starts if name.istitle() and name.lower() not in _GRAMMAR | {"user"}]
        names += [name for name in proper if starts[name] * 2 > sum(starts[other] for other in proper)]
    return [name for name in names if name and name.lower() not in _GRAMMAR | {"user"}] or ["\0"]
