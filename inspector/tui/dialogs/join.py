"""Making one peer of a person who is split over several."""

from collections.abc import Callable, Sequence
from typing import ClassVar

from textual.app import ComposeResult

from inspector.config.edit import set_values
from inspector.config.load import load
from inspector.model import Progress, Scope, Where
from inspector.service import edits
from inspector.service.detect.peers import aliases
from inspector.text import count
from inspector.tui.desk import Desk
from inspector.tui.dialogs.form import Form, Work
from inspector.tui.keys import bind
from inspector.tui.look import DIM, lines, plain
from inspector.tui.widgets.text import Choice, Note


class Join(Form):
    BINDINGS: ClassVar = bind("previous_choice", next_choice="main peer")

    def __init__(self, desk: Desk, peers: Sequence[str]) -> None:
        super().__init__(desk, f"Join {count(len(peers), 'peer')} into one?", "Join")
        self._main, self._plan = Choice(peers, peers[0], "main peer "), Note()

    @property
    def _others(self) -> list[str]:
        return [peer for peer in self._main.options if peer != self._main.value]

    def body(self) -> ComposeResult:
        yield from (self._main, self._plan)

    def on_choice_changed(self) -> None:
        main, others = self._main.value, self._others
        saved = ", ".join(f"{name} = {main}" for name in aliases(main, others))
        steps = (
            plain(f"The conclusions about {', '.join(others)} move to {main}."),
            plain(f"user_peer_aliases in config.toml gains {saved}."),
            plain("Messages and cards stay where they are. An undo takes back the move, and leaves the alias.", DIM),
        )
        self._plan.show(lines(steps))

    on_mount = on_choice_changed

    def action_next_choice(self) -> None:
        self._main.step(1)

    def action_previous_choice(self) -> None:
        self._main.step(-1)

    def ask(self, then: Callable[[], object]) -> None:
        def joined() -> None:
            then()
            if (scope := self.desk.scope) and scope.observed in self._others:  # which is empty now
                main = self._main.value
                self.desk.look_at(Scope(main if scope.observer == scope.observed else scope.observer, main))

        self.open(joined)

    def work(self) -> Work:
        service, main, others = self.service, self._main.value, self._others
        request, host = service.config.request, service.config.host

        def join(progress: Progress) -> str:
            known = load(request).settings.user_peer_aliases
            set_values(request, {"user_peer_aliases": known | aliases(main, others)}, host)
            rows = [row for peer in others for row in service.conclusions(Where(peer))]
            moved = edits.move(service, rows, None, main, progress).done if rows else 0
            return f"Saved the alias, and moved {count(moved, 'conclusion')} to {main}."

        return join
