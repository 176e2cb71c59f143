"""The card of the scope in view."""

from itertools import batched
from typing import Any, ClassVar

from textual.app import ComposeResult
from textual.content import Content

from inspector.model import CARD_LINES, Card, Scope
from inspector.tui.desk import Desk
from inspector.tui.jobs import Job, Run
from inspector.tui.keys import bind
from inspector.tui.look import DIM, WARN, cell, lines, plain, problem, row
from inspector.tui.panes.base import Pane
from inspector.tui.widgets.text import Reader
lazy from inspector.journal.changes import Step
lazy from inspector.tui.dialogs.editor import EditCard


class CardPane(Pane):
    NAME = "card"
    BINDINGS: ClassVar = bind("edit_outside", "copy", "open", edit="edit")

    def __init__(self, desk: Desk) -> None:
        super().__init__(desk)
        self._reader = Reader(plain("Loading…", DIM))
        self._job = Job(self)
        self._card: Card | None = None
        self._others: list[Card] = []

    @property
    def entry(self) -> Reader:
        return self._reader

    @property
    def coming(self) -> bool:
        return self._job.running or self.desk.behind

    def compose(self) -> ComposeResult:
        yield self._reader

    def on_mount(self) -> None:
        self.desk.changed.subscribe(self, self._changed, immediate=True)
        self.desk.learned.subscribe(self, lambda _: self.moved(), immediate=True)

    def on_resize(self) -> None:
        self._draw()

    def clear(self, why: Content) -> None:
        self._job.cancel()
        self._card = None
        self.entitle()
        self.footnote()
        self._reader.show(why)

    def load(self, scope: Scope) -> None:
        service = self.desk.service
        if not self._card or self._card.scope != scope:
            self.clear(plain("Loading…", DIM))
        self.entitle(str(scope))

        def work(run: Run) -> tuple[Card, list[Card]]:
            card = service.card(scope)
            return card, [] if card.lines else service.cards(scope.observed)

        def done(found: tuple[Card, list[Card]]) -> None:
            self._card, self._others = found
            self._draw()

        self._job.start(work, done, lambda error: self.clear(problem(error)))

    def action_open(self) -> None:
        if self._card and self._others:
            self.desk.look_at(self._others[0].scope)
        else:
            self.action_edit()

    def action_edit(self, outside: bool = False) -> None:
        if self._card:
            EditCard(self.desk, self._card, outside=outside).open()

    def action_edit_outside(self) -> None:
        self.action_edit(outside=True)

    def action_copy(self) -> None:
        if self._card:
            self.app.copy_to_clipboard("\n".join(self._card.lines))
            self.desk.say("Copied the card.")

    def _changed(self, steps: list[Step[Any]]) -> None:
        if any(isinstance(step.new, Card) for step in steps):
            self.moved()

    def _draw(self) -> None:
        if not (card := self._card):
            return
        full = len(card.lines) >= CARD_LINES
        warning = "full: Honcho drops new lines" if full else ""
        self.footnote(warning, f"{len(card.lines)}/{CARD_LINES}", tone=WARN if full else DIM)
        if self._others:
            pairs = ", ".join(str(other.scope) for other in self._others)
            self._reader.show(
                plain(f"This pair has no card, but {pairs} has. " + self.desk.hint("{open} goes there."), WARN)
            )
        elif not card.lines:
            self._reader.show(plain(self.desk.hint("No card yet. Press {edit} here to write one."), DIM))
        else:
            self._reader.show(_in_columns(card.lines, self.size.width - 3))


def _in_columns(texts: tuple[str, ...], width: int) -> Content:
    """As many columns as fit whole; else one, which wraps."""
    sizes = [plain(text).cell_length for text in texts]
    for columns in range(min(4, len(texts)), 1, -1):
        widths = [max(sizes[n::columns]) for n in range(columns)]
        if sum(widths) + 2 * (columns - 1) <= width:
            groups = batched(texts, columns, strict=False)
            return lines(row(*map(cell, group, widths, strict=False), gap="  ") for group in groups)
    return lines(map(plain, texts))
