"""Statements that can't both hold now: by rules, then by the judge, and those that Honcho itself has marked."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from inspector.model import Conclusion, Progress, Scope, no_progress
from inspector.service.detect.candidates import Candidate, candidates
from inspector.service.detect.claims import FIGURE, agree, claims
from inspector.service.detect.findings import Copies, Finding, Meter, age, by_scope, finding
from inspector.service.detect.judge import Judge
from inspector.service.detect.noise import passing
from inspector.service.detect.reading import Reader

SERIES = 6  # with more figures than this in one slot, they are a log of readings
NEAR = 0.55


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
            for pair, verdicts in zip(pairs, judge.verdicts([pair.plain for pair in pairs], progress), strict=True):
                if min(verdict.contradicts for verdict in verdicts) >= 0.9:
                    old, new = sorted(pair.texts, key=lambda text: _last_said(copies, text))
                    yield _finding(copies, new, [old], "a model reads them as opposed")


def _last_said(copies: Copies, text: str) -> float:
    return max(map(age, copies[text]))


def _by_rules(scope: Scope, copies: Copies, meter: Meter) -> Iterator[tuple[str, list[str], str]]:
    """For each contested slot: its newest text, those that disagree with it, and why."""
    reader = Reader(scope.observed, copies)
    slots: dict[int, list[tuple[str, frozenset[str], str]]] = defaultdict(list)
    for text in meter.each(copies):
        if not passing(reader.plain(text)[0]):
            for slot, value, why in claims(reader.read(text)):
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
    return True
