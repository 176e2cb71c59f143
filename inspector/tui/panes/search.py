"""Searching what was said."""

from typing import ClassVar

from textual.app import ComposeResult
from textual.content import Content

from inspector.model import Hits, Message, Scope
from inspector.service.snippets import matches, snippet
from inspector.text import count
from inspector.tui.desk import Desk
from inspector.tui.jobs import Job
from inspector.tui.keys import bind
from inspector.tui.look import ACCENT, DIM, WARN, cell, lit, plain, problem, when
from inspector.tui.panes.base import Pane
from inspector.tui.widgets.rows import Rows
from inspector.tui.widgets.text import Choice, Detail, Field, Note
lazy from inspector.tui.pages.conversation import ConversationPage

HITS = 100
THEIRS, ALL = "this peer's sessions", "all sessions"


class SearchPane(Pane):
    NAME = "search"
    BINDINGS: ClassVar = [
        *bind("previous_choice", filter="query", next_choice="where", back="to the hits"),
        ("down", "results"),
    ]

    def __init__(self, desk: Desk) -> None:
        super().__init__(desk)
        self._field = Field("Search what was said")
        self._where = Choice((THEIRS, ALL), THEIRS, " in ")
        self._note, self._detail = Note(), Detail()
        self.rows = Rows[Message](self._line, lambda said: said.id)
        self._job = Job(self)
        self._query = ""

    @property
    def entry(self) -> Field | Rows[Message]:
        return self.rows if self.rows.items else self._field

    @property
    def coming(self) -> bool:
        return self._job.running

    def on_resize(self) -> None:
        self.share(self.rows, self._detail)

    def compose(self) -> ComposeResult:
        yield from (self._field, self._where, self._note, self.rows, self._detail)

    def clear(self, why: Content) -> None:
        self._job.cancel()
        self._note.show()
        self.footnote()
        self.rows.say(why)

    def load(self, scope: Scope, delay: float = 0) -> None:
        service, query = self.desk.service, self._field.value
        peer = scope.observed if self._where.value == THEIRS else None
        if not query.strip():
            self.clear(plain(f"Type some words to search the messages of {peer or 'everyone'}.", DIM))
            return

        def done(hits: Hits) -> None:
            self._query = query
            self._note.show(plain(hits.note, WARN))
            self.footnote(count(len(hits.messages), "hit"))
            empty = "No hit, which doesn't mean that it was never said. Try other words, or filter pane {conclusions}."
            self.rows.show(hits.messages, self.desk.hint(empty), 0)

        self.footnote("searching…")
        if not self.rows.items:
            self.rows.say(plain("Searching…", DIM))
        self._job.start(lambda _: service.search(query, peer, HITS), done, lambda e: self.clear(problem(e)), delay)

    def on_input_changed(self) -> None:
        if self.desk.scope:
            self.load(self.desk.scope, 0.4 if self.desk.service.derives else 0.08)

    def on_input_submitted(self) -> None:
        self.action_results()

    def on_choice_changed(self) -> None:
        self.moved()

    def on_rows_moved(self) -> None:
        self.share(self.rows, self._detail)
        if said := self.rows.current:
            self._detail.show(self._lit(plain(said.content[:2000])), f"{said.peer} · {when(said.created_at)}")

    def on_rows_opened(self, event: Rows.Opened) -> None:
        self.app.push_screen(ConversationPage(self.desk, event.item, self._query))

    def action_results(self) -> None:
        self.screen.set_focus(self.rows)

    def action_filter(self) -> None:
        self.screen.set_focus(self._field)

    def action_back(self) -> None:
        self.screen.minimize()
        self.action_results()

    def action_next_choice(self) -> None:
        self._where.step(1)

    def action_previous_choice(self) -> None:
        self._where.step(-1)

    def _lit(self, text: Content) -> Content:
        return lit(text, matches(text.plain, self._query))

    def _line(self, said: Message, width: int) -> Content:
        source = f"[{said.peer} · {said.session}]"
        label = cell(source, min(plain(source).cell_length, width // 2), ACCENT)
        room = max(10, width - label.cell_length - 1)
        return label + " " + self._lit(cell(snippet(said.content, self._query, room), room))
