"""The offer to take other observers' copies along."""

from concurrent.futures import Future

from textual.widgets import Checkbox

from inspector.errors import InspectorError
from inspector.model import Conclusion
from inspector.service import Service
from inspector.tui.jobs import Job, Run
from inspector.tui.look import plain, problem


class Copies(Checkbox):
    """Ticked for one conclusion. Not for several: those may be the very copies that are being cleared out."""

    def __init__(self, service: Service, rows: list[Conclusion]) -> None:
        super().__init__("", len(rows) == 1, compact=True)
        self._service, self._rows = service, rows
        self._found = Future[list[Conclusion]]()
        self._words = "Take other observers' copies along (looking…)"

    def on_mount(self) -> None:
        def work(run: Run) -> list[Conclusion]:
            copies: list[Conclusion] = []
            try:
                copies = self._service.copies(self._rows)
            finally:
                self._found.set_result(copies)
            return copies

        def done(copies: list[Conclusion]) -> None:
            observers = ", ".join(sorted({copy.observer for copy in copies})[:5])
            self._words = f"Take {len(copies):,} {'copy' if len(copies) == 1 else 'copies'} along, held by {observers}"
            self.display = bool(copies)
            self.watch_value()

        def failed(error: InspectorError) -> None:
            self.disabled, self.label = True, problem(f"Copies are left as they are: {error}")

        self.watch_value()
        Job(self).start(work, done, failed)

    def watch_value(self) -> None:
        super().watch_value()
        self.BUTTON_INNER = "✓" if self.value else " "  # Textual tells the two apart by colour alone
        self.label = plain(getattr(self, "_words", ""))

    def along(self) -> list[Conclusion]:
        """For the thread that makes the change: it waits for the search."""
        return self._found.result() if self.value else []
