"""What a statement commits to, as slots that can hold one value at a time.

Two statements contradict each other when they fill a slot differently, so an index finds them with no pairs compared.
"""

from collections.abc import Hashable, Iterator, Sequence
from typing import NamedTuple

from inspector.service.detect import lexicon
from inspector.service.detect.english import MONTHS, WEEKDAYS, is_past, stem, stems, words
from inspector.service.detect.lexicon import CHOICES, ENDINGS, LIGHT, NEGATIONS, SYNONYMS
from inspector.service.detect.reading import SELF, Statement, Word

DENIAL = "one denies what the other says"
FIGURE = "they give different figures or dates for the same thing"
_DENYING = frozenset(map(stem, NEGATIONS | ENDINGS)) | lexicon.DISLIKES | lexicon.AVOIDS
_HEDGES = words("if unless or might may maybe could would sometimes but because whether only")
_BOUNDS = words("every daily weekly regularly often always named most twice once occasionally fluently well")
_CHOOSING = stems("prefer want use work run keep switch rent own live indent like")
_LIKE, _PREFER, _USE = stem("like"), stem("prefer"), stem("use")
# A verb and the link after it, and what the name that follows tells.
_SINGLE = {
    (stem(verb), link): what
    for what, phrases in {
        "home": "live in, reside in, based in, move to, relocate to, settle in",
        "employer": "work at, work for, employed at, employed by",
        "job": "work as",
        "birthplace": "born in",
        "place of origin": "originally from, come from, grow in",
        "partner": "married to, engaged to, date ",
        "manager": "report to",
        "school": "degree from, degree at, phd from, graduate from, study at",
        "subject": "major in",
        "car": "drive ",
        "name": "named , go by",
    }.items()
    for verb, _, link in (phrase.partition(" ") for phrase in phrases.split(", "))
}
_SINGLE_VERBS = {verb for verb, _ in _SINGLE}
_MADE_OF = stems("run build write host base locate deploy power store")
_LABELS = stems("favorite name type color number address email timezone zone language title region nickname preferred")


class Claim(NamedTuple):
    slot: Hashable
    value: frozenset[str]  # two values agree if one holds all the words of the other
    why: str


def agree(a: frozenset[str], b: frozenset[str]) -> bool:
    return a <= b or b <= a


def clash(a: Statement, b: Statement) -> bool:
    theirs = list(claims(b))
    return any(x.slot == y.slot and not agree(x.value, y.value) for x in claims(a) for y in theirs)


def is_number(word: Word) -> bool:
    return word.form.lstrip("-")[:1].isdigit() or word.form in MONTHS or word.form in WEEKDAYS


def claims(statement: Statement) -> Iterator[Claim]:
    said = statement.words
    if not 1 < len(said) <= 24 or not _HEDGES.isdisjoint(statement.tokens):
        return
    past = statement.pasts.start > 0 or (statement.reported and statement.pasts.stop > 2)
    kept, denied, ended = _affirmed(statement)
    core = [word for word in kept if word.stem not in LIGHT]
    names = tuple(SYNONYMS.get(word.stem, word.stem) for word in core)
    if denied:
        for then in {False, True} if "never" in statement.tokens else {past and not ended}:
            yield Claim((names, then), _NO, DENIAL)
        return
    # "Drinks coffee every morning" also says "drinks coffee".
    for stop in range(2, len(core) + 1):
        if stop == len(core) or core[stop].link not in ("", "'s", "be", "have") or core[stop].form in _BOUNDS:
            yield Claim((names[:stop], past), _YES, DENIAL)
    yield from _figures(statement, past)
    yield from _predicates(said, past)
    yield from _outcomes(said) if past else _choices(said)
    if not past:
        yield from _attributes(said)


_YES, _NO = frozenset({"yes"}), frozenset({"no"})


