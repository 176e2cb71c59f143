"""What a prompt would be told now."""

from textual.app import ComposeResult

from inspector.diagnose.replay import preview
from inspector.model import Turn
from inspector.tui.desk import Desk
from inspector.tui.look import DIM, plain, problem
from inspector.tui.pages.base import Page
from inspector.tui.pages.turn import LineRows
from inspector.tui.widgets.text import Field, Note
from inspector.tui.widgets.turns import explained


class PreviewPage(Page):
    def __init__(self, desk: Desk) -> None:
        super().__init__(desk, "Preview")
        self._field, self._summary, self.rows = Field("A prompt"), Note(classes="summary"), LineRows(desk)

    def body(self) -> ComposeResult:
        yield from (self._field, self._summary, self.rows)

    def on_mount(self) -> None:
        self.footnote("in a new conversation · nothing is recorded or paid for")
        self.rows.say(plain("Type a prompt and press enter, to see what the agent would be told now.", DIM))

    def on_input_submitted(self) -> None:
        service, prompt, scope = self.desk.service, self._field.value, self.desk.scope

        def done(turn: Turn) -> None:
            self._summary.show(explained(turn))
            self.rows.tell(turn, [])

        self._summary.show()
        self.rows.say(plain("Recalling…", DIM))
        peer = scope.observed if scope else None
        self.job.start(lambda _: preview(service, prompt, peer), done, lambda error: self.rows.say(problem(error)))
