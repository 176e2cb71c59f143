"""The conclusions of one finding or one message, to deal with one by one."""

from typing import Any

from textual.app import ComposeResult

from inspector.journal.changes import Step
from inspector.model import Conclusion
from inspector.text import count
from inspector.tui.desk import Desk
from inspector.tui.pages.base import Page
from inspector.tui.widgets.conclusions import ConclusionRows


class GroupPage(Page):
    def __init__(self, desk: Desk, rows: list[Conclusion], which: str = "") -> None:
        super().__init__(desk, f"{count(len(rows), 'conclusion')} {which or f'about {rows[0].scope}'}")
        self._first = rows
        self.rows = ConclusionRows(desk, desk.service.redacted)

    def body(self) -> ComposeResult:
        yield self.rows

    def on_mount(self) -> None:
        self.rows.show(self._first)
        self.desk.changed.subscribe(self, self._changed, immediate=True)

    def _changed(self, steps: list[Step[Any]]) -> None:
        now = {step.old.id: step.new for step in steps if isinstance(step.old, Conclusion)}
        left = [new for row in self.rows.items if (new := now.get(row.id, row))]
        self.rows.show(left, self.desk.hint("None is left. {back} goes back."))
