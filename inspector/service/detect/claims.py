"""What a clause commits to, as slots that can hold one value at a time.

Two statements contradict each other when they fill a slot differently, so an index finds them with no pairs compared.
"""

from collections.abc import Hashable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from inspector.service.detect import lexicon
from inspector.service.detect.clauses import LIKE, Clause, clause, is_figure, senses
from inspector.service.detect.english import MONTHS, WEEKDAYS, is_past, stem, stems, words
from inspector.service.detect.reading import Statement, Word

LONGEST = 20  # words; a longer statement says too much for one slot
DENIAL = "one denies what the other says"
FIGURE = "they give different figures or dates for the same thing"
_YES, _NO = frozenset({"yes"}), frozenset({"no"})
_BOUNDS = words("every daily weekly regularly often always named most twice once occasionally fluently well last")
_CHOOSING = stems("prefer want use work run keep switch rent own live indent find") | {"be", "have"}
_MADE_OF = stems("run build write host base locate deploy power store name")
_KNOWING = words("know knows learned learnt")
_WISHING = stems("prefer want")
_MOVING = stems("move relocate switch migrate upgrade")
_LASTING = stems("born marry graduate earn get receive complete major grow move relocate settle join come")
_LABELS = stems("favorite name type color number address email timezone language title region nickname preferred")


class Claim(NamedTuple):
    slot: Hashable
    value: frozenset[str]
    why: str


def agree(a: frozenset[str], b: frozenset[str]) -> bool:
    """Two values agree if one is part of the other, as "June" is of "June 3"."""
    return a <= b or b <= a


def clash(a: Statement, b: Statement) -> bool:
    theirs = list(claims(b))
    return any(x.slot == y.slot and not agree(x.value, y.value) for x in claims(a) for y in theirs)


def claims(statement: Statement) -> Iterator[Claim]:
    main = clause(statement) if len(statement.words) <= LONGEST else None
    if not main or main.hedged:
        return
    who = senses(main.subject)
    yield from _polarity(main, who, never="never" in statement.tokens)
    if not main.denied:
        yield from _figures(main, who)
        yield from _relations(main, who)
        yield from _opposites(main, who)
        if not main.past:
            yield from _attributes(main, who)
            yield from _choices(main, who)
            yield from _preferences(main, who)


def _polarity(main: Clause, who: Hashable, never: bool) -> Iterator[Claim]:
    said = main.predicate
    if said[0].form in _KNOWING and len(said) > 1 and (said[1].form == "how" or said[1].link == "to"):
        said = said[1:]
    core = [word for word in said if word.stem not in lexicon.LIGHT or _describes(word, said)] or said[-1:]
    what = senses(core)
    if main.denied:
        for past in (False, True) if never else (main.past,):
            yield Claim((who, what, past), _NO, DENIAL)
        if main.ended and len(said) <= 2 and said[0].link != "to":
            yield Claim((who, what), _NO, DENIAL)
        return
    # "Drinks black coffee every morning" also says "drinks coffee", but "drinks coffee liqueur" doesn't.
    verbs = int(core[0] is said[0] and main.verb not in ("be", "have"))
    stops = [at for at, word in enumerate(core[1:5], 1) if word.link not in ("", "'s") or word.form in _BOUNDS]
    stops.append(len(core))
    parts = {what[:stop] for stop in stops}
    if verbs + 1 < stops[0] <= verbs + 3 and not core[stops[0] - 1].link:
        parts.add((*what[:verbs], what[stops[0] - 1]))
    for part in parts:
        yield Claim((who, part, main.past), _YES, DENIAL)
    if (
        verbs and main.verb in lexicon.KEEPING and not main.past and len(core) > 1
    ):  # "left the band" ends "plays in a band"
        yield Claim((who, what[1 : next(stop for stop in stops if stop > 1)]), _YES, DENIAL)


def _describes(word: Word, said: Sequence[Word]) -> bool:
    """As in "likes used books"."""
    return word is not said[0] and is_past(word.form)


def figures(main: Clause) -> list[int]:
    """Where the predicate measures or dates something that has one measure or date."""
    said = main.predicate
    places = [index for index, word in enumerate(said) if is_figure(word)]
    if not places or (main.past and main.verb != "be" and said[0].stem not in lexicon.ONCE | lexicon.PLACING):
        return []  # an event can happen twice
    if main.past and not main.owned and said[0].stem not in lexicon.ONCE:
        return []
    one_of_many = not main.owned and any(word.indefinite for word in said[: places[0] + 1])
    found = []
    for index in places:
        word, before = said[index], said[index - 1]
        # "Pi 4" and "room 12" name a thing; "has a call at 3" and "swims on Monday" leave room for another.
        last = index + 1 == len(said) or said[index + 1].link
        label = index and not word.link and not is_figure(before) and before.form.isalpha() and (before.name or last)
        if label and not main.owned and before.stem not in lexicon.PLACING and index > 1:
            continue
        if main.owned or not (word.form in WEEKDAYS or (one_of_many and word.link != "of")):
            found.append(index)
    return found


def _figures(main: Clause, who: tuple[str, ...]) -> Iterator[Claim]:
    places = figures(main)
    if not places or any(b - a > 1 for a, b in pairwise(places)):
        return
    forms = [main.predicate[index].form.removesuffix("th") for index in places]
    rest = {*who, *(sense for index, sense in enumerate(senses(main.predicate)) if index not in places)}
    if any(form.isdigit() and len(form) == 4 for form in forms) and len(forms) == 1 and forms[0][:2] in ("19", "20"):
        sort = "year"
    else:
        sort = (
            "day"
            if forms[0] in WEEKDAYS
            else "number"
            if MONTHS.isdisjoint(word.form for word in main.predicate)
            else "date"
        )
    yield Claim((frozenset(rest - lexicon.PLACING), sort), frozenset(forms), FIGURE)