def _affirmed(statement: Statement) -> tuple[Sequence[Word], bool, bool]:
    """The words without those that deny, whether the statement denies them, and whether it says they have ended."""
    said = statement.words
    text = " ".join(statement.tokens)
    phrase = next((each for each in _PHRASES if each in text), "")
    if not phrase and _DENYING.isdisjoint(statement.stems):
        return said, False, False
    kept, denials, ended = [], 0, False
    skip = stems(phrase)
    if phrase:
        denials, ended = 1, phrase != "not stand"
    for index, word in enumerate(said):
        if word.stem in skip:
            kept += [word._replace(stem=_LIKE)] if word.stem == "stand" else []
        elif word.form in NEGATIONS:
            denials += 1
        elif word.form == "anymore":
            continue
        elif word.form in ENDINGS and word.link != "'s" and index == _verb_at(said):
            denials, ended = denials + 1, True
        elif word.stem in lexicon.AVOIDS:
            denials += 1
        else:
            denials += word.stem in lexicon.DISLIKES
            kept.append(word)
    if "can" in statement.tokens and phrase == "not stand":
        kept = [word for word in kept if word.form != "can"]
    return kept, denials % 2 == 1, ended


_PHRASES = ("\0 used to", "gave up", "given up", "not stand", "got rid", "gave away", "moved out", "moved away")


def _verb_at(said: Sequence[Word]) -> int:
    """Where the subject ends, as far as links and endings tell."""
    for index, word in enumerate(said[1:], 1):
        if word.link in ("be", "have") or (index == 1 and word.link != "'s" and said[0].stem == SELF):
            return index
        inflected = word.form.endswith("s") or is_past(word.form) or word.form in NEGATIONS | {"will"}
        if not word.link and not word.name and inflected and index + 1 < len(said) and said[index + 1].link != "be":
            return index
    return len(said)


def subject(said: Sequence[Word]) -> tuple[str, ...]:
    return tuple(SYNONYMS.get(word.stem, word.stem) for word in said[: _verb_at(said)])


def _figures(statement: Statement, past: bool) -> Iterator[Claim]:
    said = statement.words
    places = [index for index, word in enumerate(said) if is_number(word)]
    if not places:
        return
    verb = _verb_at(said)
    owned = verb > 1 and said[1].link == "'s"
    if past and lexicon.ONCE.isdisjoint(statement.stems) and not (owned and said[min(verb, len(said) - 1)].link):
        return  # an event can happen twice
    indefinite = "a" in statement.tokens[:4] or "an" in statement.tokens[:4]
    figures = []
    for index in places:
        word, before = said[index], said[index - 1]
        # "Pi 4" and "room 12" name a thing; "has a call at 3" and "swims on Monday" leave room for another.
        label = not word.link and index > verb + 1 and not is_number(before) and before.form.isalpha()
        label &= before.stem not in lexicon.PLACING and (
            before.name or index + 1 == len(said) or said[index + 1].link != ""
        )
        another = not owned and ((indefinite and word.link in ("at", "on", "in", "have")) or word.form in WEEKDAYS)
        if index >= verb and not label and not another:
            figures.append(index)
    if not figures or (len(figures) > 1 and not all(b - a <= 2 for a, b in zip(figures, figures[1:], strict=False))):
        return
    rest = {SYNONYMS.get(word.stem, word.stem) for index, word in enumerate(said) if index not in figures}
    sort = (
        "day" if said[figures[0]].form in WEEKDAYS else "month" if any(said[i].form in MONTHS for i in figures) else ""
    )
    value = frozenset(said[index].form.removesuffix("th") for index in figures)
    yield Claim((frozenset(rest - lexicon.PLACING), sort), value, FIGURE)


def _phrase(said: Sequence[Word], start: int) -> Sequence[Word]:
    """The words from `start` up to the next link, or to the end of a name."""
    stop = start + 1
    while stop < len(said) and said[stop].name == said[start].name and said[stop].link in ("", "of"):
        stop += 1
    return said[start:stop]


