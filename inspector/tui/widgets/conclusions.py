"""A list of conclusions, with the keys that change them."""

import re
from collections.abc import Callable
from operator import attrgetter
from typing import ClassVar

from textual.content import Content

from inspector.model import Conclusion
from inspector.tui.desk import Desk
from inspector.tui.keys import bind
from inspector.tui.look import BLANK, DIM, HOP, WARN, age, cell, lit, row
from inspector.tui.widgets.rows import MarkedRows
lazy from inspector.tui.dialogs.editor import EditConclusion
lazy from inspector.tui.dialogs.removal import Delete, Move, Purge
lazy from inspector.tui.pages.source import SourcePage


class ConclusionRows(MarkedRows[Conclusion]):
    BINDINGS: ClassVar = bind("edit_outside", "purge", "move", "copy", edit="edit", delete="delete", mark="mark")

    def __init__(self, desk: Desk, mask: Callable[[str], str] = str) -> None:
        super().__init__(self._line, attrgetter("id"))
        self.desk, self._mask = desk, mask
        self.wanted = ""  # text to highlight

    def _line(self, item: Conclusion, width: int) -> Content:
        told = self.desk.told.get(item.id)
        wide = width >= 76
        before = row(
            cell(item.id[:6], 6, DIM),
            cell(item.level if wide else item.level[:3], 9 if wide else 3, DIM if item.level == "explicit" else WARN),
            cell(age(item.created_at, self.desk.clock()), 4, DIM, right=True),
            cell(f"by {item.observer}", 12, DIM) if self.desk.everyone else BLANK,
        )
        times = f" {'injected ' if wide else ''}×{told.times}" if told else ""
        text = cell(self._mask(item.content), width - before.cell_length - 2 - len(times))
        if self.wanted:
            text = lit(text, (found.span() for found in re.finditer(re.escape(self.wanted), text.plain, re.IGNORECASE)))
        return before + "  " + text + cell(times, len(times), HOP, right=True)

    def action_open(self) -> None:
        if item := self.current:
            self.app.push_screen(SourcePage(self.desk, item))

    def action_edit(self, outside: bool = False) -> None:
        if item := self.current:
            EditConclusion(self.desk, item, outside).open()

    def action_edit_outside(self) -> None:
        self.action_edit(outside=True)

    def action_delete(self) -> None:
        if rows := self.chosen:
            Delete(self.desk, rows, self._mask).open(self.unmark)

    def action_purge(self) -> None:
        if rows := self.chosen:
            Purge(self.desk, rows).open(self.unmark)

    def action_move(self) -> None:
        if rows := self.chosen:
            Move(self.desk, rows).open(self.unmark)

    def action_copy(self) -> None:
        if rows := self.chosen:
            self.app.copy_to_clipboard(" ".join(item.id for item in rows))
            self.desk.say(f"Copied the id {rows[0].id}." if len(rows) == 1 else f"Copied {len(rows):,} ids.")
