"""Statements that can't both hold now: by rules, then by the judge, and those that Honcho itself has marked."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from inspector.model import Conclusion, Progress, Scope, no_progress
from inspector.service.detect.candidates import Candidate, candidates
from inspector.service.detect.claims import FIGURE, agree, claims, figures
from inspector.service.detect.clauses import clause, is_figure, senses
from inspector.service.detect.findings import Copies, Finding, Meter, age, by_scope, finding
from inspector.service.detect.judge import Judge, Verdict
from inspector.service.detect.lexicon import STATES
from inspector.service.detect.noise import passing
from inspector.service.detect.reading import Reader

SERIES = 6  # with more figures than this in one slot, they are a log of readings
NEAR = 0.55
PLAIN = 10  # content words; the model finds opposition in any two long statements
_JOINS = {"and", "who", "that", "which", "where"}


def contradictions(
    rows: Sequence[Conclusion], progress: Progress = no_progress, judge: Judge | None = None
) -> Iterator[Finding]:
    for row in rows:
        if row.level == "contradiction":
            yield finding("contradictions", [row], "Honcho marked this as a contradiction.")
    scopes = by_scope(row for row in rows if row.level != "contradiction")
    meter = Meter(progress, sum(map(len, scopes.values())))
    shown: dict[Scope, set[frozenset[str]]] = defaultdict(set)
    for scope, copies in scopes.items():
        for newest, older, why in _by_rules(scope, copies, meter):
            if older := [text for text in older if frozenset((newest, text)) not in shown[scope]]:
                shown[scope].update(frozenset((newest, text)) for text in older)
                yield _finding(copies, newest, older, why)
    if judge:
        for scope, copies in scopes.items():
            near = candidates(scope, copies, judge, NEAR, progress)
            pairs = [pair for pair in near if frozenset(pair.texts) not in shown[scope] and _may_conflict(pair)]
            for index in judge.both_ways([pair.plain for pair in pairs], _opposed, progress):
                old, new = sorted(pairs[index].texts, key=lambda text: _last_said(copies, text))
                yield _finding(copies, new, [old], "a model reads them as opposed")


def _opposed(verdict: Verdict) -> bool:
    return verdict.contradicts >= 0.9


def _last_said(copies: Copies, text: str) -> float:
    return max(map(age, copies[text]))


def _by_rules(scope: Scope, copies: Copies, meter: Meter) -> Iterator[tuple[str, list[str], str]]:
    """For each contested slot: its newest text, those that disagree with it, and why."""
    reader = Reader(scope.observed, copies)
    slots: dict[int, list[tuple[str, frozenset[str], str]]] = defaultdict(list)
    for text in meter.each(copies):
        statement = reader.read(text)
        if not passing(statement.plain):
            for slot, value, why in claims(statement):
                slots[hash(slot)].append((text, value, why))
    for filled in meter.each(slots.values(), step=0):
        if len(filled) > 1 and (values := len({value for _, value, _ in filled})) > 1:
            newest, latest, why = max(reversed(filled), key=lambda claim: _last_said(copies, claim[0]))
            if values <= SERIES or why != FIGURE:
                yield newest, [text for text, value, _ in filled if text != newest and not agree(value, latest)], why


def _finding(copies: Copies, newest: str, older: list[str], why: str) -> Finding:
    keep = max(copies[newest], key=age)
    members = [keep, *[*copies[text] for text in dict.fromkeys(older)]]
    return finding("contradictions", members, f"These can't both hold: {why}. The first is the newer.", keep.id)


def _may_conflict(pair: Candidate) -> bool:
    """A model calls "likes jazz" and "likes folk" opposed too, so it is asked only where the grammar allows it."""
    a, b = map(clause, pair.statements)
    if not a or not b or a.hedged or b.hedged or max(len(each.words) for each in pair.statements) > PLAIN:
        return False
    if any(len(each.words) > 5 and not _JOINS.isdisjoint(each.tokens) for each in pair.statements):
        return False
    said_a, said_b = (set(senses(each.words)) for each in pair.statements)
    if not (said_a.issuperset(senses(b.subject)) or said_b.issuperset(senses(a.subject))) or (a.denied and b.denied):
        return False
    if senses(a.subject) != senses(b.subject) and not (figures(a) and figures(b)):
        return False
    only_a, only_b = (
        [word for word in main.predicate if not is_figure(word) and senses([word])[0] not in other]
        for main, other in ((a, said_b), (b, said_a))
    )
    parallel = a.verb == b.verb and bool(only_a and only_b)  # "likes raw carrots", "doesn't like cooked carrots"
    if a.denied != b.denied:
        never = any("never" in each.tokens for each in pair.statements)
        return (never or a.past == b.past) and (not parallel or a.verb in ("be", "have"))
    if figures(a) and figures(b):
        shared = {word.stem for word in pair.statements[0].words if not is_figure(word)} & said_b
        return len(shared) > 1 and not parallel and (a.owned or b.owned or not only_a or not only_b)
    if a.past or b.past or "be" not in (a.verb, b.verb):
        return False
    if a.verb != b.verb:  # "is vegan" rules out a deed; "is a fan" doesn't
        return any(main.verb == "be" and not STATES.isdisjoint(word.form for word in main.predicate) for main in (a, b))
    return max(len(a.predicate), len(b.predicate)) <= 3 and a.predicate[0] in only_a and b.predicate[0] in only_b