def _phrase(said: Sequence[Word], start: int) -> Sequence[Word]:
    """The words from `start` up to the next link, or to the end of a name."""
    stop = start + 1
    while stop < len(said) and said[stop].name == said[start].name and said[stop].link in ("", "of"):
        stop += 1
    return said[start:stop]


def _one(owner: Hashable, what: str, value: Sequence[Word]) -> Claim:
    return Claim((owner, what), frozenset(word.stem for word in value), f"they name a different {what}")


def _relations(main: Clause, who: tuple[str, ...]) -> Iterator[Claim]:
    """Such as "lives in Berlin" and "works as a nurse at Mercy"."""
    said = main.predicate
    if who[-1] in lexicon.MANY or (main.past and said[0].stem not in _LASTING):
        return
    if main.verb == "be" and not main.past:
        if (job := _phrase(said, 0)[-1]).form in lexicon.OCCUPATIONS:
            yield _one(who, "job", [job])
        if (role := lexicon.ROLES.get(who[-1])) and said[0].name and not said[0].link.removeprefix("be"):
            yield _one(who[:-1], role, _phrase(said, 0))
    at = next((index for index, word in enumerate(said[:4]) if word.stem in lexicon.DEGREES), 0)
    if said[at].stem not in lexicon.RELATIONS:
        return
    for start in range(at + 1, min(at + 5, len(said))):
        what = lexicon.RELATIONS[said[at].stem].get(said[start].link)
        value = _phrase(said, start)
        if what and (said[start].link or start == at + 1):
            if what == "job":
                yield _one(who, what, value[-1:])
            elif what == "subject" or (value[0].name and not is_figure(value[0])):
                region = any(word.form in lexicon.REGIONS for word in (value[0], value[-1]))
                degree = senses(said[1 : at + 1]) if what == "school" else ()
                yield _one((*who, *degree, *["region"] * region), what, value)
            if what != "job":
                return
        elif not (said[start].name or said[start].form == "up" or said[start - 1].link == "as"):
            return


def _attributes(main: Clause, who: tuple[str, ...]) -> Iterator[Claim]:
    """Such as "Mira's favourite city is Rome" and "Mira's frontend is built with React"."""
    made = main.predicate[0].stem in _MADE_OF
    value = main.predicate[made:]
    if not (main.owned and value and (made or main.verb == "be")) or len(value) > 4 or is_figure(value[0]):
        return
    coded = value[0].name or not value[0].form.isalpha() or (value[0].form in lexicon.CHOICES and made)
    if (coded or not _LABELS.isdisjoint((*who, main.predicate[0].stem))) and all(
        word.link in ("", "of") for word in value[1:]
    ):
        region = value[0].form in lexicon.REGIONS
        slot = (who, main.predicate[0].stem if made else "", value[0].link, region)
        yield Claim(slot, frozenset(word.stem for word in value), "they give one thing two different values")


def _choices(main: Clause, who: tuple[str, ...]) -> Iterator[Claim]:
    """Such as "prefers dark mode", "is single" and "uses vim"."""
    said = main.predicate
    for word in said:
        for what, choice in lexicon.CHOICES.get(word.form, ()):
            # One can have a red scarf and a blue one, and like both.
            chosen = main.verb in _CHOOSING or (main.verb == LIKE and what in lexicon.STYLES)
            if chosen and (main.verb != "have" or said[-1].form in ("hair", "eyes") or what == "phone"):
                others = [each for each in said if each is not word and not each.form.endswith(("ly", "very"))]
                rest = frozenset(senses(others)) - _CHOOSING - {LIKE}
                yield Claim((who, rest, what), frozenset({choice}), f"they name a different {what}")


def _preferences(main: Clause, who: tuple[str, ...]) -> Iterator[Claim]:
    """Such as "prefers tea to coffee" and "prefers Go for scripts"."""
    if main.verb not in _WISHING:
        return
    rest = [word for word in main.predicate[1:] if word.form != "than"]
    for cut, word in enumerate(rest[1:], 1):
        sides = " ".join(senses(rest[:cut])), " ".join(senses(rest[cut:]))
        if word.link == "in" and word.name and word is rest[-1] and rest[0].link != "to":
            yield _one((who, sides[0]), "preference", [word])
        elif main.verb != stem("prefer"):
            continue
        elif word.link in ("to", "than"):
            yield Claim((who, frozenset(sides)), frozenset(sides[:1]), "they prefer opposite things")
        elif word.link in ("for", "as") and cut == 1:
            yield _one((who, sides[1]), "preference", rest[:1])


def _opposites(main: Clause, who: tuple[str, ...]) -> Iterator[Claim]:
    """Such as "passed the exam" and "failed the exam"; and "switched from Jira", which denies "uses Jira"."""
    head, *rest = main.predicate
    if side := lexicon.OPPOSITES.get(head.stem):
        slot = (who, frozenset(senses(rest)) - {"down"}, side)
        yield Claim(slot, _YES if head.stem == side else _NO, "they say opposite things")
    if head.stem in _MOVING and len(rest) > 1 and rest[0].link == "from" and rest[-1].link == "to":
        yield Claim((who, senses(_phrase(rest, 0)), False), _NO, DENIAL)
