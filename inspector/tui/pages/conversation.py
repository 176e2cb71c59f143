"""The conversation around a message."""

from typing import ClassVar

from textual.app import ComposeResult
from textual.content import Content

from inspector.model import Conclusion, Message
from inspector.service.snippets import matches
from inspector.text import count
from inspector.tui.desk import Desk
from inspector.tui.jobs import Run
from inspector.tui.keys import bind
from inspector.tui.look import ACCENT, DIM, cell, lit, plain, problem, row, when
from inspector.tui.pages.base import Page
from inspector.tui.widgets.rows import Rows
from inspector.tui.widgets.text import Reader
lazy from inspector.diagnose.blame import derived
lazy from inspector.tui.pages.group import GroupPage


class MessageRows(Rows[Message]):
    BINDINGS: ClassVar = bind(open="its conclusions", next_match="next match")


class ConversationPage(Page):
    BINDINGS: ClassVar = bind(copy="copy")

    def __init__(self, desk: Desk, around: Message, query: str = "") -> None:
        super().__init__(desk, f"Session {around.session}")
        self._around, self._query = around, query
        self.rows = MessageRows(self._line, lambda said: said.id)
        self._whole = Reader()
        if query:
            self.rows.is_match = lambda said: bool(matches(said.content, query))

    def body(self) -> ComposeResult:
        yield from (self.rows, self._whole)

    def on_mount(self) -> None:
        service, around = self.desk.service, self._around

        def work(run: Run) -> list[Message]:
            messages = []
            for said in service.messages(around.session):
                messages.append(said)
                if not len(messages) % 500:
                    run.send(self.footnote, f"loading… {len(messages):,}")
            return messages

        def done(messages: list[Message]) -> None:
            at = next((n for n, said in enumerate(messages) if said.id == around.id), 0)
            self.footnote(count(len(messages), "message"))
            self.rows.show(messages, "This session has no messages now.", at + self.rows.size.height // 2)
            self.rows.go(at)

        self.job.start(work, done, lambda error: self.rows.say(problem(error)))

    def on_rows_moved(self) -> None:
        if said := self.rows.current:
            self._whole.border_title = plain(f" {said.peer} · {when(said.created_at)} ")
            self._whole.show(self._lit(plain(said.content)))

    def on_rows_opened(self, event: Rows.Opened) -> None:
        service = self.desk.service

        def done(rows: list[Conclusion]) -> None:
            if not rows:
                self.desk.say("No conclusion says anything like this message.")
            elif self.is_active:
                self.app.push_screen(GroupPage(self.desk, rows, "likely from this message"))

        self.job.start(lambda _: derived(service, event.item), done, self.desk.complain)

    def action_copy(self) -> None:
        if said := self.rows.current:
            self.app.copy_to_clipboard(said.content)
            self.desk.say("Copied the message.")

    def _lit(self, text: Content) -> Content:
        return lit(text, matches(text.plain, self._query)[:100])

    def _line(self, said: Message, width: int) -> Content:
        time = cell(when(said.created_at, "%b %d %H:%M"), 12, DIM)
        return row(time, cell(said.peer, 10, ACCENT), self._lit(cell(said.content, width - 24)))
