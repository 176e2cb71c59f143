"""Workspaces, their peers, and who observes whom."""

from typing import ClassVar, NamedTuple

from textual import events
from textual.app import ComposeResult
from textual.content import Content

from inspector.errors import InspectorError
from inspector.model import Scope
from inspector.service import Service
from inspector.tui.desk import Desk
from inspector.tui.jobs import Job
from inspector.tui.keys import bind
from inspector.tui.look import BOLD, DIM, HEADING, cell, plain, problem
from inspector.tui.panes.base import Pane
from inspector.tui.widgets.rows import Rows


class Node(NamedTuple):
    workspace: str
    peer: str = ""
    observer: str = ""
    conclusions: int | None = None


class Tree(Rows[Node]):
    BINDINGS: ClassVar = bind(open="look here")

    def on_click(self, event: events.Click) -> None:
        self.call_later(self.action_open)


class WorkspacesPane(Pane):
    NAME = "workspaces"

    def __init__(self, desk: Desk) -> None:
        super().__init__(desk)
        self.rows = Tree(self._line, lambda node: node[:3])
        self._job = Job(self)
        self._listed: Service | None = None

    @property
    def entry(self) -> Tree:
        return self.rows

    def compose(self) -> ComposeResult:
        yield self.rows

    def on_mount(self) -> None:
        self.desk.changed.subscribe(self, lambda _: self._list(0.2), immediate=True)
        self.desk.learned.subscribe(self, lambda _: self._list(), immediate=True)

    def moved(self) -> None:
        self.rows.refresh()
        if self.desk.error or not self.desk.waiting.endswith("…"):
            self._list()
        else:
            self._job.cancel()
            self.rows.say(plain(self.desk.waiting, DIM))

    def on_rows_opened(self, event: Rows.Opened) -> None:
        desk, node = self.desk, event.item
        if not node.peer:
            desk.open_workspace(node.workspace)
        elif node.observer:
            desk.look_at(Scope(node.observer, node.peer))
        else:
            ai_view = desk.scope and desk.scope.observer != desk.scope.observed and desk.config.ai_is_observer
            desk.look_at(Scope(desk.scope.observer if desk.scope and ai_view else node.peer, node.peer), everyone=True)

    def _list(self, delay: float = 0) -> None:
        service, connected, scope = self.desk.service, self.desk.connected, self.desk.scope

        def done(nodes: list[Node]) -> None:
            here = next((n for n, node in enumerate(nodes) if self._is_here(node)), 0)
            cursor = None if self._listed is service else here
            self._listed = service
            self.rows.show(nodes, "No workspace yet. Import an export, or run `honcho-inspector setup`.", cursor)

        def failed(error: InspectorError) -> None:
            self.rows.say(
                problem(self.desk.hint("Not available. {refresh} tries again.") if self.desk.error else error)
            )

        self._job.start(lambda _: _nodes(service, connected, scope), done, failed, delay)

    def _is_here(self, node: Node) -> bool:
        scope = self.desk.scope
        return scope is not None and node[1:3] == (scope.observed, "" if self.desk.everyone else scope.observer)

    def _line(self, node: Node, width: int) -> Content:
        if not node.peer:
            is_open = self.desk.connected and node.workspace == self.desk.service.place.workspace
            return plain("▾ " if is_open else "▸ ", DIM) + cell(node.workspace, width - 2, BOLD if is_open else "")
        here, number = self._is_here(node), f" {node.conclusions:,}"
        lead = ("   " if node.observer else " ") + ("● " if here else "  ")
        name = f"by {node.observer}" if node.observer else node.peer
        tone = HEADING if here else DIM if node.observer else ""
        return plain(lead, tone) + cell(name, width - len(lead) - len(number), tone) + plain(number, DIM)


def _nodes(service: Service, connected: bool, scope: Scope | None) -> list[Node]:
    here = service.place.workspace
    nodes = []
    for workspace in dict.fromkeys([*([here] if connected else []), *sorted(service.workspaces())]):
        nodes.append(Node(workspace))
        if connected and workspace == here:
            observers: dict[str, dict[str, int]] = {peer.id: {} for peer in service.peers()}
            for (observer, observed), number in (({scope: 0} if scope else {}) | service.scopes()).items():
                observers.setdefault(observed, {})[observer] = number
            for peer, counts in sorted(observers.items()):
                nodes.append(Node(here, peer, "", sum(counts.values())))
                nodes += [Node(here, peer, *counted) for counted in sorted(counts.items())]
    return nodes
