"""Putting a question to the dialectic."""

import time
from typing import ClassVar

from textual.app import ComposeResult
from textual.content import Content

from inspector.model import LEVELS, Level, Scope
from inspector.tui.desk import Desk
from inspector.tui.jobs import Job
from inspector.tui.keys import bind
from inspector.tui.look import BLANK, BOLD, DIM, WARN, duration, lines, plain, problem
from inspector.tui.panes.base import Pane
from inspector.tui.widgets.text import Choice, Field, Reader

KEPT = 20  # answers


class AskPane(Pane):
    NAME = "ask"
    BINDINGS: ClassVar = bind("previous_choice", "copy", filter="question", next_choice="level", back="cancel or leave")

    def __init__(self, desk: Desk) -> None:
        super().__init__(desk)
        self._field = Field("Ask a question, then press enter")
        self._level = Choice[Level](LEVELS, desk.config.settings.dialectic_reasoning_level, " level ")
        self._reader = Reader()
        self._job = Job(self)
        self._answers: list[Content] = []  # newest first, so that levels can be compared
        self._asked, self._answer, self._began = BLANK, "", 0.0

    @property
    def entry(self) -> Field:
        return self._field

    def compose(self) -> ComposeResult:
        yield from (self._field, self._level, self._reader)

    def on_mount(self) -> None:
        self._ticker = self.set_interval(1, self._tick, pause=True)

    def clear(self, why: Content) -> None:
        self._reader.show(lines([why, BLANK, *self._answers]))

    def load(self, scope: Scope) -> None:
        costs = "Each question is an LLM call on the server." if self.desk.service.derives else ""
        if not self._job.running:
            self.clear(plain(f"Ask about {scope}. {costs or 'The local store has no LLM: it gives evidence.'}", DIM))

    def on_input_submitted(self) -> None:
        service, scope, question, level = self.desk.service, self.desk.scope, self._field.value, self._level.value
        if not scope:
            return

        def done(answer: str) -> None:
            self._answer = answer
            self._end(plain(answer) if answer else plain("The dialectic answered, but had nothing to say.", WARN))

        self._asked, self._began = plain(question, BOLD) + plain(f"  {scope} · {level}", DIM), time.monotonic()
        self._job.start(lambda _: service.ask(scope, question, level), done, lambda error: self._end(problem(error)))
        self._ticker.resume()
        self._tick()

    def action_back(self) -> None:
        if self._job.running:
            self._job.cancel()
            self._end(plain("Cancelled. The server may still finish the call.", WARN))
        else:
            self.screen.minimize()
            self.screen.set_focus(self._reader)

    def action_filter(self) -> None:
        self.screen.set_focus(self._field)

    def action_next_choice(self) -> None:
        self._level.step(1)

    def action_previous_choice(self) -> None:
        self._level.step(-1)

    def action_copy(self) -> None:
        self.app.copy_to_clipboard(self._answer)
        self.desk.say("Copied the last answer.")

    def _tick(self) -> None:
        waiting = self.desk.hint(f"Thinking for {time.monotonic() - self._began:.0f} s… {{back}} cancels.")
        self.clear(lines([self._asked, plain(waiting, DIM)]))

    def _end(self, outcome: Content) -> None:
        self._ticker.pause()
        took = plain(f" · {duration(1000 * (time.monotonic() - self._began))}", DIM)
        self._answers = [lines([self._asked + took, outcome, BLANK]), *self._answers][:KEPT]
        self._reader.show(lines(self._answers))
        self._reader.action_top()
