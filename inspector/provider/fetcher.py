"""The work that runs beside a turn, and how each result is taken into the conversation's state."""

import time
from concurrent.futures import Future
from contextlib import suppress
from typing import NamedTuple

from inspector.config.settings import Identity, Settings
from inspector.errors import InspectorError, RateLimited, TimedOut
from inspector.journal.turns import REPLAY
from inspector.model import Layer, Line, Omission, Outcome, Turn
from inspector.provider.ledger import Ledger
from inspector.provider.policy import dialectic, recall
from inspector.provider.policy import turn as policy
from inspector.provider.policy.compose import shortened
from inspector.provider.policy.state import Recall, State
from inspector.provider.sources import Sources
from inspector.text import clamp

QUERY_CHARS = 2000


class Fetched(NamedTuple):
    recall: Recall
    sequence: int  # of the last change that was known when it was asked for
    ms: int
    error: Exception | None = None


def elapsed_ms(began: float) -> int:
    return round((time.time() - began) * 1000)


def query_for(prompt: str) -> str:
    """People put the question before or after what they paste, so a long prompt keeps both ends."""
    half = QUERY_CHARS // 2
    return prompt if len(prompt) <= QUERY_CHARS else f"{clamp(prompt, half)} {prompt[-half:]}"


class Fetcher:
    def __init__(self, sources: Sources, ledger: Ledger, settings: Settings, identity: Identity) -> None:
        self.problem = ""  # why the cards could not be fetched
        self._sources = sources
        self._ledger = ledger
        self._settings = settings
        self._identity = identity

    def caught_up(self, state: State) -> State:
        """Take in the changes that any process has made to memory since the last look."""
        with suppress(InspectorError):
            if (upto := self._sources.sequence()) > state.sequence:
                fixes, cards = self._sources.changes(state.sequence, upto, state.lines)
                slow = (
                    None if state.slow is None else self._sources.with_cards(policy.without(state.slow, fixes), cards)
                )
                return policy.learn(state, fixes, self._identity.user)._replace(sequence=upto, slow=slow)
        return state

    def refresh(self, *, opening: bool) -> None:
        ledger = self._ledger
        sequence, kept = ledger.state.sequence, () if opening else policy.standing(ledger.state)
        try:
            lines, self.problem = (*self._sources.slow(opening=opening), *kept), ""
        except Exception as error:
            lines, self.problem = None, self._words(error)
        with ledger.open():
            fixes, cards = self._sources.changes(sequence, ledger.state.sequence, lines or ())
            if lines is not None:
                lines = self._sources.with_cards(policy.without(lines, fixes), cards)
            ledger.state = recall.slow_arrived(ledger.state, lines)

    def fetch(self, state: State, prompt: str) -> Fetched:
        began, query = time.time(), query_for(prompt)
        # A replay must not be told the session that it replays.
        since = 0 if self._identity.host == REPLAY else state.epoch_began
        try:
            lines = self._sources.recall(query, since)
        except Exception as error:
            return Fetched(Recall(state.turn, query, ()), state.sequence, elapsed_ms(began), error)
        return Fetched(Recall(state.turn, query, lines), state.sequence, elapsed_ms(began))

    def collect(
        self, state: State, plan: recall.Plan, done: Future[Fetched] | None
    ) -> tuple[State, Layer, tuple[Line, ...], str]:
        """How the recall went by the deadline, the lines it offers, and a notice for the user."""
        if plan.skip:
            return state, plan.skip, (), ""
        if done is None:
            state, stand_in, notice = recall.overdue(state, time.time())
            late = Layer(Outcome.LATE, f"no answer within {plan.wait:.1f} s")
            if not stand_in:
                return state, late, (), notice
            late.reason, late.query = f"{late.reason}; the late one of turn {stand_in.turn} stands in", stand_in.query
            return state, late, stand_in.lines, notice
        fetched = done.result()
        if error := fetched.error:
            pause = error.retry_after if isinstance(error, RateLimited) else 0
            reason = self._words(error)
            state, notice = recall.failed(
                state, reason, time.time(), hung=isinstance(error, TimedOut), retry_after=pause
            )
            return state, Layer(Outcome.ERROR, reason, ms=fetched.ms), (), notice
        state, notice = recall.arrived(state)
        base = Layer(Outcome.INJECTED, ms=fetched.ms, query=fetched.recall.query)
        return state, base, self._current(fetched, state), notice

    def late(self, number: int, done: Future[Fetched]) -> None:
        fetched = done.result()

        def note(turn: Turn) -> None:
            turn.base.ms = fetched.ms
            turn.base.reason += f"; then: {self._words(fetched.error)}" if fetched.error else ""
            turn.left_out += shortened([line._replace(omission=line.omission or Omission.LATE) for line in lines])

        with self._ledger.open():
            lines = self._current(fetched, self._ledger.state)
            if not fetched.error:
                self._ledger.state = recall.arrived_late(self._ledger.state, fetched.recall._replace(lines=lines))
            self._ledger.amend(number, note)

    def reason(self, ask: dialectic.Ask) -> None:
        began, answers, error = time.time(), list[str](), ""
        try:
            for level in ask.levels:
                question = dialectic.question(self._settings, self._identity.user, ask.prompt, answers)
                answers.append(self._sources.ask(question, level, ask.prompt))
        except Exception as failure:
            error = self._words(failure)
        answer = next((answer for answer in reversed(answers) if answer), "")
        with self._ledger.open():
            ms, state = elapsed_ms(began), self.caught_up(self._ledger.state)
            self._ledger.state, outcome, reason = dialectic.landed(state, ask.turn, answer, ms, "" if answer else error)
            self.settle(ask.turn, outcome, reason, ms)

    def settle(self, number: int, outcome: Outcome, reason: str, ms: int | None = None) -> None:
        """Write a call's fate on the turn that started it."""

        def note(turn: Turn) -> None:
            if turn.call:
                turn.call.outcome, turn.call.reason = outcome, reason
                turn.call.ms = turn.call.ms if ms is None else ms

        self._ledger.amend(number, note)

    def _current(self, fetched: Fetched, state: State) -> tuple[Line, ...]:
        lines = fetched.recall.lines
        with suppress(InspectorError):
            return policy.without(lines, self._sources.changes(fetched.sequence, state.sequence, lines)[0])
        return lines

    def _words(self, error: Exception) -> str:
        # Even a fault of ours belongs on the timeline rather than in the host.
        return self._sources.redacted(str(error) if isinstance(error, InspectorError) else repr(error))
