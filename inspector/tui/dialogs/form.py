"""A dialog that makes one change. It stays open, with all that was typed, until the change has been made."""

import threading
from collections.abc import Callable
from typing import ClassVar

from textual.app import ComposeResult
from textual.containers import Horizontal, Vertical
from textual.content import Content
from textual.screen import ModalScreen
from textual.widgets import Button

from inspector.errors import InspectorError
from inspector.model import Progress
from inspector.tui.desk import Desk
from inspector.tui.jobs import Job, Run
from inspector.tui.keys import bind
from inspector.tui.look import DIM, HEADING, meter, plain, problem
from inspector.tui.widgets.bars import KeyBar
from inspector.tui.widgets.text import Note

type Work = Callable[[Progress], str]  # returns what to tell the user
FEW = 10  # steps, which need no progress bar


class Cancelled(Exception):
    """Raised through `Progress`, which leaves the change as interrupted."""


class Form(ModalScreen[bool]):
    BINDINGS: ClassVar = [
        *bind(save="confirm", back="cancel"),
        ("left", "app.focus_previous"),
        ("right", "app.focus_next"),
    ]
    WRITES_MEMORY = True

    def __init__(self, desk: Desk, title: str, verb: str, *, risky: bool = False) -> None:
        super().__init__()
        self.desk, self.service = desk, desk.service
        self.status = Note()
        self.box = Vertical(classes="box risky" if risky else "box")
        self.box.border_title = plain(title, HEADING)
        self._ok = Button(verb, "error" if risky else "primary", id="ok", compact=True)
        self._cancel = Button("Cancel", id="cancel", compact=True)
        self._risky = risky
        self._stop: threading.Event | None = None  # set while the work runs
        self._long = False  # it shows progress, and a key must be able to stop it at once

    @property
    def unsaved(self) -> bool:
        return False

    @property
    def closing(self) -> bool:
        return self._stop is not None and not self._long

    def body(self) -> ComposeResult:
        raise NotImplementedError

    def work(self) -> Work:
        """Read the fields, and give what is to be done with them off the UI thread."""
        raise NotImplementedError

    def failed(self, error: InspectorError) -> None:
        self.status.show(problem(error))

    def open(self, then: Callable[[], object] = lambda: None) -> None:
        """`then` is called once the change has been made."""

        def closed(made: bool | None) -> None:
            if made:
                then()

        try:
            if self.WRITES_MEMORY:
                self.service.check_writable()
        except InspectorError as error:
            self.desk.complain(error)
        else:
            self.desk.app.clear_notifications()
            self.desk.app.push_screen(self, closed)

    def compose(self) -> ComposeResult:
        with self.box:
            yield from self.body()
            yield self.status
            yield Horizontal(self._cancel, self._ok, classes="buttons")
        yield KeyBar(self.desk)

    def on_mount(self) -> None:
        fields = self.query("Input, TextArea")
        self.set_focus(fields.first() if fields else self._cancel if self._risky else self._ok)

    def on_button_pressed(self, event: Button.Pressed) -> None:
        self.action_save() if event.button is self._ok else self.action_back()

    def on_input_submitted(self) -> None:
        self.action_save()

    def action_back(self) -> None:
        if self._stop:
            self._stop.set()
        if self.desk.app.screen is self:
            self.dismiss(False)

    def action_save(self) -> None:
        if self._stop:
            return
        desk, work = self.desk, self.work()
        stop = self._stop = threading.Event()

        def attempt(run: Run) -> str:
            def progress(done: int, total: int) -> None:
                if stop.is_set():
                    raise Cancelled
                if total > FEW:
                    self._long = True
                    run.send(self.status.show, plain(f"{meter(done, total)} · " + desk.hint("{back} stops")))

            try:
                message = work(progress)
                desk.expect(self.service)
                return message
            except Cancelled:
                stopped = "Stopped. {history} shows what was done, to finish or undo it."
                return desk.hint(stopped) if self.WRITES_MEMORY else "Stopped."

        def done(message: str) -> None:
            desk.writes -= 1
            if message:
                desk.say(message)
            if self in desk.app.screen_stack:
                while desk.app.screen is not self:  # a question about quitting, which is moot now
                    desk.app.pop_screen()
                self.dismiss(True)

        def failed(error: InspectorError) -> None:
            desk.writes -= 1
            self._stop = None
            desk.complain(error) if stop.is_set() else self.failed(error)

        desk.writes += 1
        self.status.show(plain("Working…", DIM))
        Job(desk.app).start(attempt, done, failed)  # the app's, so that the outcome is told even after a cancel


class Confirm(Form):
    def __init__(self, desk: Desk, title: str, text: Content, verb: str, work: Work, *, risky: bool = True) -> None:
        super().__init__(desk, title, verb, risky=risky)
        self._text, self._work = text, work

    def body(self) -> ComposeResult:
        yield Note(self._text)

    def work(self) -> Work:
        return self._work
