"""A pane whose list narrows as the user types."""

from typing import Any, ClassVar

from textual.widgets import Input

from inspector.tui.desk import Desk
from inspector.tui.keys import bind
from inspector.tui.panes.base import Pane
from inspector.tui.widgets.rows import Rows
from inspector.tui.widgets.text import Field


class FilteredPane(Pane):
    BINDINGS: ClassVar = [*bind("back", filter="filter"), ("down", "leave_filter")]
    rows: Rows[Any]

    def __init__(self, desk: Desk, placeholder: str) -> None:
        super().__init__(desk)
        self.filter = Field(placeholder)
        self.filter.display = False
        self.applied = ""  # the filter that the rows were picked by

    @property
    def entry(self) -> Rows[Any]:
        return self.rows

    @property
    def coming(self) -> bool:
        return self.filter.value != self.applied

    def refilter(self) -> None:
        raise NotImplementedError

    def on_input_changed(self, event: Input.Changed) -> None:
        self.refilter()

    def on_input_submitted(self, event: Input.Submitted) -> None:
        self.action_leave_filter()

    def action_filter(self) -> None:
        self.filter.display = True
        self.screen.set_focus(self.filter)

    def action_leave_filter(self) -> None:
        self.screen.set_focus(self.rows)
        self.filter.display = bool(self.filter.value)

    def action_back(self) -> None:
        if self.filter.display:
            self.filter.value = ""
            self.action_leave_filter()
        else:
            self.screen.minimize()
