"""One turn, line by line: what it was told, what was left out, and what the model still had."""

from typing import ClassVar, NamedTuple

from textual.app import ComposeResult
from textual.content import Content

from inspector.diagnose.blame import earlier
from inspector.model import Line, Omission, Turn
from inspector.text import clamp, count, one_line
from inspector.tui.desk import Desk
from inspector.tui.jobs import Job
from inspector.tui.keys import bind
from inspector.tui.look import BOLD, DIM, HEADING, cell, duration, lines, plain, problem, row, when
from inspector.tui.pages.base import Page
from inspector.tui.pages.source import SourcePage
from inspector.tui.widgets.rows import Rows
from inspector.tui.widgets.text import Detail, Note, Reader
from inspector.tui.widgets.turns import explained, told_line
lazy from inspector.tui.pages.cost import CostPage
lazy from inspector.tui.pages.why import WhyPage

_OMISSIONS = {Omission.KNOWN: "already known", Omission.RETURNED: "removed, and derived again"}


class Entry(NamedTuple):
    """A line, or with none a heading."""

    line: Line | None
    words: str = ""


class LineRows(Rows[Entry]):
    """A turn's lines, each of which leads to its source."""

    BINDINGS: ClassVar = bind("copy", open="source", edit="edit", delete="delete")

    def __init__(self, desk: Desk) -> None:
        super().__init__(_entry, heading=lambda entry: not entry.line)
        self.desk = desk
        self._turn: Turn | None = None

    def tell(self, turn: Turn, before: list[tuple[int, Line]]) -> None:
        left_out = [Entry(line, _why_out(line.omission)) for line in turn.left_out]
        sections = {
            f"Injected · {count(turn.tokens, 'token')}": [Entry(line) for line in turn.lines],
            "Left out": left_out,
            "Still in the model's context": [Entry(line, f"turn {number}") for number, line in reversed(before)],
        }
        entries = [*(Entry(None, heading), *section) for heading, section in sections.items() if section]
        self._turn = turn
        self.show(entries, "Nothing was injected, and nothing was left out.")

    def action_open(self, then: str = "") -> None:
        def back(fixed: bool | None) -> None:
            if fixed and isinstance(page, TurnPage):
                page.close(fixed=True)

        page = self.screen
        if self._turn and self.current and self.current.line:
            self.app.push_screen(SourcePage(self.desk, (self._turn, self.current.line), then), back)

    def action_edit(self) -> None:
        self.action_open("edit")

    def action_delete(self) -> None:
        self.action_open("delete")

    def action_copy(self) -> None:
        if self.current and (line := self.current.line):
            self.app.copy_to_clipboard(line.id or line.text)
            self.desk.say(f"Copied the id {line.id}." if line.id else "Copied the text.")


class TurnPage(Page):
    BINDINGS: ClassVar = bind("cost", why="why not", wrap="exact text")

    def __init__(self, desk: Desk, turn: Turn) -> None:
        super().__init__(desk, f"Turn {turn.turn} · {turn.host} · {turn.session}")
        self._turn = turn
        self.rows, self._detail, self._note = LineRows(desk), Detail(), Note()
        self._before: list[tuple[int, Line]] = []

    def body(self) -> ComposeResult:
        turn = self._turn
        prompt = clamp(one_line(turn.prompt), 400) or "(the start of the conversation)"
        yield Note(lines([row(cell("prompt", 9, DIM), plain(prompt, BOLD), gap="  "), explained(turn)]), "summary")
        yield from (self._note, self.rows, self._detail)

    def on_mount(self) -> None:
        turn, desk = self._turn, self.desk
        desk.visit(turn)
        blocked = f"blocked {duration(turn.blocked_ms) or 'for an unknown time'}"
        self.footnote(" · ".join(filter(None, (turn.workspace, when(turn.created_at), blocked))))
        self.rows.tell(turn, [])
        service = desk.service
        self.job.start(lambda _: earlier(service, turn), self._had, lambda error: self._note.show(problem(error)))
        if turn.source != "provider" and desk.connected:
            tracer = desk.tracer
            Job(self).start(lambda _: tracer.trace([turn])[0], self._traced, lambda e: self._note.show(problem(e)))

    def on_rows_moved(self) -> None:
        if (entry := self.rows.current) and (line := entry.line):
            scope = f"{line.observed} as seen by {line.observer}" if line.observer else ""
            self._detail.show(plain(line.text[:2000]), " · ".join(filter(None, (line.kind, line.id, scope))))

    def action_why(self) -> None:
        self.app.push_screen(WhyPage(self.desk, self._turn))

    def action_cost(self) -> None:
        self.app.push_screen(CostPage(self.desk, self._turn))

    def action_wrap(self) -> None:
        self.app.push_screen(ExactPage(self.desk, self._turn))

    def _had(self, before: list[tuple[int, Line]]) -> None:
        self._before = before
        self.rows.tell(self._turn, before)

    def _traced(self, turn: Turn) -> None:
        self._turn = turn
        self.rows.tell(turn, self._before)


class ExactPage(Page):
    def __init__(self, desk: Desk, turn: Turn) -> None:
        super().__init__(desk, f"Turn {turn.turn}, exactly")
        self._turn = turn

    def body(self) -> ComposeResult:
        prompt, injected = plain(f"{self._turn.prompt}\n"), plain(self._turn.injected or "(nothing)")
        yield Reader(lines([plain("Prompt", HEADING), prompt, plain("Injected", HEADING), injected]))


def _why_out(omission: Omission | None) -> str:
    return _OMISSIONS.get(omission, omission.replace("_", " ")) if omission else "unknown"


def _entry(entry: Entry, width: int) -> Content:
    return Content(" ") + told_line(entry.line, width - 1, entry.words) if entry.line else plain(entry.words, HEADING)
