"""Putting a question to the dialectic, at one level or at all of them side by side."""

import time
from contextlib import suppress
from dataclasses import dataclass
from itertools import batched, zip_longest
from typing import ClassVar

from textual.app import ComposeResult
from textual.content import Content

from inspector.errors import InspectorError
from inspector.model import LEVELS, Level, Scope
from inspector.text import clamp, one_line
from inspector.tui.desk import Desk
from inspector.tui.jobs import Job, Run
from inspector.tui.keys import bind
from inspector.tui.look import ACCENT, BLANK, BOLD, DIM, WARN, duration, lines, plain, problem, row
from inspector.tui.panes.base import Pane
from inspector.tui.widgets.text import Choice, Field, Reader

KEPT = 20  # questions
EVIDENCE = 3  # conclusions
ALL = "all"
COLUMN = 26  # cells that an answer needs to stand beside another


@dataclass
class Answer:
    level: Level
    job: Job
    began: float
    shown: Content = BLANK
    took: str = ""  # set once it has ended

    def end(self, shown: Content) -> None:
        self.shown, self.took = shown, self.took or duration(1000 * (time.monotonic() - self.began))


class AskPane(Pane):
    NAME = "ask"
    BINDINGS: ClassVar = bind("previous_choice", "copy", filter="question", next_choice="level", back="cancel or leave")

    def __init__(self, desk: Desk) -> None:
        super().__init__(desk)
        self._field = Field("Ask a question, then press enter")
        self._level = Choice[str]((*LEVELS, ALL), desk.config.settings.dialectic_reasoning_level, " level ")
        self._reader = Reader()
        self._asked: list[tuple[Content, list[Answer]]] = []  # newest first
        self._lead, self._last = BLANK, ""

    @property
    def entry(self) -> Field:
        return self._field

    @property
    def _waiting(self) -> list[Answer]:
        return [answer for _, answers in self._asked for answer in answers if not answer.took]

    def compose(self) -> ComposeResult:
        yield from (self._field, self._level, self._reader)

    def on_mount(self) -> None:
        self.set_interval(1, lambda: self._draw() if self._waiting else None)

    def on_resize(self) -> None:
        self._draw()

    def clear(self, why: Content) -> None:
        self._lead = why
        self._draw()

    def load(self, scope: Scope) -> None:
        costs = f"Each question is an LLM call on the server; at {ALL} levels, {len(LEVELS)}."
        note = costs if self.desk.service.derives else "The local store has no LLM: it gives evidence."
        self.clear(plain(f"Ask about {scope}. {note}", DIM))

    def on_input_submitted(self) -> None:
        if not (scope := self.desk.scope):
            return
        self._cancel()
        question = self._field.value
        answers = [Answer(each, Job(self), time.monotonic()) for each in LEVELS if self._level.value in (each, ALL)]
        self._asked = [(plain(question, BOLD) + plain(f"  {scope}", DIM), answers), *self._asked][:KEPT]
        for answer in answers:
            self._ask(scope, question, answer)
        self.clear(BLANK)
        self._reader.action_top()

    def action_back(self) -> None:
        if self._waiting:
            self._cancel()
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
        self.app.copy_to_clipboard(self._last)
        self.desk.say("Copied the last answer.")

    def _ask(self, scope: Scope, question: str, answer: Answer) -> None:
        service = self.desk.service

        def show(content: Content) -> None:
            answer.end(content)
            self._draw()

        def answered(text: str) -> None:
            self._last = text
            show(plain(text) if text else plain("The dialectic answered, but had nothing to say.", WARN))

        def work(run: Run) -> list[Content]:
            text = service.ask(scope, question, answer.level)
            run.send(answered, text)
            with suppress(InspectorError):  # the answer stands without
                near = service.recall(scope, text[:1000], EVIDENCE) if text and service.derives else []
                return [plain(f"likely from {each.id[:6]} {clamp(one_line(each.content), 200)}", DIM) for each in near]
            return []

        answer.job.start(work, lambda near: show(lines([answer.shown, *near])), lambda error: show(problem(error)))

    def _cancel(self) -> None:
        for answer in self._waiting:
            answer.job.cancel()
            answer.end(plain("Cancelled. The server may still finish the call.", WARN))
        self._draw()

    def _draw(self) -> None:
        parts = [self._lead, BLANK] if self._lead else []
        for question, answers in self._asked:
            parts += [question, *_side_by_side([self._column(each) for each in answers], self.size.width - 3)]
        self._reader.show(lines(parts))

    def _column(self, answer: Answer) -> Content:
        if answer.took:
            return lines([plain(f"{answer.level} · {answer.took}", ACCENT), answer.shown])
        thinking = self.desk.hint(f"Thinking for {time.monotonic() - answer.began:.0f} s… {{back}} cancels.")
        return lines([plain(answer.level, ACCENT), plain(thinking, DIM)])


def _side_by_side(texts: list[Content], width: int) -> list[Content]:
    across = max(1, min(len(texts), width // COLUMN))
    size, found = max(10, (width + 2) // across - 2), []
    for group in batched(texts, across, strict=False):
        columns = [[*line.wrap(size) for line in text.split(allow_blank=True)] for text in group]
        for cells in zip_longest(*columns, fillvalue=BLANK):
            found.append(row(*(each.truncate(size, pad=True) for each in cells), gap="  "))
        found.append(BLANK)
    return found
