"""The turn loop: it does the work that the policy asks for, within the deadline, and records every turn."""

import time
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

from inspector.config.settings import Identity
from inspector.errors import InspectorError
from inspector.journal import Journal
from inspector.journal.outbox import Lane
from inspector.journal.turns import REPLAY
from inspector.model import LEVELS, MAX_MESSAGE_CHARS, Call, Layer, Omission, Outcome, Turn, stamp
from inspector.provider.background import Background
from inspector.provider.fetcher import Fetcher, elapsed_ms
from inspector.provider.ledger import STATES, Ledger, state_key
from inspector.provider.policy import beliefs, dialectic, recall
from inspector.provider.policy import turn as policy
from inspector.provider.policy.compose import shortened
from inspector.provider.policy.state import WARM_UP, State, read_state
from inspector.provider.sources import Sources
from inspector.provider.speech import not_saved, speech
from inspector.service import Service
from inspector.text import clamp, tokens

JOURNAL_WAIT = 0.2
KEEP_STATE = 90 * 86400


@lru_cache(4)  # each holds files open
def _impatient(path: Path) -> Journal:
    return Journal(path, JOURNAL_WAIT)


class Conversation:
    """Any number of these, in any number of processes, may serve one conversation.

    No failure of memory or of the journal is raised: it is on the turn that is returned.
    With `dry`, nothing is recorded.
    """

    def __init__(self, service: Service, identity: Identity, *, dry: bool = False) -> None:
        self.service = service
        self.identity = identity
        self.background = Background()
        self._journal = _impatient(service.config.journal)
        self.sources = Sources(service, identity, self._journal)
        self._settings = service.config.settings
        self._ledger = Ledger(self._journal, service.place, self._key(identity.conversation), dry)
        self._fetcher = Fetcher(self.sources, self._ledger, self._settings, identity)
        self._dry = dry
        self._journal_down = False

    def start(self, parent: str | None = None) -> None:
        """A conversation is new or resumed; a branch of `parent` knows what that knew. Returns at once."""
        ledger, ask = self._ledger, None
        with ledger.open():
            now = time.time()
            if new := not ledger.state.born:
                ledger.state = self._newborn(parent, now)
            ledger.state, fetch = recall.start(ledger.state, self._settings, now)
            if self.service.derives:  # the local store has nothing to warm up
                ledger.state, ask = dialectic.warm_up(ledger.state, self._settings, now)
            if ask:
                turn = self._turn(0, base=Layer(Outcome.OFF, "the host has not asked for an opening"))
                turn.dialectic, turn.call = Layer(Outcome.FIRED, "warm-up", fired_at=WARM_UP), _call(ask)
                ledger.record(turn)
        if fetch:
            self.background.run(lambda: self._fetcher.refresh(opening=True))
        if ask:
            self.background.run(lambda: self._fetcher.reason(ask))
        if new and not self._dry and self.identity.host != REPLAY:  # a what-if's settings must not trim the timeline
            self.background.run(self._tidy)

    def opening(self) -> Turn:
        """Turn 0, for the system prompt. Its text stays the same until `compacted`."""
        ledger, began = self._ledger, time.time()
        if (state := ledger.peek()).opening is not None:
            return self._turn(0, injected=state.opening, tokens=tokens(state.opening))
        if not state.born or (state.slow is None and not state.slow_loading and not self._fetcher.problem):
            self.start()
        self._await(lambda state: not state.slow_loading, began + recall.first_wait(self._settings))
        with ledger.open():
            if ledger.state.opening is not None:  # another process was quicker
                return self.opening()
            state, problem, notice = self._fetcher.caught_up(ledger.state), None, ""
            if self._settings.recall_mode == "tools":
                problem = Layer(Outcome.OFF, "recall_mode is tools")
            elif state.slow is None and self._fetcher.problem:
                problem = Layer(Outcome.ERROR, self._fetcher.problem)
                state, notice = recall.failed(state, problem.reason, time.time())
            elif state.slow is None:
                problem = Layer(Outcome.LATE, "the cards did not come in time; a later turn gets them")
            state = state._replace(opening_wait=(began, time.time()))
            decision = policy.open_conversation(state, self._settings, state.slow or (), problem)
            turn = ledger.find(0) or self._turn(0, dialectic=Layer(Outcome.OFF, "no call is made for an opening"))
            self._close(turn, decision, began, notice)
        return self._with_journal_notice(turn)

    def turn(self, prompt: str) -> Turn:
        """What the model is told with this prompt. Waits no longer than the settings allow."""
        ledger, settings, began = self._ledger, self._settings, time.time()
        if not ledger.peek().born:
            self.start()
        said, why_not = speech(prompt)
        said = self._fit(said)
        with ledger.open():
            ledger.state, plan = recall.begin(self._fetcher.caught_up(ledger.state), settings, said, began)
            asked, number = ledger.state, ledger.state.turn
        fetch = None if plan.skip else self.background.run(lambda: self._fetcher.fetch(asked, said))
        refresh = partial(self._fetcher.refresh, opening=False)
        if plan.refresh and plan.first:
            self.background.run(refresh)
        if fetch:
            with suppress(TimeoutError):
                fetch.exception(began + plan.wait - time.time())
        if plan.first:
            self._await(lambda state: not state.slow_loading, began + plan.wait)
        if number == 1 and settings.first_turn_dialectic_wait:
            self._await(lambda state: not state.flight, time.time() + settings.first_turn_dialectic_wait)

        late = fetch if fetch and not fetch.done() else None
        with ledger.open():
            state = self._fetcher.caught_up(ledger.state)
            state, base, lines, notice = self._fetcher.collect(state, plan, None if late else fetch)
            state, notice = recall.saving(state, self._upload_error(), notice, began)
            if why_not and base.outcome is Outcome.TRIVIAL:
                base.reason = why_not
            if plan.first or not plan.skip:
                lines += policy.unsent(state, settings)
            decision = policy.decide(state._replace(turn=number), settings, lines, base)
            state, ask, fired = dialectic.fire(decision.state, settings, said, time.time())
            shown = said or self._fit(prompt)
            turn = self._turn(number, prompt=clamp(shown, MAX_MESSAGE_CHARS), call=_call(ask) if ask else None)
            unsaved = not_saved(self.service.config, self.identity, self.identity.user)
            turn.dialectic, turn.saved = decision.dialectic or fired, why_not or unsaved
            if (fate := decision.dialectic) and fate.fired_at is not None:
                self._fetcher.settle(fate.fired_at, fate.outcome, f"turn {number}: {fate.reason}")
            self._close(turn, decision._replace(state=state._replace(turn=ledger.state.turn)), began, notice)
        if plan.refresh and not plan.first:  # beside the recall, its requests would slow that down
            self.background.run(refresh)
        if late:
            late.add_done_callback(lambda done: self._fetcher.late(number, done))
        if ask:
            self.background.run(lambda: self._fetcher.reason(ask))
        return self._with_journal_notice(turn)

    def compacted(self) -> None:
        """The host has dropped its history: everything may be sent again, and the opening is made anew."""
        with self._ledger.open():
            if self._ledger.state.born:
                self._ledger.state = beliefs.compacted(self._ledger.state, time.time())

    def rewound(self) -> None:
        """The host has dropped some of the last turns."""
        with self._ledger.open():
            self._ledger.state = beliefs.rewound(self._ledger.state)

    def undelivered(self, turn: Turn, reason: str) -> None:
        """The host never passed this turn's text on."""

        def withdraw(record: Turn) -> None:
            record.left_out += shortened([line._replace(omission=Omission.LATE) for line in record.lines])
            record.injected, record.tokens, record.lines, record.base = "", 0, [], Layer(Outcome.LATE, reason)

        with self._ledger.open():
            told = tuple(belief for belief in self._ledger.state.told if belief.turn != turn.turn)
            state = beliefs.rewound(self._ledger.state._replace(told=told))
            self._ledger.state = state._replace(opening=state.opening if turn.turn else "")
            self._ledger.amend(turn.turn, withdraw)

    def missed(self, prompt: str | None, reason: str) -> None:
        """The host went on without us: for one turn, or with no prompt, for its opening."""
        if prompt is None:
            return self.undelivered(self._turn(0), reason)
        with self._ledger.open():
            state = self._ledger.state = beliefs.rewound(self._ledger.state)._replace(turn=self._ledger.state.turn + 1)
            shown = clamp(self._fit(speech(prompt)[0]), MAX_MESSAGE_CHARS)
            base, reasoned = Layer(Outcome.ERROR, reason), Layer(Outcome.ERROR, reason)
            self._ledger.record(self._turn(state.turn, prompt=shown, base=base, dialectic=reasoned))
        return None

    @property
    def trouble(self) -> str:
        """Why the journal can't be written, while it can't."""
        return self._ledger.trouble

    def wait(self, seconds: float) -> bool:
        """Let background work end, and write what the journal refused earlier. True if nothing is left."""
        done = self.background.wait(seconds)
        if self._ledger.trouble:
            with self._ledger.open():
                pass
        return done and not self._ledger.trouble

    def _upload_error(self) -> str:
        if not self._dry and self.identity.host != REPLAY:
            with suppress(InspectorError):
                return self._journal.outbox.error(Lane(*self.service.place, self.identity.session))
        return ""

    def _fit(self, prompt: str) -> str:
        """Redacted; of a huge one only the two ends, each cut after redacting, lest half a secret stay."""
        most, redacted = MAX_MESSAGE_CHARS, self.sources.redacted
        if len(prompt) <= 4 * most:
            return redacted(prompt)
        head, tail = redacted(prompt[: 2 * most]), redacted(prompt[-2 * most :])
        return f"{head[: len(head) // 2]} … {tail[len(tail) // 2 :]}"

    def _key(self, conversation: str) -> str:
        return state_key(self.identity.host, *self.service.place, *self.identity.scope, conversation)

    def _newborn(self, parent: str | None, now: float) -> State:
        state = State(born=now, epoch_began=now)
        with suppress(InspectorError), self._journal.db.parsing():
            if parent and (saved := self._journal.notes(STATES).get_json(self._key(parent))):
                return read_state(saved)._replace(born=now, flight=None, slow_loading=False)
            state = state._replace(sequence=self._journal.changes.sequence())
        return state

    def _tidy(self) -> None:
        journal = self.service.journal
        with suppress(InspectorError):
            if (journal.notes("tidied").get("at") or 0) < time.time() - 86400:
                journal.notes("tidied").set("at", time.time())
                journal.turns.trim(self._settings.keep_turns)
                journal.notes(STATES).expire(KEEP_STATE)
                journal.outbox.trim()

    def _await(self, ready: Callable[[State], bool], deadline: float) -> None:
        # The work may be another process's, so the journal is watched too.
        began, changed = time.time(), self._ledger.changed
        while not ready(self._ledger.peek()) and (now := time.time()) < deadline:
            changed.wait(min(max(0.005, (now - began) / 8), deadline - now))  # many that poll fast starve the work
            changed.clear()

    def _turn(self, number: int, **fields: Any) -> Turn:
        identity, (server, workspace) = self.identity, self.service.place
        turn = Turn(identity.host, identity.session, number, created_at=stamp(), **fields)
        turn.conversation, turn.epoch = identity.conversation, self._ledger.state.epoch
        turn.server, turn.workspace, (turn.observer, turn.observed) = server, workspace, identity.scope
        return turn

    def _close(self, turn: Turn, decision: policy.Decision, began: float, notice: str) -> None:
        turn.injected, turn.lines, turn.left_out = decision.told
        turn.tokens, turn.base, turn.notice = tokens(turn.injected), decision.base, notice
        turn.liveness = dialectic.liveness(decision.state, self._settings, time.time())
        turn.blocked_ms = elapsed_ms(began)
        self._ledger.state = decision.state
        self._ledger.record(turn)

    def _with_journal_notice(self, turn: Turn) -> Turn:
        trouble, was_down = self._ledger.trouble, self._journal_down
        self._journal_down = bool(trouble)
        if self._journal_down != was_down:
            news = f"Memory can't keep its records: {trouble}" if trouble else "Memory keeps its records again."
            turn.notice = f"{turn.notice} {news}".strip()
            if not trouble:
                with self._ledger.open():
                    self._ledger.record(turn)
        return turn


def _call(ask: dialectic.Ask) -> Call:
    return Call(max(ask.levels, key=LEVELS.index), passes=len(ask.levels))
