"""Why a turn was not told something."""

from textual.app import ComposeResult

from inspector.diagnose.why import Why, why
from inspector.model import Turn
from inspector.text import clamp, one_line
from inspector.tui.desk import Desk, check_same_server
from inspector.tui.jobs import Run
from inspector.tui.look import BLANK, BOLD, DIM, HEADING, lines, plain, problem
from inspector.tui.pages.base import Page
from inspector.tui.widgets.text import Field, Note, Reader


class WhyPage(Page):
    def __init__(self, desk: Desk, turn: Turn) -> None:
        super().__init__(desk, f"Why was turn {turn.turn} of {turn.session} not told that?")
        self._turn = turn
        self._field = Field("What should the agent have known?")
        self._reader = Reader(plain("Type a few words of the fact, or a conclusion's id, then press enter.", DIM))

    def body(self) -> ComposeResult:
        yield Note(plain("prompt  ", DIM) + plain(clamp(one_line(self._turn.prompt), 200), BOLD), "summary")
        yield from (self._field, self._reader)

    def on_mount(self) -> None:
        self.desk.visit(self._turn)

    def on_input_submitted(self) -> None:
        service, text = self.desk.service, self._field.value

        def work(run: Run) -> Why:
            check_same_server(service, self._turn)
            return why(service, text, self._turn)

        def done(found: Why) -> None:
            parts = {"Cause": found.cause.replace("_", " ").capitalize(), "Evidence": found.evidence, "Fix": found.fix}
            self._reader.show(lines([*(plain(name, HEADING), plain(words), BLANK) for name, words in parts.items()]))

        self._reader.show(plain("Looking…", DIM))
        self.job.start(work, done, lambda error: self._reader.show(problem(error)))
