"""One row a turn, of every host, live. It reads only the journal, so it works with no backend."""

import re
from collections.abc import Callable
from typing import ClassVar

from textual.app import ComposeResult
from textual.content import Content
from textual.widget import Widget

from inspector.errors import InspectorError, Invalid
from inspector.model import Outcome, Turn
from inspector.text import clamp, count, one_line
from inspector.tui.desk import Desk
from inspector.tui.jobs import Job, Run
from inspector.tui.keys import bind
from inspector.tui.look import BOLD, DIM, lines, plain, problem
from inspector.tui.panes.filtered import FilteredPane
from inspector.tui.widgets.rows import Rows
from inspector.tui.widgets.text import Detail
lazy from inspector.journal.turns import TurnFilter
lazy from inspector.tui.pages.cost import CostPage
lazy from inspector.tui.pages.turn import TurnPage
lazy from inspector.tui.pages.what_if import WhatIfPage
lazy from inspector.tui.pages.why import WhyPage
lazy from inspector.tui.panes.timeline_row import Columns, hops
lazy from inspector.tui.widgets.turns import explained

WINDOW = 120  # turns kept at hand on each side of the rows in view
WRAPPED = 6  # rows for the whole of a turn
_TERM = re.compile(r"(?<!\S)(host|session|outcome):(\S*)", re.IGNORECASE)


class TurnRows(Rows[int]):
    BINDINGS: ClassVar = bind(open="open turn")


class Headings(Widget):
    def __init__(self, times: Callable[[], bool]) -> None:
        super().__init__()
        self._times = times

    def render(self) -> Content:
        return Content(" ") + Columns(self.size.width - 3, self._times()).headings()


