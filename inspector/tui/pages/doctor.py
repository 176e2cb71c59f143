"""The checks of `doctor`, as they come."""

from typing import ClassVar

from textual.app import ComposeResult
from textual.content import Content

from inspector.tui.desk import Desk
from inspector.tui.jobs import Run
from inspector.tui.keys import bind
from inspector.tui.look import BAD, BOLD, DIM, GOOD, WARN, cell, lines, plain, problem, row
from inspector.tui.pages.base import Page
from inspector.tui.widgets.text import Reader
lazy from inspector.hosts.doctor import doctor

_VERDICTS = {"ok": ("✓ ok", GOOD), "warn": ("! warn", WARN), "fail": ("✗ fail", BAD)}


class DoctorPage(Page):
    BINDINGS: ClassVar = bind(refresh="check again")

    def __init__(self, desk: Desk) -> None:
        super().__init__(desk, "Doctor")
        self._reader = Reader()
        self._shown: list[Content] = []

    def body(self) -> ComposeResult:
        yield self._reader

    def on_mount(self) -> None:
        self.action_refresh()

    def action_refresh(self) -> None:
        request = self.desk.config.request

        def work(run: Run) -> str:
            faults = 0
            for check in doctor(request):
                sign, tone = _VERDICTS[check.verdict]
                faults += check.verdict != "ok"
                run.send(self._add, row(cell(sign, 6, tone), plain(f"{check.name}:", BOLD), plain(check.detail)))
                if check.fix:
                    run.send(self._add, plain(f"       → {check.fix}", tone))
            return f"{faults} to look at" if faults else "all is well"

        self._shown = []
        self._reader.show(plain("Checking…", DIM))
        self.footnote("checking…")
        self.job.start(work, self.footnote, lambda error: self._add(problem(error)))

    def _add(self, line: Content) -> None:
        self._shown.append(line)
        self._reader.show(lines(self._shown))
