"""What all panes have in common."""

from typing import Any, ClassVar

from textual.containers import Vertical
from textual.content import Content
from textual.widget import Widget

from inspector.model import Scope
from inspector.tui.desk import Desk
from inspector.tui.look import DIM, HEADING, plain, problem, row
from inspector.tui.widgets.rows import Rows
from inspector.tui.widgets.text import Detail, clickable

TABS = ("conclusions", "search", "review", "ask")  # they share one place
DETAIL_ROWS = 9


class Pane(Vertical):
    ALLOW_MAXIMIZE = True
    NAME: ClassVar[str]  # the id of the pane and of its key

    def __init__(self, desk: Desk) -> None:
        super().__init__(id=self.NAME)
        self.desk = desk
        self.auto_links = False
        self.entitle()

    @property
    def entry(self) -> Widget:
        """What gets the focus when the user goes to this pane."""
        raise NotImplementedError

    def on_mount(self) -> None:
        self.desk.moved.subscribe(self, lambda _: self.moved(), immediate=True)
        self.call_later(self.moved)

    def moved(self) -> None:
        if self.desk.scope:
            self.load(self.desk.scope)
        else:
            self.clear(problem(self.desk.error) if self.desk.error else plain(self.desk.waiting, DIM))

    def load(self, scope: Scope) -> None:
        """The desk is at another scope, or the user asked for a refresh."""

    def clear(self, why: Content) -> None:
        """The desk has no scope."""

    def entitle(self, more: str = "") -> None:
        def label(name: str) -> Content:
            words = plain(f"{self.desk.keys[name][0]} {name.title()}", HEADING if name == self.NAME else DIM)
            return clickable(words, f"screen.pane({name!r})")

        names = TABS if self.NAME in TABS else (self.NAME,)
        if more != getattr(self, "_more", None):  # setting it repaints the whole pane
            self._more = more
            self.border_title = row(row(*map(label, names), gap=" │ "), plain(more, DIM), gap=" · ")

    def share(self, rows: Rows[Any], detail: Detail, least: int = 3) -> None:
        """The detail gets a quarter of the pane, and more only where the list has no use for it."""
        room = self.size.height - sum(each.display for each in self.children if each not in (rows, detail))
        detail.display = bool(rows.items)
        detail.styles.height = min(DETAIL_ROWS, max(least, room // 4, room - len(rows.items)))

    def footnote(self, *parts: str, tone: str = DIM) -> None:
        words = plain(" · ".join(filter(None, parts)), tone)
        if words.plain != getattr(self, "_footnote", None):  # setting it repaints the whole pane
            self._footnote, self.border_subtitle = words.plain, words
