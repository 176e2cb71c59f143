"""The changes made to this workspace, to finish or to take back."""

from typing import ClassVar

from textual.app import ComposeResult
from textual.content import Content

from inspector.journal.changes import Change, Status
from inspector.service.history import describe, history
from inspector.tui.desk import Desk
from inspector.tui.dialogs.undo import finish, undo
from inspector.tui.keys import bind
from inspector.tui.look import BAD, DIM, WARN, age, cell, lines, plain, problem, row, when
from inspector.tui.pages.base import Page
from inspector.tui.widgets.rows import Rows
from inspector.tui.widgets.text import Detail

_TONES = {Status.INTERRUPTED: WARN, Status.RUNNING: WARN, Status.FAILED: BAD}
SHOWN = 1000


class HistoryPage(Page):
    BINDINGS: ClassVar = bind("refresh", undo="undo this", finish="finish")

    def __init__(self, desk: Desk) -> None:
        super().__init__(desk, f"History of {desk.service.place.workspace}")
        self.rows, self._detail = Rows[Change](self._line, lambda change: change.id), Detail()

    def body(self) -> ComposeResult:
        yield from (self.rows, self._detail)

    def on_mount(self) -> None:
        self.action_refresh()

    def on_rows_moved(self) -> None:
        if change := self.rows.current:
            title = f"change {change.id} · {when(change.created_at)} · {change.done:,} of {change.total:,} done"
            self._detail.show(lines([plain(describe(change)), plain(change.note, WARN)]), title)

    def action_refresh(self) -> None:
        service = self.desk.service

        def done(changes: list[Change]) -> None:
            self.footnote(f"the newest {SHOWN:,}; `history` prints all" if len(changes) == SHOWN else "")
            self.rows.show(changes, "No changes yet. Every add, edit and delete is listed here, and can be undone.")

        self.job.start(lambda _: history(service, SHOWN), done, lambda error: self.rows.say(problem(error)))

    def action_undo(self) -> None:
        if change := self.rows.current:
            undo(self.desk, change).open(self.action_refresh)

    def action_finish(self) -> None:
        if change := self.rows.current:
            finish(self.desk, change).open(self.action_refresh)

    def _line(self, change: Change, width: int) -> Content:
        before = row(
            cell(str(change.id), 4, DIM, right=True),
            cell(age(change.created_at, self.desk.clock()), 4, DIM, right=True),
            cell(change.actor, 7, DIM),
            cell(change.action, 6),
            cell(change.status, 11, _TONES.get(change.status, DIM)),
        )
        return row(before, cell(describe(change), width - before.cell_length - 1))
