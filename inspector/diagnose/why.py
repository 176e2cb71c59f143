"""Why was this turn not told that? One cause, with its evidence and its fix."""

from collections.abc import Callable, Iterable
from enum import StrEnum
from functools import cached_property
from typing import NamedTuple

from inspector.diagnose.blame import earlier
from inspector.errors import Denied, InspectorError, Invalid, NotFound
from inspector.journal.turns import REPLAY, TurnFilter
from inspector.model import Conclusion, Kind, Omission, Outcome, Scope, Turn, Where, seconds
from inspector.service import Service
from inspector.service.matching import likeness, stems
from inspector.service.parallel import side_by_side
from inspector.text import clamp, one_line

OTHER_WORKSPACES = 20
CANDIDATES = 2000
RECENT_TURNS = 2000


class Cause(StrEnum):
    TOLD = "told"
    NEVER_SAID = "never_said"
    NOT_SAVED = "not_saved"
    NOT_DERIVED = "not_derived"
    OTHER_SCOPE = "other_scope"
    OTHER_WORKSPACE = "other_workspace"
    RANKED_LOW = "ranked_low"
    OVER_BUDGET = "over_budget"
    IN_CONTEXT = "already_in_context"
    SKIPPED = "skipped"
    LATE = "late"
    FAILED = "failed"
    REMOVED = "removed"
    UNKNOWN = "unknown"


FIXES = {
    Cause.TOLD: "Memory did its part. If the agent ignored the line, reword it or put it on the card.",
    Cause.NEVER_SAID: "Tell the agent, or add it with `conclusions add`.",
    Cause.NOT_SAVED: "`doctor` checks saving and the outbox; `conclusions add` stores it now.",
    Cause.NOT_DERIVED: "Add it with `conclusions add`. On Honcho, `doctor` checks the deriver.",
    Cause.OTHER_SCOPE: "Move it with `conclusions move`, or change observation_mode or user_peer_aliases.",
    Cause.OTHER_WORKSPACE: "Point the agent at that workspace (`config` shows why it is not), or add it here.",
    Cause.RANKED_LOW: "Raise recall_limit or recall_distance, reword it, or put it on the card.",
    Cause.OVER_BUDGET: "Raise context_tokens, or shorten the card or this line.",
    Cause.IN_CONTEXT: "Nothing to fix: the model still had it, and no line is sent twice.",
    Cause.SKIPPED: "Change the setting that is named, or ask again in a full sentence.",
    Cause.LATE: "Raise recall_wait, or find out with `doctor` why the server is slow.",
    Cause.FAILED: "Run `doctor`.",
    Cause.REMOVED: "If it is true after all, `undo` that change or add it again.",
    Cause.UNKNOWN: "`preview` shows what that prompt is told now; `install` records every decision from now on.",
}
_OMISSIONS = {
    Omission.KNOWN: (Cause.IN_CONTEXT, "was left out because the model had it"),
    Omission.OVER_BUDGET: (Cause.OVER_BUDGET, "was recalled, but did not fit the budget"),
    Omission.RANKED_LOW: (Cause.RANKED_LOW, "ranked just below the conclusions that were taken"),
    Omission.RETURNED: (Cause.REMOVED, "was held back: you removed it, and it was derived again"),
    Omission.CHANGED: (Cause.REMOVED, "was edited or deleted while it was being recalled"),
    Omission.LATE: (Cause.LATE, "was recalled, but came after the deadline"),
}
_OUTCOMES = {
    **dict.fromkeys((Outcome.TRIVIAL, Outcome.CADENCE, Outcome.OFF), Cause.SKIPPED),
    **dict.fromkeys((Outcome.ERROR, Outcome.BACKED_OFF), Cause.FAILED),
    Outcome.LATE: Cause.LATE,
}


class Why(NamedTuple):
    cause: Cause
    evidence: str
    fix: str
    session: str
    turn: int
    id: str | None = None  # of the conclusion or message that the evidence is about


def pick_turn(service: Service, session: str | None = None, number: int | None = None) -> Turn:
    """The newest turn that fits."""
    turns = service.journal.turns
    for one in reversed(turns.ids(TurnFilter(session=session, workspace=service.place.workspace))):
        for turn in turns.get([one]):
            if turn.server in (None, service.place.server) and (
                turn.turn > 0 if number is None else turn.turn == number
            ):
                return turn
    which = ("" if number is None else f" {number}") + (f" of session {session}" if session else "")
    raise NotFound(f"The timeline has no turn{which}. `turns` lists them, and `replay` makes some.")


