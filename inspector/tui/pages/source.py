"""Where a line is stored, where it came from and where it went. This is where it gets fixed."""

from collections.abc import Iterator
from typing import ClassVar

from textual.app import ComposeResult
from textual.content import Content

from inspector.diagnose.blame import Provenance, Source, provenance, source
from inspector.model import Conclusion, Line, Turn
from inspector.text import clamp, count, one_line
from inspector.tui.desk import Desk
from inspector.tui.jobs import Run
from inspector.tui.keys import bind
from inspector.tui.look import ACCENT, BLANK, BOLD, DIM, HEADING, WARN, cell, lines, plain, problem, row, when
from inspector.tui.pages.base import Page
from inspector.tui.widgets.text import Reader
lazy from inspector.tui.dialogs.editor import EditCard, EditConclusion
lazy from inspector.tui.dialogs.removal import Delete, DeleteCardLine, Purge
lazy from inspector.tui.pages.conversation import ConversationPage


class SourcePage(Page):
    """Of a conclusion, or of a turn's line. `then` is the action to take as soon as the source is known."""

    BINDINGS: ClassVar = bind(
        "edit_outside", edit="edit", delete="delete", purge="purge", open="message", copy="copy id"
    )

    def __init__(self, desk: Desk, of: Conclusion | tuple[Turn, Line], then: str = "") -> None:
        super().__init__(desk, "Source")
        self._of, self._then = of, then
        self._source: Source | None = None
        self._provenance: Provenance | None = None
        self._reader = Reader(plain("Looking for its source…", DIM))

    @property
    def coming(self) -> bool:
        return not self._source and self.job.running

    @property
    def opening(self) -> bool:
        return self.coming and self._then == "edit"

    def body(self) -> ComposeResult:
        yield self._reader

    def on_mount(self) -> None:
        service, of = self.desk.service, self._of

        def work(run: Run) -> Provenance | None:
            found = Source(of) if isinstance(of, Conclusion) else source(service, *of)
            run.send(self._found, found)
            return provenance(service, found.conclusion) if found.conclusion else None

        self.job.start(work, self._traced, lambda error: self._draw([problem(error)]))

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if not (found := self._source):
            return action != "open"
        return {
            "edit": bool(found.conclusion or found.card),
            "edit_outside": bool(found.conclusion or found.card),
            "delete": bool(found.conclusion) or found.card_line is not None,
            "purge": bool(found.conclusion),
            "copy": bool(found.conclusion),
            "open": bool(found.message or (self._provenance and self._provenance.messages)),
        }.get(action, True)

    def action_edit(self, outside: bool = False) -> None:
        if not (found := self._source):
            self._then = "edit"  # typed ahead
        elif found.conclusion:
            EditConclusion(self.desk, found.conclusion, outside).open(self._fixed)
        elif found.card:
            EditCard(self.desk, found.card, found.card_line or 0, outside).open(self._fixed)

    def action_edit_outside(self) -> None:
        self.action_edit(outside=True)

    def action_delete(self) -> None:
        if not (found := self._source):
            self._then = "delete"
        elif found.conclusion:
            Delete(self.desk, [found.conclusion]).open(self._fixed)
        elif found.card and found.card_line is not None:
            DeleteCardLine(self.desk, found.card, found.card_line).open(self._fixed)

    def action_purge(self) -> None:
        if self._source and self._source.conclusion:
            Purge(self.desk, [self._source.conclusion]).open(self._fixed)

    def action_copy(self) -> None:
        if self._source and (found := self._source.conclusion):
            self.app.copy_to_clipboard(found.id)
            self.desk.say(f"Copied the id {found.id}.")

    def action_open(self) -> None:
        likely = self._provenance.messages if self._provenance else []
        if said := (self._source and self._source.message) or next(iter(likely), None):
            self.app.push_screen(ConversationPage(self.desk, said))

    def _fixed(self) -> None:
        self.close(fixed=True)

    def _found(self, found: Source) -> None:
        self._source = found
        self._draw([plain("Looking for where it came from…", DIM)] if found.conclusion else [])
        if self._then and self.is_active:
            self.action_edit() if self._then == "edit" else self.action_delete()

    def _traced(self, found: Provenance | None) -> None:
        self._provenance = found
        self._draw(list(origins(found, self.app.size.width - 5)) if found else [])

    def _draw(self, more: list[Content]) -> None:
        found, parts = self._source or Source(), list[Content]()
        if held := found.conclusion:
            title = f"Conclusion {held.id}"
            facts = (str(held.scope), held.level, held.session and f"session {held.session}", when(held.created_at))
            parts = [plain(held.content, BOLD), plain(" · ".join(filter(None, facts)), DIM)]
        elif card := found.card:
            title = f"Card of {card.scope}"
            parts = [
                plain(f"▶ {line}", BOLD) if n == found.card_line else plain(f"  {line}", DIM)
                for n, line in enumerate(card.lines)
            ]
        elif said := found.message:
            title, parts = f"Message of {said.peer} in {said.session}", [plain(said.content)]
        else:
            title, parts = "Source", [] if isinstance(self._of, Conclusion) else [plain(self._of[1].text)]
        self.frame.border_title = plain(title, HEADING)
        self._reader.show(lines([*parts, BLANK, *([plain(found.note, WARN), BLANK] if found.note else []), *more]))
        self.refresh_bindings()


def origins(found: Provenance, width: int) -> Iterator[Content]:
    def fact(label: str, *parts: Content) -> Content:
        return row(cell(label, 12, DIM), *parts).truncate(width, ellipsis=True)

    for n, said in enumerate(found.messages):
        where = plain(f"[{said.peer} · {said.session}]", ACCENT)
        yield fact("" if n else "likely from", where, plain(clamp(one_line(said.content), 300)))
    if not found.messages:
        yield fact("likely from", plain("no message says anything like it"))
    if found.session_gone:
        yield fact("", plain("Its session is gone, so its source can't be checked.", WARN))
    yield fact("copies", plain(", ".join(f"{copy.id[:6]} by {copy.observer}" for copy in found.copies) or "none"))
    yield fact("injected", plain(count(found.times, "time") if found.times else "never to an agent"))
    for turn in reversed(found.turns):
        where = plain(f"{when(turn.created_at)} · {turn.host} · turn {turn.turn}", DIM)
        yield fact("", where, plain(clamp(one_line(turn.prompt), 80)))
