"""The same statement in nearly the same words.

Only statements with the same content words are compared, so another number, name, date or a negation never matches,
and the work is linear. What is left to check is that the grammar gives those words the same roles.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise

from inspector.model import Conclusion, Progress, no_progress
from inspector.service.detect.english import MONTHS, american, is_past, words
from inspector.service.detect.findings import Copies, Finding, Meter, age, by_scope, finding
from inspector.service.detect.reading import SELF, Reader, Statement, Word
from inspector.text import count, digest

LEADERS = 8  # how many different statements of the same words each one is compared with
_ALIKE = [words("in at on"), words("of be"), words("at be"), words("on be"), words("in be"), words("and with")]
_ALIKE += [words("'s have"), words("while when during"), words("in during"), words("to into"), words("'s of")]
_MOVABLE = words("every last next this today yesterday tomorrow often always usually sometimes twice once $ € £ not")


def duplicates(rows: Sequence[Conclusion], progress: Progress = no_progress) -> Iterator[Finding]:
    scopes = by_scope(rows)
    meter = Meter(progress, sum(map(len, scopes.values())))
    for scope, copies in scopes.items():
        reader = Reader(scope.observed, copies)
        buckets: dict[int, list[str]] = defaultdict(list)
        for text in meter.each(copies):
            buckets[hash(_content(reader.read(text)) or text)].append(text)
        for texts in meter.each(buckets.values(), step=0):
            for group in _groups(texts, reader, copies, meter) if len(texts) > 1 else [texts]:
                if len(group) > 1 or len(copies[group[0]]) > 1:
                    members = [*sorted(copies[text], key=age) for text in group]
                    how = "the same" if len(set(map(digest, group))) == 1 else "nearly the same"
                    reason = f"{count(len(members), 'conclusion')} say the same thing in {how} words."
                    yield finding("duplicates", members, reason, members[0].id)


def wording(text: str, statement: Statement, copies: Copies) -> tuple[bool, bool, bool, bool, float]:
    """Sorts the best first: said directly, naming the peer, a whole sentence, peer first, and oldest."""
    nameless = text.lower().startswith(("user", "the user"))
    fragment = not (text[:1].isupper() and text.endswith("."))
    return statement.reported, nameless, fragment, statement.stems[:1] != [SELF], min(map(age, copies[text]))


def _content(statement: Statement) -> tuple[str, ...]:
    return tuple(sorted(map(_content_of, statement.words)))


def _groups(texts: list[str], reader: Reader, copies: Copies, meter: Meter) -> list[list[str]]:
    """Each group starts with its best wording, and every member is a duplicate of that one."""
    read = {text: reader.read(text) for text in meter.each(texts, step=0)}
    groups: list[list[str]] = []
    verbatim: dict[tuple[str, ...], list[str]] = {}
    in_order: dict[tuple[str, ...], list[list[str]]] = defaultdict(list)
    for text in meter.each(sorted(texts, key=lambda text: wording(text, read[text], copies)), step=0):
        statement = read[text]
        alike = in_order[tuple(statement.stems)]
        # Where the same words come in many orders, the order is what the statements say.
        leaders = groups if len(groups) <= LEADERS else alike[:LEADERS]
        near = (group for group in leaders if same_statement(read[group[0]], statement))
        if not (group := verbatim.get(statement.tokens) or next(near, None)):
            groups.append(group := [])
            alike.append(group)
        verbatim[statement.tokens] = group
        group.append(text)
    return groups


def same_statement(a: Statement, b: Statement) -> bool:
    if _content(a) != _content(b) or a.pasts.start >= b.pasts.stop or b.pasts.start >= a.pasts.stop:
        return False
    if _genders(a) and _genders(b) and _genders(a) != _genders(b):
        return False
    pairs = list(zip(*(sorted(each.words, key=lambda word: word.stem) for each in (a, b)), strict=True))
    dated = not MONTHS.isdisjoint(word.form for word in a.words)
    if not all(_same_word(x, y) or (dated and x.form[0].isdigit()) for x, y in pairs):
        return False
    for passive, active in (a, b), (b, a):
        if (verb := _passive(passive)) and not _passive(active):
            agent = next(word.stem for word in passive.words if word.link == "by")
            return active.stems.index(agent) < active.stems.index(verb)
    moved = _moved(a.words, b.words)
    # In "tea to coffee" and "coffee to tea" the link stays behind while the words change places.
    lost, gained = ({x.link for x, y in side if x.link != y.link} for side in (pairs, [(y, x) for x, y in pairs]))
    if moved is None or (lost & gained) - {"", "and", "or", "be", "'s"}:
        return False
    return all(_same_link(x, y, moved, dated) for x, y in pairs)


def _genders(statement: Statement) -> set[bool]:
    return {token in ("she", "her") for token in statement.tokens if token in ("she", "her", "he", "him", "his")}


def _same_word(x: Word, y: Word) -> bool:
    """Whether two words of one stem are forms of one word, unlike Jan and Jane, or "a cat" and "cats"."""
    if x.form == y.form:
        return True
    short, long = sorted((american(x.form), american(y.form)), key=len)
    if short == long:
        return True
    if x.name and y.name:
        return long == f"{short}s" and short.endswith("day")
    if long in (f"{short}s", f"{short}es", f"{short[:-1]}ies"):
        return not (x.indefinite or y.indefinite)
    return any(is_past(form) or form.endswith("ing") for form in (short, long))


def _passive(statement: Statement) -> str | None:
    """The verb of "was taught by"."""
    verb = None
    for word in statement.words:
        if word.link == "by":
            return verb
        if word.link == "be" and is_past(word.form):
            verb = word.stem
    return None


def _same_link(x: Word, y: Word, moved: bool, dated: bool) -> bool:
    links = {x.link, y.link}
    if len(links) == 1 or links in _ALIKE or (dated and (x.form[0].isdigit() or x.form in MONTHS)):
        return True
    if "" in links or "'s" in links:
        return moved or x.form != y.form or not links & {"from", "by", "with", "for", "about"}
    return (x.form != y.form or moved) and bool(links & {"be", "have"})


def _moved(a: Sequence[Word], b: Sequence[Word]) -> bool | None:
    """False for the same order, True if one phrase has moved, and None if words have changed roles."""
    if [_content_of(word) for word in a] == [_content_of(word) for word in b]:
        return False
    differing = [index for index, (x, y) in enumerate(zip(a, b, strict=True)) if x.stem != y.stem]
    start, stop = differing[0], differing[-1] + 1
    left, right = a[start:stop], b[start:stop]
    if _owners(a) - _owners(b) and _owners(b) - _owners(a):
        return None
    target = [_content_of(word) for word in right]
    source = [_content_of(word) for word in left]
    for cut in range(1, min(len(left), 60)):
        if source[cut:] + source[:cut] == target:
            heads = left[0], left[cut], right[0], right[-cut]
            if any(map(_opens_phrase, heads)) or any(word.form in _MOVABLE for word in left[-1:]):
                return True
    return None


def _content_of(word: Word) -> str:
    return word.stem.removesuffix("th") if word.stem[0].isdigit() else word.stem


def _owners(statement: Sequence[Word]) -> set[str]:
    return {owner.stem for owner, owned in pairwise(statement) if owned.link == "'s"}


def _opens_phrase(word: Word) -> bool:
    adverb = word.form in _MOVABLE or (word.form.endswith("ly") and not word.name and word.form != "only")
    return adverb or word.form in MONTHS or (word.link not in ("", "'s", "have") and word.stem != SELF)