def why(service: Service, text: str, turn: Turn) -> Why:
    """TEXT is a conclusion's id, its text, or some of its words."""
    if not text.strip():
        raise Invalid("Say what the agent should have been told.")
    return _Inquiry(service, clamp(one_line(text), 2000), turn).answer()


class _Inquiry:
    def __init__(self, service: Service, text: str, turn: Turn) -> None:
        self._service, self._text, self._turn = service, text, turn

    def answer(self) -> Why:
        turn = self._turn
        try:
            return self._on_record() or self._in_memory() or self._in_speech()
        except InspectorError:
            if (cause := _OUTCOMES.get(turn.base.outcome)) not in (Cause.FAILED, Cause.LATE):
                raise
            return self._why(cause, f"The turn's recall gave nothing: {turn.base.reason}")

    def _on_record(self) -> Why | None:
        turn = self._turn
        told = [(turn.turn, line) for line in turn.lines] + earlier(self._service, turn)
        lines = [*told, *((turn.turn, line) for line in turn.left_out if line.omission is not Omission.KNOWN)]
        lines += [(turn.turn, line) for line in turn.left_out if line.omission is Omission.KNOWN]
        # A recalled message with the same words is not the conclusion that was asked about.
        kept = [pair for pair in lines if pair[1].kind is not Kind.MESSAGE]
        best = self._best(kept, lambda pair: (pair[1].id, pair[1].text))
        if not best and not self._held_here:
            best = self._best(lines, lambda pair: (pair[1].id, pair[1].text))
        if not best:
            return None
        number, line = best
        if line.omission:
            cause, words = _OMISSIONS[line.omission]
            return self._why(cause, f"{_quote(line.text)} {words}.", line.id)
        if number == turn.turn:
            return self._why(Cause.TOLD, f"It was told: {_quote(line.text)}", line.id)
        return self._why(Cause.IN_CONTEXT, f"Turn {number} was told {_quote(line.text)}.", line.id)

    def _in_memory(self) -> Why | None:
        service, turn = self._service, self._turn
        scope = Scope(turn.observer, turn.observed) if turn.observer and turn.observed else service.scope()
        held = self._held_here
        here = self._best([row for row in held if row.scope == scope], lambda row: (row.id, row.content))
        exact = self._best(held, lambda row: (row.id, row.content))
        if here and exact and self._score(here.id, here.content) == self._score(exact.id, exact.content):
            if seconds(here.created_at) <= seconds(turn.created_at):
                return self._passed_over(f"{_quote(here.content)} is held in {scope}", here.id)
            later = f"{_quote(here.content)} was stored only after that turn, at {here.created_at}."
            said = self._said()
            return self._why(Cause.NOT_DERIVED if said else Cause.NEVER_SAID, later, here.id)
        for card in sorted(service.cards(scope.observed), key=lambda card: card.scope != scope):
            if line := self._best(card.lines, lambda line: (None, line)):
                evidence = f"{_quote(line)} is on the card of {card.scope}"
                if card.scope == scope:
                    return self._passed_over(evidence, None)
                exact = exact or Conclusion("", *card.scope, line)
        if exact:
            evidence = f"{_quote(exact.content)} is held in {exact.scope}, but the turn read {scope}."
            return self._why(Cause.OTHER_SCOPE, evidence, exact.id or None)
        return self._removed() or self._elsewhere()

    def _passed_over(self, evidence: str, name: str | None) -> Why:
        turn = self._turn
        if cause := _OUTCOMES.get(turn.base.outcome):
            return self._why(cause, f"{evidence}, but the turn had no recall: {turn.base.reason}", name)
        if turn.source != "provider":
            return self._why(
                Cause.UNKNOWN, f"{evidence}. The stock plugin's record can't tell why it was left out.", name
            )
        if name is None:
            return self._why(Cause.UNKNOWN, f"{evidence} now. The record can't tell whether it was there then.")
        return self._why(Cause.RANKED_LOW, f"{evidence}, but was not among the nearest to {_quote(turn.prompt)}.", name)

    def _removed(self) -> Why | None:
        changes = self._service.journal.changes
        steps = changes.done_between(self._service.place, 0, changes.sequence())
        gone = [step.old for step in reversed(steps) if isinstance(step.old, Conclusion)]
        if row := self._best(gone, lambda row: (row.id, row.content)):
            change, _ = changes.removal(self._service.place, row.id) or (0, None)
            return self._why(Cause.REMOVED, f"{_quote(row.content)} was taken out by change {change}.", row.id)
        return None

    def _elsewhere(self) -> Why | None:
        service = self._service
        names = [name for name in service.workspaces() if name != service.place.workspace][:OTHER_WORKSPACES]

        def held(name: str) -> Conclusion | None:
            try:
                return self._best(self._held(service.at(name)), lambda row: (row.id, row.content))
            except Denied:
                return None

        for name, row in zip(names, side_by_side(held, names, service.derives), strict=True):
            if row:
                evidence = (
                    f"{_quote(row.content)} is held in workspace {name}, but the turn read {service.place.workspace}."
                )
                return self._why(Cause.OTHER_WORKSPACE, evidence, row.id)
        return None

    def _in_speech(self) -> Why:
        service, turn = self._service, self._turn
        if said := self._said():
            return said
        outbox = service.journal.outbox
        letters = outbox.letters(set_aside=True) + outbox.letters(set_aside=False)
        if letter := self._best(letters, lambda letter: (None, letter.message.content)):
            stuck = f"{_quote(letter.message.content)} is still in the outbox. {letter.error}"
            return self._why(Cause.NOT_SAVED, stuck.strip())
        turns = service.journal.turns.each(TurnFilter(workspace=service.place.workspace), RECENT_TURNS)
        before = [other for other in turns if seconds(other.created_at) < seconds(turn.created_at)]
        if spoken := self._best(
            [other for other in before if other.host != REPLAY], lambda other: (None, other.prompt)
        ):
            evidence = f"It was said on turn {spoken.turn} of {spoken.session}, but no stored message has it"
            return self._why(Cause.NOT_SAVED, f"{evidence}: {spoken.saved}." if spoken.saved else f"{evidence}.")
        return self._why(Cause.NEVER_SAID, "No conclusion, card, message or earlier prompt has all of these words.")

    def _said(self) -> Why | None:
        service, asked = self._service, self._turn
        found = service.search(self._text, limit=100).messages
        before = [said for said in found if seconds(said.created_at) <= seconds(asked.created_at)]
        if not (said := self._best(before, lambda said: (said.id, said.content))):
            return None
        where = f"{said.peer} said {_quote(said.content)} in {said.session}"
        if not service.derives:
            return self._why(Cause.NOT_DERIVED, f"{where}, but the local store derives no conclusions.", said.id)
        waiting = f"the deriver has {service.queue().pending} units waiting"
        return self._why(Cause.NOT_DERIVED, f"{where}, but no conclusion has it; {waiting}.", said.id)

    @cached_property
    def _held_here(self) -> list[Conclusion]:
        return self._held(self._service)

    def _held(self, service: Service) -> list[Conclusion]:
        clues = [self._text.rstrip(".")[:200], *sorted(stems(self._text), key=len, reverse=True)[:2]]
        found = [
            *service.find([self._text]),
            *(*service.conclusions(Where(contains=clue), CANDIDATES) for clue in clues),
        ]
        return [row for row in found if self._score(row.id, row.content) >= 1]

    def _score(self, name: str | None, text: str) -> float:
        return 3 if name == self._text else likeness(self._text, text, ignoring=[self._turn.observed or ""])

    def _best[T](self, items: Iterable[T], parts: Callable[[T], tuple[str | None, str]]) -> T | None:
        """The first of those that match best; one must have every word."""
        score, best = max(
            ((self._score(*parts(item)), item) for item in items), key=lambda pair: pair[0], default=(0, None)
        )
        return best if score >= 1 else None

    def _why(self, cause: Cause, evidence: str, name: str | None = None) -> Why:
        return Why(cause, self._service.redacted(evidence), FIXES[cause], self._turn.session, self._turn.turn, name)


def _quote(text: str) -> str:
    return f'"{clamp(one_line(text), 160)}"'