def _predicates(said: Sequence[Word], past: bool) -> Iterator[Claim]:
    """ "Lives in Berlin", "works as a nurse"."""
    verb = _verb_at(said)
    if verb >= len(said) or (verb > 1 and said[verb - 1].stem in lexicon.MANY):
        return
    who = subject(said)
    if said[verb].link == "be" and not past and (job := _phrase(said, verb)[-1]).form in lexicon.OCCUPATIONS:
        yield _one(who, "job", [job])
    for index in range(verb, min(verb + 4, len(said) - 1)):
        word = said[index]
        if word.stem not in _SINGLE_VERBS or (index > verb and word.stem not in stems("degree phd")):
            continue
        start = index + 1 + (said[index + 1].form == "up")
        if word.stem in stems("move relocate"):
            start = next((at for at in range(start, min(start + 3, len(said))) if said[at].link == "to"), start)
        if start == len(said) or not (what := _SINGLE.get((word.stem, said[start].link))):
            continue
        if past and word.stem in stems("live reside work drive date report study base"):
            continue
        value = _phrase(said, start)
        if what == "job":
            yield _one(who, what, value[-1:])
        elif what == "subject" or (value[0].name and not is_number(value[0])):
            region = value[-1].form in lexicon.REGIONS or value[0].form in lexicon.REGIONS
            yield _one((*who, region, *(each.stem for each in said[verb + 1 : index + 1])), what, value)


def _one(owner: Hashable, what: str, value: Sequence[Word]) -> Claim:
    return Claim((owner, what), frozenset(word.stem for word in value), f"they name a different {what}")


def _attributes(said: Sequence[Word]) -> Iterator[Claim]:
    """ "Mira's favourite city is Rome", "Mira's frontend is built with React"."""
    verb = _verb_at(said)
    if not 1 < verb < len(said) or said[1].link != "'s" or said[verb - 1].stem in lexicon.MANY:
        return
    start = verb + (said[verb].stem in _MADE_OF)
    if start == len(said) or (start == verb and said[verb].link not in ("be", "in", "at")):
        return
    who, value = subject(said), said[start:]
    if len(value) > 4 or is_number(value[0]) or any(word.link not in ("", "of") for word in value[1:]):
        return
    named = value[0].name or not value[0].form.isalpha()
    if named or not _LABELS.isdisjoint(who):
        slot = (who, said[verb].stem if start > verb else "", value[0].link)
        yield Claim(slot, frozenset(word.stem for word in value), "they give one thing two different values")


def _choices(said: Sequence[Word]) -> Iterator[Claim]:
    """ "Prefers dark mode", "is single", "uses vim"."""
    verb = _verb_at(said)
    if verb == len(said):
        return
    head = said[verb]
    if head.stem == _PREFER:
        rest = said[verb + 1 :]
        for cut, word in enumerate(rest):
            if cut and word.link in ("to", "over", "than"):
                sides = [
                    " ".join(w.stem for w in side if w.form not in ("over", "than"))
                    for side in (rest[:cut], rest[cut:])
                ]
                yield Claim((subject(said), frozenset(sides)), frozenset(sides[:1]), "they prefer opposite things")
    if not (head.link in ("be", "have") or head.stem in _CHOOSING) or head.stem == _LIKE:
        return
    for index in range(verb, len(said)):
        for what, choice in CHOICES.get(said[index].form, ()):
            rest = [SYNONYMS.get(word.stem, word.stem) for word in (*said[:index], *said[index + 1 :])]
            if head.link != "have" or said[-1].form in ("hair", "eyes"):
                slot = (frozenset(rest) - _CHOOSING, what)
                yield Claim(slot, frozenset({choice}), f"they name a different {what}")


def _outcomes(said: Sequence[Word]) -> Iterator[Claim]:
    """ "Passed the exam", "failed the exam"."""
    verb = _verb_at(said)
    if verb < len(said) and said[verb].stem in lexicon.OPPOSITES:
        rest = frozenset(word.stem for word in said) - {said[verb].stem}
        slot = (rest, lexicon.OPPOSITES[said[verb].stem])
        yield Claim(slot, frozenset({str(said[verb].stem == slot[1])}), "they give opposite outcomes")
