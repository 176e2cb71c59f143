"""Deleting, purging and moving, after showing what is at stake."""

from collections.abc import Callable

from textual.app import ComposeResult
from textual.content import Content

from inspector.errors import Invalid
from inspector.model import Card, Conclusion, Progress
from inspector.service import edits
from inspector.text import clamp, count, one_line
from inspector.tui.desk import Desk
from inspector.tui.dialogs.copies import Copies
from inspector.tui.dialogs.form import Form, Work
from inspector.tui.look import DIM, WARN, cell, lines, plain
from inspector.tui.widgets.text import Field, Note
lazy from inspector.service.purge import purge

SAMPLE = 5


def sample(rows: list[Conclusion], mask: Callable[[str], str] = str) -> Content:
    if len(rows) == 1:
        return lines(
            [plain(clamp(one_line(mask(rows[0].content)), 400)), plain(f"{rows[0].id} · {rows[0].scope}", DIM)]
        )
    spread = rows[:: max(1, len(rows) // SAMPLE)][:SAMPLE]
    rest = f"and {len(rows) - len(spread):,} more · " if len(rows) > len(spread) else ""
    more = [plain(rest + clamp(", ".join(map(str, sorted({row.scope for row in rows}))), 120), DIM)]
    return lines([*(cell(row.id[:6], 8, DIM) + cell(mask(row.content), 60) for row in spread), *more])


class Delete(Form):
    def __init__(self, desk: Desk, rows: list[Conclusion], mask: Callable[[str], str] = str) -> None:
        super().__init__(desk, f"Delete {count(len(rows), 'conclusion')}?", "Delete", risky=True)
        self._rows, self._mask, self._copies = rows, mask, Copies(desk.service, rows)

    def body(self) -> ComposeResult:
        yield from (Note(sample(self._rows, self._mask)), self._copies)

    def work(self) -> Work:
        def delete(progress: Progress) -> str:
            change = edits.delete(self.service, [*self._rows, *self._copies.along()], progress)
            return f"Deleted {count(change.done, 'conclusion')}. " + self.desk.hint("{undo} undoes it.")

        return delete


class Purge(Form):
    def __init__(self, desk: Desk, rows: list[Conclusion]) -> None:
        super().__init__(desk, f"Purge {count(len(rows), 'conclusion')}?", "Purge", risky=True)
        self._rows, self._copies = rows, Copies(desk.service, rows)

    def body(self) -> ComposeResult:
        yield Note(sample(self._rows, self.service.redacted))
        yield Note(plain("The text is also wiped from the timeline and the history. This can't be undone.", WARN))
        yield self._copies

    def work(self) -> Work:
        return lambda progress: f"Purged. {purge(self.service, [*self._rows, *self._copies.along()], progress).note}"


class Move(Form):
    def __init__(self, desk: Desk, rows: list[Conclusion]) -> None:
        super().__init__(desk, f"Move {count(len(rows), 'conclusion')}", "Move")
        self._rows = rows
        self._observer, self._observed = Field("unchanged"), Field("unchanged")

    def body(self) -> ComposeResult:
        yield Note(sample(self._rows, self.service.redacted))
        yield from (Note(plain("To the observer", DIM), "label"), self._observer)
        yield from (Note(plain("About the peer", DIM), "label"), self._observed)

    def work(self) -> Work:
        observer, observed = self._observer.value.strip() or None, self._observed.value.strip() or None

        def move(progress: Progress) -> str:
            change = edits.move(self.service, self._rows, observer, observed, progress)
            return f"Moved {count(change.done, 'conclusion')}. " + self.desk.hint("{undo} undoes it.")

        return move


class DeleteById(Form):
    """Finds the conclusions, then hands them to `Delete`."""

    def __init__(self, desk: Desk) -> None:
        super().__init__(desk, "Delete by id", "Find")
        self._ids = Field("Paste ids, or how they start")
        self._rows: list[Conclusion] = []

    def body(self) -> ComposeResult:
        yield self._ids

    def ask(self) -> None:
        self.open(lambda: Delete(self.desk, self._rows).open())

    def work(self) -> Work:
        ids = self._ids.value.replace(",", " ").split()

        def find(progress: Progress) -> str:
            if not ids:
                raise Invalid("No id is given. Paste one.")
            self._rows = self.service.resolve(ids)
            return ""

        return find


class DeleteCardLine(Form):
    def __init__(self, desk: Desk, card: Card, line: int) -> None:
        super().__init__(desk, f"Delete this line from the card of {card.scope}?", "Delete", risky=True)
        self._card, self._line = card, line

    def body(self) -> ComposeResult:
        yield Note(plain(clamp(self._card.lines[self._line], 400)))

    def work(self) -> Work:
        def delete(progress: Progress) -> str:
            edits.set_card(
                self.service, self._card, [line for n, line in enumerate(self._card.lines) if n != self._line]
            )
            return self.desk.hint("Deleted the line. {undo} undoes it.")

        return delete
