"""Every conclusion of the scope in view. The first rows show while the rest still loads."""

import time
from typing import Any, ClassVar

from textual.app import ComposeResult
from textual.content import Content

from inspector.errors import InspectorError
from inspector.model import BATCH, Conclusion, Scope, Where
from inspector.service.core import newest_first
from inspector.text import count
from inspector.tui.desk import Desk
from inspector.tui.jobs import Job, Run, spare_the_collector
from inspector.tui.keys import bind
from inspector.tui.look import BLANK, DIM, lines, plain, problem, when
from inspector.tui.panes.filtered import FilteredPane
from inspector.tui.widgets.conclusions import ConclusionRows
from inspector.tui.widgets.text import Detail, Note
lazy from inspector.diagnose.blame import provenance
lazy from inspector.journal.changes import Step
lazy from inspector.service.selection import parse
lazy from inspector.tui.pages.source import origins

BY_MEANING = "~"  # before a filter, it asks the backend for the nearest instead
NEAREST = 50


class ConclusionsPane(FilteredPane):
    NAME = "conclusions"
    BINDINGS: ClassVar = bind(on="screen.", add="add")
    rows: ConclusionRows

    def __init__(self, desk: Desk) -> None:
        super().__init__(desk, "text, ~meaning, level: older:30d newer: session: by: injected:never")
        self.rows = ConclusionRows(desk)
        self._note, self._detail = Note(), Detail()
        self._loading, self._picking, self._tracing, self._topping = Job(self), Job(self), Job(self), Job(self)
        self._where: Where | None = None
        self._all: list[Conclusion] = []
        self._news: dict[str, Conclusion | None] = {}  # what has changed since the listing began, by id
        self._edited: str | None = None  # the row that has replaced the one under the cursor
        self._failure = BLANK

    @property
    def coming(self) -> bool:
        return super().coming or self.desk.behind or (self._picking.running and not self._loading.running)

    def compose(self) -> ComposeResult:
        yield from (self.filter, self._note, self.rows, self._detail)

    def on_mount(self) -> None:
        self.desk.changed.subscribe(self, self._changed, immediate=True)
        self.desk.learned.subscribe(self, lambda _: self._top_up(), immediate=True)
        self.desk.counted.subscribe(self, lambda _: self._counted(), immediate=True)

    def on_resize(self) -> None:
        self.on_rows_moved()

    on_show = on_resize

    def clear(self, why: Content) -> None:
        for job in (self._loading, self._picking, self._topping):
            job.cancel()
        self._where, self._all, self._news = None, [], {}
        self._note.show()
        self.rows.unmark()
        self.rows.say(why)

    def load(self, scope: Scope) -> None:
        service = self.desk.service
        where = Where(scope.observed, None if self.desk.everyone else scope.observer)
        if first := where != self._where or not self._all:
            self.clear(plain("Loading…", DIM))
        self._where, self._news, self._failure = where, {}, BLANK

        def work(run: Run) -> list[Conclusion]:
            rows, due = list[Conclusion](), 0.0
            for page in service.pages(where):
                rows += page
                if run.cancelled.is_set() or (first and time.monotonic() > due):
                    run.send(self._take, rows := newest_first(rows))
                    spare_the_collector(rows)
                    rows, due = rows.copy(), time.monotonic() + 0.5
            spare_the_collector(rows)
            return newest_first(rows)

        self._loading.start(work, self._take, self._failed)

    def refilter(self) -> None:
        if not self._where or (not self._all and (self._loading.running or self._failure)):
            return
        typed, rows, where = self.filter.value, self._all, self._where
        service, told, now = self.desk.service, self.desk.told, self.desk.clock()
        meaning = typed.startswith(BY_MEANING)

        def work(run: Run) -> tuple[list[Conclusion], str]:
            if meaning:
                return service.nearest(str(where.observed), typed[1:], where.observer, NEAREST), ""
            selection = parse(typed, now)
            return selection.pick(rows, told), selection.where.contains or ""

        def done(found: tuple[list[Conclusion], str]) -> None:
            picked, self.rows.wanted = found
            cursor = 0 if typed != self.applied else None
            if self._edited:
                cursor = next((n for n, row in enumerate(picked) if row.id == self._edited), None)
            self.applied, self._edited = typed, None
            self._note.show(self._failure)
            self.rows.show(picked, self._empty(meaning), cursor)

        def failed(error: InspectorError) -> None:
            self.applied = typed
            self.rows.say(problem(error))  # rows that it did not pick must not pass for its matches

        self._picking.start(work, done, failed, 0.3 if meaning else 0)

    def action_leave_filter(self) -> None:
        super().action_leave_filter()
        if self.filter.value and self.filter.value != self.applied and self.rows.items:
            self.rows.say(plain("Filtering…", DIM))
        self.on_rows_moved()

    def action_back(self) -> None:
        if self.rows.marked and self.rows.has_focus:
            self.rows.unmark()
        else:
            super().action_back()

    def on_rows_moved(self) -> None:
        shown, total, marked = len(self.rows.items), len(self._all), len(self.rows.marked)
        self.footnote(
            f"{marked:,} marked" if marked else "",
            (f"{shown:,} of " if self.applied else "") + count(total, "conclusion") if total else "",
            "by every observer" if self.desk.everyone else "",
            "loading…" if self._loading.running else "",
        )
        self._tracing.cancel()
        self.share(self.rows, self._detail)
        if not (row := self.rows.current):
            return
        title = " · ".join(filter(None, (row.id, row.session and f"session {row.session}", when(row.created_at))))
        text = plain(row.content[:2000])
        self._detail.show(text, title)
        if self.size.height >= 14 and not self.filter.has_focus:  # there is room to show it
            service = self.desk.service
            self._tracing.start(
                lambda _: provenance(service, row),
                lambda found: self._detail.show(lines([text, *origins(found, self._detail.size.width)]), title),
                lambda error: self._detail.show(lines([text, problem(error)]), title),
                delay=0.3,
            )

    def _empty(self, meaning: bool) -> str:
        if meaning:
            return "Nothing is near that, which doesn't mean that it isn't stored. Without the ~, the text is searched."
        if self._all:
            return self.desk.hint("No conclusion matches. {back} clears the filter; ~ before it searches by meaning.")
        return self.desk.hint("No conclusions here yet. {add} adds one; pane {workspaces} shows who holds some.")

    def _take(self, rows: list[Conclusion]) -> None:
        if news := self._news:
            rows = newest_first([*filter(None, news.values()), *(row for row in rows if row.id not in news)])
        self._all = rows
        self.refilter()

    def _failed(self, error: InspectorError) -> None:
        advice = "This list is not complete: {refresh} tries again." if self._all else "{refresh} tries again."
        self._failure = problem(f"{error} {self.desk.hint(advice)}")
        if self._all:
            self.refilter()
        else:
            self.rows.say(self._failure)

    def _changed(self, steps: list[Step[Any]]) -> None:
        if not (where := self._where):
            return
        current = self.rows.current
        for step in steps:
            if isinstance(old := step.old, Conclusion):
                self._news[old.id] = None
                self.rows.marked.pop(old.id, None)
            new = step.new
            if (
                isinstance(new, Conclusion)
                and new.observed == where.observed
                and where.observer in (None, new.observer)
            ):
                self._news[new.id] = new
                if current and old and old.id == current.id:
                    self._edited = new.id
        self._take(self._all)

    def _counted(self) -> None:
        self.rows.refresh()
        if "injected:" in self.filter.value.lower():
            self.refilter()

    def _top_up(self) -> None:
        def done(rows: list[Conclusion]) -> None:
            self._news = {row.id: row for row in rows} | self._news
            self._take(self._all)

        if where := self._where:
            service = self.desk.service
            self._topping.start(lambda _: service.conclusions(where, BATCH), done, self._failed)
