"""The same statement in other words: near in meaning, each following from the other, with no detail changed."""

from collections.abc import Iterator, Sequence

from inspector.model import Conclusion, Progress, no_progress
from inspector.service.detect.candidates import Candidate, candidates
from inspector.service.detect.claims import clash
from inspector.service.detect.clauses import clause, is_figure
from inspector.service.detect.duplicates import wording
from inspector.service.detect.findings import Finding, age, by_scope, finding
from inspector.service.detect.judge import Judge, Verdict
from inspector.service.detect.reading import SELF, Statement

NEAR = 0.6
# The model lets vague, many-sided statements follow from each other, so these must be nearer and share words.
LONG, NEAR_IF_LONG = 6, 0.8


def similar(rows: Sequence[Conclusion], judge: Judge, progress: Progress = no_progress) -> Iterator[Finding]:
    for scope, copies in by_scope(rows).items():
        pairs = [pair for pair in candidates(scope, copies, judge, NEAR, progress) if _may_agree(pair)]
        spare: set[str] = set()
        for index in judge.both_ways([pair.plain for pair in pairs], _follows, progress):
            pair = pairs[index]
            # A text that one finding offers to drop is in no later one, so the best wording always survives.
            if spare.isdisjoint(pair.texts):
                read = dict(zip(pair.texts, pair.statements, strict=True))
                best, other = sorted(read, key=lambda text: wording(text, read[text], copies))
                spare.add(other)
                members = [min(copies[best], key=age), *copies[other]]
                yield finding("similar", members, "These say the same thing in other words.", members[0].id)


def _may_agree(pair: Candidate) -> bool:
    a, b = pair.statements
    if min(len(a.words), len(b.words)) > LONG or "and" in a.tokens + b.tokens:
        shared = len(set(a.stems) & set(b.stems) - {SELF})
        if pair.cosine < NEAR_IF_LONG or shared * 3 < min(len(a.words), len(b.words)):
            return False
    if sorted(a.stems) == sorted(b.stems):  # a duplicate, or the same words in other roles
        return False
    x, y = clause(a), clause(b)
    if x and y and x.verb == y.verb and x.denied != y.denied:
        return False
    return not (_details(a) - set(b.stems) and _details(b) - set(a.stems)) and not clash(a, b)


def _details(statement: Statement) -> set[str]:
    return {word.stem for index, word in enumerate(statement.words) if is_figure(word) or (word.name and index)}


def _follows(verdict: Verdict) -> bool:
    return verdict.entails >= 0.8
