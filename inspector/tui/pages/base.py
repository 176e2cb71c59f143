"""What all pages have in common."""

from typing import ClassVar

from textual.app import ComposeResult
from textual.containers import Vertical
from textual.screen import ModalScreen

from inspector.text import clamp, one_line
from inspector.tui.desk import Desk
from inspector.tui.jobs import Job
from inspector.tui.keys import bind
from inspector.tui.look import DIM, HEADING, plain
from inspector.tui.widgets.bars import KeyBar, StatusBar


class Page(ModalScreen[bool]):
    """It is dismissed with True once the user has fixed something on it."""

    BINDINGS: ClassVar = [*bind(back="back"), *bind("quit", "commands", "jump", on="app.", help="help")]

    def __init__(self, desk: Desk, title: str) -> None:
        super().__init__()
        self.desk = desk
        self.job = Job(self)
        self.frame = Vertical(classes="frame")
        self.frame.border_title = plain(clamp(one_line(title), 200), HEADING)

    def compose(self) -> ComposeResult:
        yield StatusBar(self.desk)
        with self.frame:
            yield from self.body()
        yield KeyBar(self.desk)

    def body(self) -> ComposeResult:
        raise NotImplementedError

    def footnote(self, words: str) -> None:
        self.frame.border_subtitle = plain(words, DIM)

    def action_back(self) -> None:
        self.close()

    def close(self, fixed: bool = False) -> None:
        if self.app.screen is self:
            self.dismiss(fixed)
