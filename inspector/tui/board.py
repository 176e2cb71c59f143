"""The main screen: the panes, and the keys that work from all of them."""

from collections.abc import Callable
from dataclasses import replace
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Horizontal, Vertical
from textual.screen import Screen

from inspector.config.load import load
from inspector.config.settings import Config, Request
from inspector.tui.desk import Desk
from inspector.tui.jobs import Job
from inspector.tui.keys import KEYS, PANES, bind
from inspector.tui.look import BLANK, WARN, plain, problem
from inspector.tui.panes.base import TABS, Pane
from inspector.tui.panes.card import CardPane
from inspector.tui.panes.conclusions import ConclusionsPane
from inspector.tui.panes.timeline import TimelinePane
from inspector.tui.panes.workspaces import WorkspacesPane
from inspector.tui.widgets.bars import KeyBar, StatusBar
from inspector.tui.widgets.text import Note
lazy from inspector.service.history import pick
lazy from inspector.tui.dialogs.editor import AddConclusion
lazy from inspector.tui.dialogs.removal import DeleteById
lazy from inspector.tui.dialogs.setup import Export, Route
lazy from inspector.tui.dialogs.undo import undo
lazy from inspector.tui.pages.doctor import DoctorPage
lazy from inspector.tui.pages.history import HistoryPage
lazy from inspector.tui.pages.preview import PreviewPage
lazy from inspector.tui.panes.ask import AskPane
lazy from inspector.tui.panes.review import ReviewPane
lazy from inspector.tui.panes.search import SearchPane

_LATER: dict[str, Callable[[Desk], Pane]] = {
    "search": lambda desk: SearchPane(desk),
    "review": lambda desk: ReviewPane(desk),
    "ask": lambda desk: AskPane(desk),
}
_NEED_A_WORKSPACE = ("add", "delete_id", "undo", "history", "export", "preview")


class Board(Screen[None], inherit_bindings=False):
    AUTO_FOCUS = "#timeline Rows"
    ALLOW_IN_MAXIMIZED_VIEW = "StatusBar, KeyBar"
    HORIZONTAL_BREAKPOINTS = [(0, "-narrow"), (120, "-wide")]  # noqa: RUF012
    VERTICAL_BREAKPOINTS = [(0, "-short"), (36, "-tall")]  # noqa: RUF012
    BINDINGS: ClassVar = [
        *(Binding(KEYS[name].keys, f"pane({name!r})", id=name) for name in PANES),
        *bind("next_pane", "previous_pane", "next_tab", "previous_tab", "grow", "shrink", "refresh", undo="undo"),
        *bind("add", "delete_id", "history", "preview", "doctor", "host", "route", "export"),
        *bind("theme", on="app.", commands="commands", quit="quit", jump="jump", help="help"),
        ("escape", "shrink"),
        ("ctrl+c", "copy_text"),
    ]

    def __init__(self, desk: Desk, banner: str) -> None:
        super().__init__()
        self.desk, self._banner = desk, banner
        self._alert = Note(classes="alert")
        self._right = Vertical(CardPane(desk), ConclusionsPane(desk), id="right")
        self._tab = TABS[0]
        self._job = Job(self)

    @property
    def coming(self) -> bool:
        return self._job.running

    def compose(self) -> ComposeResult:
        yield StatusBar(self.desk)
        yield Note(plain(self._banner), "banner")
        yield self._alert
        yield Horizontal(WorkspacesPane(self.desk), self._right, id="top")
        yield TimelinePane(self.desk)
        yield KeyBar(self.desk)

    def on_mount(self) -> None:
        self.desk.status.subscribe(self, lambda _: self._warn(), immediate=True)
        self.call_after_refresh(self.desk.start)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return self.desk.connected or action not in _NEED_A_WORKSPACE

    async def action_pane(self, name: str) -> None:
        zoomed = self.maximized is not None
        self.minimize()
        if name in TABS:
            if not self.query(f"#{name}"):  # made when first wanted, which keeps the first frame quick
                await self._right.mount(_LATER[name](self.desk))
            self._tab = name
            for pane in self.query(Pane):
                pane.display = name == pane.NAME or pane.NAME not in TABS
        self.query_one(TimelinePane).make_room(name in TABS)
        self.set_focus(self.query_one(f"#{name}", Pane).entry)
        if zoomed:
            self.action_grow()

    async def action_next_pane(self, step: int = 1) -> None:
        order = ["workspaces", "card", self._tab, "timeline"]
        pane = self._pane()
        await self.action_pane(order[(order.index(pane.NAME) + step) % len(order)] if pane else order[-1])

    async def action_previous_pane(self) -> None:
        await self.action_next_pane(-1)

    async def action_next_tab(self, step: int = 1) -> None:
        await self.action_pane(TABS[(TABS.index(self._tab) + step) % len(TABS)])

    async def action_previous_tab(self) -> None:
        await self.action_next_tab(-1)

    def action_grow(self) -> None:
        if self.maximized:
            self.minimize()
        elif pane := self._pane():
            self.maximize(pane, container=False)

    def action_shrink(self) -> None:
        self.minimize()

    def action_refresh(self) -> None:
        self.desk.refresh()

    def action_add(self) -> None:
        if self.desk.scope:
            AddConclusion(self.desk, self.desk.scope).open()

    def action_delete_id(self) -> None:
        DeleteById(self.desk).ask()

    def action_undo(self) -> None:
        desk, service = self.desk, self.desk.service
        self._job.start(lambda _: pick(service), lambda change: undo(desk, change).open(), desk.complain)

    def action_history(self) -> None:
        self.app.push_screen(HistoryPage(self.desk))

    def action_preview(self) -> None:
        self.app.push_screen(PreviewPage(self.desk))

    def action_doctor(self) -> None:
        self.app.push_screen(DoctorPage(self.desk))

    def action_export(self) -> None:
        Export(self.desk).open()

    def action_route(self) -> None:
        config = self.desk.config
        Route(self.desk).open(lambda: self._follow(config.request) if config.host == "claude" else None)

    def action_host(self) -> None:
        config = self.desk.config
        self._follow(replace(config.request, host="claude" if config.host == "hermes" else "hermes"))

    def _follow(self, request: Request) -> None:
        def done(config: Config) -> None:
            self.desk.connect(config)
            self.desk.say(f"Following {config.host}: {config.place.workspace} at {config.server}.")

        self._job.start(lambda _: load(request), done, self.desk.complain)

    def _pane(self) -> Pane | None:
        return next((node for node in (self.focused.ancestors if self.focused else ()) if isinstance(node, Pane)), None)

    def _warn(self) -> None:
        health = self.desk.health
        calm = health and health.calm
        if error := self.desk.journal_error or (health and health.error):
            self._alert.show(problem(error))
        else:
            self._alert.show(plain(f"! {health.warning}", WARN) if health and health.warning and not calm else BLANK)
        self.query_one(TimelinePane).entitle(health.warning if health and calm else "")
        self.refresh_bindings()
