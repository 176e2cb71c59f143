"""Getting anywhere: by a command's name, or by a pane's key."""

from collections.abc import Callable
from functools import partial
from typing import Any, ClassVar, NamedTuple

from textual import events
from textual.app import ComposeResult
from textual.containers import Vertical
from textual.content import Content
from textual.screen import ModalScreen, Screen

from inspector.tui.desk import Desk
from inspector.tui.keys import KEYS, PANES, SECTIONS, bind
from inspector.tui.look import ACCENT, DIM, HEADING, cell, lines, plain
from inspector.tui.widgets.bars import KeyBar
from inspector.tui.widgets.rows import Rows
from inspector.tui.widgets.text import Field, Note, clickable

_OTHER_NAMES = {"workspaces": ("peers",), "timeline": ("turns",), "quit": ("q", "q!", "exit")}


class Command(NamedTuple):
    names: tuple[str, ...]
    does: str
    key: str
    run: Callable[[], object]


class Overlay(ModalScreen[None]):
    BINDINGS: ClassVar = bind(back="cancel")

    def __init__(self, desk: Desk, title: str) -> None:
        super().__init__()
        self.desk, self.box = desk, Vertical(classes="box")
        self.box.border_title = plain(title, HEADING)
        desk.app.clear_notifications()

    def action_back(self) -> None:
        if self.app.screen is self:
            self.dismiss()

    def leave(self, then: Callable[[], object]) -> None:
        self.action_back()
        self.app.call_later(then)


class Palette(Overlay):
    """Whatever has a key on the screen below, but for moving about."""

    BINDINGS: ClassVar = [("down,ctrl+n", "step(1)"), ("up,ctrl+p", "step(-1)")]

    def __init__(self, desk: Desk, below: Screen[Any]) -> None:
        super().__init__(desk, "Commands")
        app = desk.app
        actions = {name: partial(app.run_action, f"go({name!r})") for name in PANES}
        for node, binding, enabled, _ in below.active_bindings.values():
            if enabled and binding.id and binding.id not in (*SECTIONS["Move"], "commands"):
                actions[binding.id] = partial(app.run_action, binding.action, node)
        actions |= {"quit": partial(app.run_action, "quit"), "help": partial(app.run_action, "help")}
        self._commands = [
            Command((name, *_OTHER_NAMES.get(name, ())), key.does, desk.keys[name][0], actions[name])
            for name, key in KEYS.items()
            if name in actions
        ]
        self._commands += [
            Command((name,), f"Theme: {name}", "", partial(setattr, app, "theme", name))
            for name in sorted(app.available_themes)
        ]
        self._field = Field("peers, search, export, q…")
        self.rows = Rows[Command](_line)
        self.rows.can_focus = False

    def compose(self) -> ComposeResult:
        with self.box:
            yield from (self._field, self.rows)
        yield KeyBar(self.desk)

    def on_input_changed(self) -> None:
        typed = self._field.value.strip().lower()
        fitting = [
            each
            for each in self._commands
            if all(word in " ".join((*each.names, each.does)).lower() for word in typed.split())
        ]
        fitting.sort(key=lambda each: (typed not in each.names, not any(x.startswith(typed) for x in each.names)))
        self.rows.show(fitting, "No command here has those words.", 0)

    on_mount = on_input_changed

    def on_input_submitted(self) -> None:
        self.rows.action_open()

    def on_rows_opened(self, event: Rows.Opened) -> None:
        self.leave(event.item.run)

    def action_step(self, by: int) -> None:
        self.rows.go(self.rows.cursor + by)


class Jump(Overlay):
    """A pane's key works here even where it would have been typed into a field, or a page covers the panes."""

    def __init__(self, desk: Desk) -> None:
        super().__init__(desk, "Jump to")

    def compose(self) -> ComposeResult:
        labels = (
            clickable(cell(self.desk.keys[name][0], 4, HEADING) + plain(KEYS[name].does), f"screen.go({name!r})")
            for name in PANES
        )
        with self.box:
            yield Note(lines(labels))
        yield KeyBar(self.desk)

    def on_key(self, event: events.Key) -> None:
        if name := next((name for name in PANES if {event.key, event.character} & {*self.desk.keys[name]}), None):
            event.stop()
            self.action_go(name)

    def action_go(self, name: str) -> None:
        self.leave(partial(self.app.run_action, f"go({name!r})"))


def _line(command: Command, width: int) -> Content:
    return cell(command.does, width - 25) + cell(command.names[0], 16, DIM) + cell(command.key, 9, ACCENT, right=True)
