"""A session replayed twice, side by side: under the settings in force, and under others."""

from collections.abc import Iterator
from dataclasses import replace
from typing import ClassVar

from textual.app import ComposeResult
from textual.content import Content

from inspector.config.checks import setting_name
from inspector.config.load import load
from inspector.diagnose.cost import cost
from inspector.diagnose.replay import Difference, compare, replay
from inspector.errors import Invalid
from inspector.model import Line, Turn
from inspector.service import Service
from inspector.text import count
from inspector.tui.desk import Desk, check_same_server
from inspector.tui.jobs import Run
from inspector.tui.keys import bind
from inspector.tui.look import BAD, BOLD, DIM, GOOD, HEADING, cell, meter, plain, problem, row
from inspector.tui.pages.base import Page
from inspector.tui.widgets.rows import Rows
from inspector.tui.widgets.text import Choice, Field

type Pair = tuple[str, str, str, str]  # left, its tone, right, its tone


FREE, PAID = "off", "on, and paid for"


class WhatIfPage(Page):
    BINDINGS: ClassVar = bind(next_choice="dialectic")

    def __init__(self, desk: Desk, turn: Turn) -> None:
        super().__init__(desk, f"What if · {turn.session}")
        self._turn = turn
        self._field = Field("recall_limit=2 context_tokens=300")
        self._dialectic = Choice((FREE, PAID), FREE, " dialectic ")
        self._dialectic.display = desk.service.derives
        self.rows = Rows[Pair](_pair)

    def body(self) -> ComposeResult:
        yield from (self._field, self._dialectic, self.rows)

    def on_mount(self) -> None:
        self.desk.visit(self._turn)
        self.footnote("no memory is written; both replays show on the timeline")
        self.rows.say(
            plain("Type settings as name=value and press enter, to replay this session with and without.", DIM)
        )

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "next_choice" or self._dialectic.display

    def action_next_choice(self) -> None:
        self._dialectic.step(1)

    def on_input_submitted(self) -> None:
        paid = self._dialectic.value == PAID
        service, typed, turn = self.desk.service, self._field.value, self._turn

        def work(run: Run) -> list[Pair]:
            def progress(done: int, total: int) -> None:
                run.send(self.rows.say, plain(f"Replaying… {meter(done, total)}", DIM))

            check_same_server(service, turn)
            other = _under(service, typed)
            before, after = (
                replay(each, turn.session, turn.observed, dialectic=paid, progress=progress)
                for each in (service, other)
            )
            return list(_table(compare(before, after), typed))

        self.rows.say(plain("Replaying…", DIM))
        self.job.start(work, self.rows.show, lambda error: self.rows.say(problem(error)))


def _under(service: Service, typed: str) -> Service:
    words = [word.partition("=") for word in typed.split()]
    if not words or not all(name and value for name, _, value in words):
        raise Invalid("Write each setting as name=value, such as recall_limit=2.")
    overrides = {setting_name(name): value for name, _, value in words}
    checked = load(service.config.request, overrides).settings
    return service.under(replace(service.config.settings, **{name: getattr(checked, name) for name in overrides}))


def _table(differences: list[Difference], typed: str) -> Iterator[Pair]:
    before, after = cost([each.before for each in differences]), cost([each.after for each in differences])
    lost, gained = sum(len(each.lost) for each in differences), sum(len(each.gained) for each in differences)
    yield "As it is", HEADING, f"With {typed}", HEADING
    yield f"{sum(before.tokens):,} tokens", "", f"{sum(after.tokens):,} tokens", ""
    yield (
        count(sum(before.dialectic_calls), "dialectic call"),
        "",
        count(sum(after.dialectic_calls), "dialectic call"),
        "",
    )
    yield "", "", f"lines: {gained} gained, {lost} lost", ""
    for each in differences:
        yield "", "", "", ""
        prompt = each.before.prompt or "start"
        yield f"{each.before.turn} · {each.before.tokens} tok · {prompt}", BOLD, f"{each.after.tokens} tok", BOLD
        for n in range(max(len(each.lost), len(each.gained))):
            yield _nth("−", each.lost, n), BAD, _nth("+", each.gained, n), GOOD


def _nth(sign: str, lines: list[Line], n: int) -> str:
    return f"{sign} {lines[n].text}" if n < len(lines) else ""


def _pair(pair: Pair, width: int) -> Content:
    half = (width - 3) // 2
    return row(cell(pair[0], half, pair[1]), plain("│", DIM), cell(pair[2], half, pair[3]))
