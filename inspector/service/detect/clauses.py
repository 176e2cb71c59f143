"""The main clause of a statement: its subject and verb, its tense, and whether it affirms or denies."""

from collections.abc import Sequence
from typing import NamedTuple

from inspector.service.detect import lexicon
from inspector.service.detect.english import BE, HAVE, MONTHS, WEEKDAYS, is_past, stem, words
from inspector.service.detect.lexicon import ENDINGS, NEGATIONS, SYNONYMS
from inspector.service.detect.reading import SELF, Statement, Word

LIKE = stem("like")
_HEDGES = words("if unless or might maybe could would sometimes but because whether")
_COUNTS = WEEKDAYS | {"once", "twice"}
_MODALS = NEGATIONS | {"will", "can", "must"}
_DENYING = frozenset(map(stem, NEGATIONS)) | lexicon.AVOIDS | lexicon.DISLIKES


class Clause(NamedTuple):
    subject: tuple[Word, ...]
    predicate: tuple[Word, ...]  # without the words that deny it; never empty
    verb: str  # "be", "have", or the stem of the main verb
    past: bool
    denied: bool
    ended: bool  # it once held
    hedged: bool

    @property
    def owned(self) -> bool:
        """Whether the subject is one particular thing of someone's, as in "Mira's rent"."""
        return len(self.subject) > 1 and self.subject[1].link == "'s" and self.subject[-1].stem not in lexicon.MANY


def senses(said: Sequence[Word]) -> tuple[str, ...]:
    """Stems, with close synonyms made one."""
    return tuple([SYNONYMS.get(word.stem, word.stem) for word in said])


def is_figure(word: Word) -> bool:
    return word.form[0] in "-0123456789" or word.form in _COUNTS or (word.name and word.form in MONTHS)


def clause(statement: Statement) -> Clause | None:
    said = statement.words
    at = _verb_at(said)
    if at is None:
        return None
    first, predicate = said[at], said[at:]
    opening = " ".join(word.form for word in predicate[:2])
    ended, denials = True, 1
    if opening in lexicon.ENDING_PHRASES:
        predicate = predicate[2:]
    elif _ends(predicate):
        predicate = predicate[1:]
    else:
        ended, denials = opening == "no longer", 0
    if not _DENYING.isdisjoint([word.stem for word in predicate]):
        denials += sum(word.stem in _DENYING and not word.name for word in predicate)
        predicate = tuple(word for word in predicate if word.form not in NEGATIONS and word.stem not in lexicon.AVOIDS)
        if [word.form for word in predicate[:2]] == ["can", "stand"]:
            predicate = (Word(LIKE, "like", False), *predicate[2:])
        predicate = tuple(word for word in predicate if word.form not in ("longer", "anymore"))
    if not predicate:
        return None
    head = predicate[0]
    participle = is_past(head.form) and not head.name
    if first.auxiliary in BE and not head.form.endswith("ing"):
        verb = "be"
    else:
        verb = "have" if first.auxiliary in HAVE and not participle else SYNONYMS.get(head.stem, head.stem)
    past = first.auxiliary in ("was", "were", "had", "did") or (participle and first.auxiliary not in BE)
    hedged = not _HEDGES.isdisjoint(statement.tokens) or (first.form == "may" and not first.name)
    return Clause(said[:at], predicate, verb, past and not ended, denials % 2 == 1, ended, hedged)


def _ends(predicate: Sequence[Word]) -> bool:
    """Such as "quit smoking" and "used to smoke", but not "is left-handed" or "is used to noise"."""
    first = predicate[0]
    if first.form == "used":
        return not first.auxiliary and len(predicate) > 1 and predicate[1].link in ("to", "be", "have")
    return first.form in ENDINGS and (first.auxiliary not in BE or first.form.startswith("former"))


def _verb_at(said: Sequence[Word]) -> int | None:
    """Where the subject ends, as far as auxiliaries and endings tell."""
    for index, word in enumerate(said[1:], 1):
        if word.auxiliary or (index == 1 and word.link != "'s" and said[0].stem == SELF):
            return index
        inflected = word.form.endswith("s") or is_past(word.form) or word.form in _MODALS
        if inflected and not word.link and not word.name and not any(w.auxiliary for w in said[index + 1 : index + 3]):
            return index
    return None
