"""Writing a conclusion or a card, here or in $EDITOR."""

from collections.abc import Callable
from contextlib import nullcontext
from typing import ClassVar

import click
from rich.text import Text
from textual import events
from textual.app import ComposeResult
from textual.widgets import TextArea

from inspector.errors import Conflict, InspectorError
from inspector.model import CARD_LINES, Card, Conclusion, Scope
from inspector.service import edits
from inspector.text import count, visible
from inspector.tui.desk import Desk
from inspector.tui.dialogs.copies import Copies
from inspector.tui.dialogs.form import Form, Work
from inspector.tui.jobs import Job
from inspector.tui.keys import bind
from inspector.tui.look import DIM, WARN, cell, lines, plain, problem
from inspector.tui.widgets.text import Note

SAVED = "Saved. An agent that was told the old text is corrected on its next turn. {undo} undoes it."


class Sheet(TextArea):
    """With `submit`, enter saves and ctrl+j breaks the line."""

    BINDINGS: ClassVar = [("ctrl+j", "break_line")]

    def __init__(self, text: str, submit: Callable[[], None] | None) -> None:
        super().__init__(text, compact=True, highlight_cursor_line=False)
        self.cursor_blink = False
        self._submit = submit

    def get_line(self, line_index: int) -> Text:
        """One sign for each character that would act on a terminal; the text itself keeps it."""
        line = super().get_line(line_index)
        if visible(line.plain) != line.plain:
            line.plain = "".join(char if visible(char) == char else "�" for char in line.plain)
        return line

    def on_key(self, event: events.Key) -> None:
        if event.key == "enter" and self._submit:
            event.prevent_default().stop()
            self._submit()

    def action_break_line(self) -> None:
        self.insert("\n")


class Editor(Form):
    BINDINGS: ClassVar = bind(save="save")

    def __init__(self, desk: Desk, title: str, text: str, *, outside: bool = False, one_line: bool = True) -> None:
        super().__init__(desk, title, "Save")
        self.sheet = Sheet(text, self.action_save if one_line else None)
        self._original, self._opened = text, self.sheet.text
        self._outside, self._warned = outside, False
        self.box.border_subtitle = plain("enter saves · ctrl+j breaks the line", DIM)

    @property
    def unsaved(self) -> bool:
        return self.sheet.text != self._opened

    @property
    def text(self) -> str:
        """The text area evens out line ends, which alone is no edit."""
        return self.sheet.text if self.unsaved else self._original

    def body(self) -> ComposeResult:
        yield self.sheet

    def on_mount(self) -> None:
        self.place_cursor()
        if self._outside:
            self.call_after_refresh(self._edit_outside)

    def place_cursor(self) -> None:
        self.sheet.move_cursor(self.sheet.document.end)

    def on_text_area_changed(self) -> None:
        self._warned = False

    def action_back(self) -> None:
        if self.unsaved and not self._warned:
            self._warned = True
            self.status.show(plain(self.desk.hint("Not saved. {back} again discards it; {save} saves."), WARN))
        else:
            super().action_back()

    def _edit_outside(self) -> None:
        failure, text = None, None
        with nullcontext() if self.app.is_headless else self.app.suspend():
            try:
                text = click.edit(self.text)
            except (click.ClickException, UnicodeError) as error:
                failure = problem(f"{error}. Set $EDITOR, or edit here.")
        if failure:
            self.status.show(failure)
        elif text is None:
            self.action_back()
        else:
            self.sheet.text = text.removesuffix("\n")
            self.action_save()


class AddConclusion(Editor):
    def __init__(self, desk: Desk, scope: Scope) -> None:
        super().__init__(desk, f"Add a conclusion about {scope}", "")
        self._scope = scope

    def work(self) -> Work:
        text = self.text
        return lambda _: f"Added {edits.add(self.service, self._scope, text).id}."


class _Replacing(Editor):
    """If what is to be replaced has gone meanwhile, the typed text can still be added."""

    _gone = False

    def __init__(self, desk: Desk, title: str, rows: list[Conclusion], outside: bool = False) -> None:
        super().__init__(desk, title, rows[0].content, outside=outside)
        self.rows = rows

    def replace(self, text: str) -> str:
        raise NotImplementedError

    def work(self) -> Work:
        text = self.text
        if self._gone:
            return lambda _: f"Added {edits.add(self.service, self.rows[0].scope, text).id}."
        return lambda _: self.replace(text)

    def failed(self, error: InspectorError) -> None:
        self._gone |= isinstance(error, Conflict)
        advice = "Saving again adds your text as a new conclusion." if self._gone else "Your text is kept here."
        self.status.show(lines([problem(error), plain(advice, WARN)]))


class EditConclusion(_Replacing):
    def __init__(self, desk: Desk, row: Conclusion, outside: bool = False) -> None:
        super().__init__(desk, f"Edit {row.id[:6]} · {row.scope}", [row], outside)
        self._copies = Copies(self.service, [row])

    def body(self) -> ComposeResult:
        yield from (self.sheet, self._copies)

    def replace(self, text: str) -> str:
        if text == self.rows[0].content:
            return "Nothing was changed."
        edits.edit(self.service, [*self.rows, *self._copies.along()], text)
        return self.desk.hint(SAVED)


class Merge(_Replacing):
    def __init__(self, desk: Desk, rows: list[Conclusion]) -> None:
        super().__init__(desk, f"Merge {count(len(rows), 'conclusion')} into one", rows)

    def body(self) -> ComposeResult:
        yield Note(lines(plain("− ", DIM) + cell(self.service.redacted(row.content), 66, DIM) for row in self.rows[:5]))
        yield self.sheet

    def replace(self, text: str) -> str:
        edits.merge(self.service, self.rows, text)
        return self.desk.hint("Merged. {undo} undoes it.")


class EditCard(Editor):
    def __init__(self, desk: Desk, card: Card, line: int | None = None, outside: bool = False) -> None:
        super().__init__(desk, f"Card of {card.scope}", "\n".join(card.lines), outside=outside, one_line=False)
        self._card, self._line = card, line

    def place_cursor(self) -> None:
        self.on_text_area_changed()
        if self._line is None or not self._card.lines:
            super().place_cursor()
        else:
            self.sheet.move_cursor((self._line, len(self._card.lines[self._line])))

    def on_text_area_changed(self) -> None:
        used = sum(bool(line.strip()) for line in self.sheet.text.splitlines())
        full = " · full" if used == CARD_LINES else " · too many" if used > CARD_LINES else ""
        self.box.border_subtitle = plain(f"{used}/{CARD_LINES}{full}", WARN if full else DIM)

    def work(self) -> Work:
        opened = self._card
        new = self.sheet.text.splitlines() if self.unsaved else opened.lines
        saved = self.desk.hint(SAVED)
        return lambda _: "Nothing was changed." if edits.set_card(self.service, opened, new) == opened else saved

    def failed(self, error: InspectorError) -> None:
        def compare(now: Card) -> None:
            before, self._card = self._card.lines, now
            changes = [f"+ {line}" for line in now.lines if line not in before]
            changes += [f"− {line}" for line in before if line not in now.lines]
            advice = plain("Your text is kept here. Saving again replaces the card as it is now.", WARN)
            lead = problem("The card changed meanwhile, so nothing was saved:")
            more = [plain(f"and {len(changes) - 4} more", DIM)] if len(changes) > 4 else []
            self.status.show(lines([lead, *(cell(change, 68) for change in changes[:4]), *more, advice]))

        super().failed(error)
        if isinstance(error, Conflict):
            Job(self).start(lambda _: self.service.card(self._card.scope), compare, super().failed)
