"""The pairs of one scope that are worth the slow model's time."""

import re
from typing import NamedTuple

from inspector.model import Progress, Scope
from inspector.service.detect.findings import Copies, Meter
from inspector.service.detect.judge import Judge
from inspector.service.detect.noise import passing
from inspector.service.detect.reading import Reader, Statement

LONGEST = 500  # the models read no further, and would miss a difference past that
STAND_IN = "Alex"  # for the peer, so that "Mira", "the user" and "1001" are one person to the models


class Candidate(NamedTuple):
    cosine: float
    texts: tuple[str, str]
    plain: tuple[str, str]  # as the models read them
    statements: tuple[Statement, Statement]


def candidates(scope: Scope, copies: Copies, judge: Judge, least: float, progress: Progress) -> list[Candidate]:
    """Nearest first. Noise is left to its own review."""
    reader = Reader(scope.observed, copies)
    known: dict[str, str] = {}
    for text in Meter(progress, len(copies)).each(copies):
        plain = reader.plain(text)[0]
        if len(text) <= LONGEST and not passing(plain):
            known.setdefault(plain.replace("\0", "Robin" if re.search(STAND_IN, plain) else STAND_IN), text)
    plains, texts = list(known), list(known.values())
    near = judge.neighbours(plains, least, progress)
    wanted = {*pair for _, *pair in near}
    read = {index: reader.read(texts[index]) for index in Meter(progress, len(wanted)).each(wanted)}
    return [
        Candidate(cosine, (texts[i], texts[j]), (plains[i], plains[j]), (read[i], read[j])) for cosine, i, j in near
    ]