class TimelinePane(FilteredPane):
    NAME = "timeline"
    BINDINGS: ClassVar = bind("follow", "times", "wrap", why="why not", cost="cost", what_if="what if")
    rows: TurnRows

    def __init__(self, desk: Desk) -> None:
        super().__init__(desk, "text, host:hermes session:NAME outcome:error")
        self.rows, self._headings = TurnRows(self._line), Headings(self._shows_times)
        self._detail = Detail()
        self._headings.display = self._detail.display = False
        self._detail.styles.height = WRAPPED
        self._modest = False
        self._listing, self._fetching = Job(self), Job(self)
        self._turns: dict[int, Turn] = {}
        self._hops: dict[int, str] = {}
        self._behind = False  # the journal has changed while it was being listed
        self._paused = False
        self._times: bool | None = None  # None leaves it to the width

    @property
    def turn(self) -> Turn | None:
        return self._turns.get(self.rows.current or 0)

    @property
    def coming(self) -> bool:
        return super().coming or (bool(self.rows.items) and not self.turn)

    @property
    def _follow(self) -> bool:
        return not self._paused and self.rows.cursor >= len(self.rows.items) - 1

    def compose(self) -> ComposeResult:
        yield from (self.filter, self._headings, self.rows, self._detail)

    def on_mount(self) -> None:
        self.desk.turned.subscribe(self, lambda _: self._catch_up(), immediate=True)

    def on_resize(self) -> None:
        self._fit()

    def make_room(self, modest: bool) -> None:
        """For the pane above, while the user works there."""
        self._modest = modest
        self._fit()

    def moved(self) -> None:
        """Turns are those of every workspace, wherever the desk is."""

    def refilter(self) -> None:
        self._list(0.1)

    def on_rows_moved(self) -> None:
        rows = self.rows
        self._headings.display = bool(rows.items)
        self._fit()
        if (turn := self.turn) and self._detail.display:
            self._detail.show(
                lines([plain(clamp(one_line(turn.prompt), 2 * self.size.width - 8), BOLD), explained(turn)])
            )
        self.footnote(
            f"{turn.host} · {turn.session}" if turn else "",
            count(len(rows.items), "turn") if rows.items else "",
            "live" if self._follow else self.desk.hint("paused, {follow} follows"),
        )

    def on_rows_opened(self) -> None:
        if (turn := self.turn) and self.screen.is_active:
            self.app.push_screen(TurnPage(self.desk, turn), lambda fixed: self._to_newest() if fixed else None)

    def action_follow(self) -> None:
        if self._follow:
            self._paused = True
            self.on_rows_moved()
        else:
            self._to_newest()

    def action_times(self) -> None:
        self._times = not self._shows_times()
        self.rows.refresh()
        self._headings.refresh()

    def action_wrap(self) -> None:
        self._detail.display = not self._detail.display
        self.on_rows_moved()

    def action_why(self) -> None:
        if turn := self.turn:
            self.app.push_screen(WhyPage(self.desk, turn))

    def action_cost(self) -> None:
        if turn := self.turn:
            self.app.push_screen(CostPage(self.desk, turn))

    def action_what_if(self) -> None:
        if turn := self.turn:
            self.app.push_screen(WhatIfPage(self.desk, turn))

    def _fit(self) -> None:
        """As high as its turns need, up to a share of the screen."""
        share = (24 if self._modest else 40) + 25 * self._detail.display
        rows = self.app.size.height if self.filter.display else max(2, len(self.rows.items))
        self.styles.height = min(3 + rows + WRAPPED * self._detail.display, self.app.size.height)
        self.styles.max_height = f"{share}%"

    def _to_newest(self) -> None:
        self._paused = False
        self.rows.action_bottom()

    def _shows_times(self) -> bool:
        return self.size.width >= 130 if self._times is None else self._times

    def _line(self, number: int, width: int) -> Content:
        if turn := self._turns.get(number):
            budget = self.desk.config.settings.context_tokens
            return Columns(width, self._shows_times()).row(turn, self._hops[number], budget)
        if not self._fetching.running:
            turns, wanted = self.desk.service.journal.turns, self._around(self.rows.scroll_offset.y)
            self._fetching.start(lambda _: turns.get(wanted), lambda found: self._keep(wanted, found), self._failed)
        return plain("  …", DIM)

    def _around(self, index: int) -> list[int]:
        return list(self.rows.items[max(0, index - WINDOW) : index + self.rows.size.height + WINDOW])

    def _keep(self, wanted: list[int], turns: list[Turn]) -> None:
        self._turns, self._hops = {turn.id: turn for turn in turns}, dict(hops(turns))
        if len(turns) < len(wanted):  # trimmed meanwhile
            gone = set(wanted) - self._turns.keys()
            self.rows.show([number for number in self.rows.items if number not in gone])
        self.rows.refresh()
        self.on_rows_moved()

    def _catch_up(self) -> None:
        self._behind = self._listing.running
        if not self._behind:
            self._list()

    def _list(self, delay: float = 0) -> None:
        turns, typed = self.desk.service.journal.turns, self.filter.value
        workspace = self.desk.config.request.workspace
        known = self.rows.items if typed == self.applied else ()
        in_view = self._around(self.rows.scroll_offset.y) if known and not self._follow else None

        def work(run: Run) -> tuple[list[int], list[Turn]]:
            which = _parse(typed)._replace(workspace=workspace)
            ids = turns.ids(which, WINDOW)
            window = turns.get(in_view or ids)
            if len(ids) == WINDOW:  # the newest need not wait for a long timeline's older turns
                if not in_view:
                    older = known[: known.index(ids[0])] if ids[0] in known else ()
                    run.send(show, [*older, *ids], window)
                ids = turns.ids(which)
            return ids, window

        def show(ids: list[int], window: list[Turn]) -> None:
            self._fetching.cancel()
            empty = "No turn matches. {back} clears the filter." if typed else _NO_TURNS
            newest, self.applied = self._follow or typed != self.applied, typed
            self.rows.show(ids, self.desk.hint(empty), len(ids) - 1 if newest else None)
            self._keep([], window)

        def done(found: tuple[list[int], list[Turn]]) -> None:
            show(*found)
            if self._behind:
                self._catch_up()

        self._listing.start(work, done, self._failed, delay)

    def _failed(self, error: InspectorError) -> None:
        self.rows.say(problem(error))


_NO_TURNS = (
    "No turns yet. They appear here as your agent runs: `honcho-inspector install hermes` or `install claude`"
    " connects it. {preview} previews what a prompt would be told; {conclusions} goes to the conclusions."
)


def _parse(typed: str) -> TurnFilter:
    terms = {name.lower(): value for name, value in _TERM.findall(typed) if value}
    outcome = terms.get("outcome", "").lower()
    fitting = [known for known in Outcome if known.startswith(outcome)]
    if not fitting:
        raise Invalid(f"An outcome is one of: {', '.join(Outcome)}.")
    return TurnFilter(
        host=terms.get("host", "").lower() or None,
        session=terms.get("session"),
        outcome=fitting[0] if outcome else None,
        text=_TERM.sub("", typed).strip() or None,
    )
