"""Dialogs that change no memory: a directory's route, an export, and quitting."""

from pathlib import Path
from typing import ClassVar

from textual.app import ComposeResult

from inspector.config import directories, paths
from inspector.errors import Invalid
from inspector.model import Progress
from inspector.tui.desk import Desk
from inspector.tui.dialogs.form import Form, Work
from inspector.tui.keys import bind
from inspector.tui.look import DIM, plain
from inspector.tui.widgets.text import Choice, Field, Note
lazy from inspector.service.transfer.exporter import export

_ROUTES = {
    "isolate": "This project gets a workspace of its own.",
    "directory": "This directory goes to the workspace below.",
    "tree": "Everything under this directory goes to the workspace below.",
    "pooled": "This project stays in the default workspace, with no reminder.",
    "forget": "What config.toml says about this directory is removed.",
}


class Route(Form):
    BINDINGS: ClassVar = bind("previous_choice", next_choice="kind of route")
    WRITES_MEMORY = False

    def __init__(self, desk: Desk) -> None:
        super().__init__(desk, "Route a directory, for Claude Code", "Save")
        self._directory = Field("A directory", str(desk.config.request.cwd))
        self._workspace = Field("The workspace's name")
        self._kind, self._meaning = Choice(list(_ROUTES), "isolate"), Note()

    def body(self) -> ComposeResult:
        route = self.desk.config.route
        yield Note(plain(f"Now {route.reason}." if route else "", DIM))
        yield from (self._directory, self._kind, self._meaning, self._workspace)

    def on_mount(self) -> None:
        self.on_choice_changed()

    def on_choice_changed(self) -> None:
        self._meaning.show(plain(_ROUTES[self._kind.value]))
        self._workspace.display = self._kind.value in ("directory", "tree")

    def action_next_choice(self) -> None:
        self._kind.step(1)

    def action_previous_choice(self) -> None:
        self._kind.step(-1)

    def work(self) -> Work:
        request, kind = self.desk.config.request, self._kind.value
        typed, workspace = self._directory.value.strip(), self._workspace.value.strip()

        def save(progress: Progress) -> str:
            directory = paths.absolute(request, typed)
            if kind != "forget" and not directory.is_dir():
                raise Invalid(f"{directory} is no directory. Check the path.")
            if kind in ("directory", "tree"):
                directories.route(request, directory, workspace, tree=kind == "tree")
            else:
                change = {
                    "isolate": directories.isolate,
                    "pooled": directories.keep_pooled,
                    "forget": directories.forget,
                }
                change[kind](request, directory)
            return "Saved. New chats in that directory follow it; a running chat keeps its route."

        return save


class Export(Form):
    WRITES_MEMORY = False

    def __init__(self, desk: Desk) -> None:
        workspace = desk.service.place.workspace
        super().__init__(desk, f"Export {workspace} to a file", "Export")
        self._file = Field("A file", f"{workspace}.jsonl")
        self._warned: Path | None = None

    def body(self) -> ComposeResult:
        yield self._file

    def work(self) -> Work:
        typed = self._file.value.strip()

        def save(progress: Progress) -> str:
            path = paths.absolute(self.desk.config.request, typed)
            if path.is_file() and self._warned != path:
                self._warned = path
                raise Invalid(f"{path} exists. Confirm again to replace it.")
            return f"Exported {export(self.service, path, progress)} to {path}."

        return save


class Quit(Form):
    WRITES_MEMORY = False

    def __init__(self, desk: Desk, why: str) -> None:
        super().__init__(desk, "Quit?", "Quit", risky=True)
        self._why = why

    def body(self) -> ComposeResult:
        yield Note(plain(self._why))

    def action_save(self) -> None:
        self.app.exit()
