"""What memory cost a conversation, as small plots."""

from collections.abc import Sequence

from textual.app import ComposeResult
from textual.content import Content

from inspector.diagnose.cost import Cost, cost, plot
from inspector.journal.turns import TurnFilter
from inspector.model import Turn
from inspector.text import count
from inspector.tui.desk import Desk
from inspector.tui.look import ACCENT, BLANK, BOLD, DIM, HOP, WARN, cell, duration, lines, plain, problem
from inspector.tui.pages.base import Page
from inspector.tui.widgets.text import Reader


class CostPage(Page):
    def __init__(self, desk: Desk, turn: Turn) -> None:
        super().__init__(desk, f"Cost · {turn.host} · {turn.session}")
        self._which = TurnFilter(host=turn.host, conversation=turn.conversation)
        self._reader = Reader(plain("Adding up…", DIM))

    def body(self) -> ComposeResult:
        yield self._reader

    def on_mount(self) -> None:
        turns = self.desk.service.journal.turns
        self.job.start(
            lambda _: cost(list(turns.each(self._which))), self._draw, lambda e: self._reader.show(problem(e))
        )

    def _draw(self, spent: Cost) -> None:
        width, top = max(10, self.app.size.width - 8), max(spent.tokens, default=0)
        stretch = max(1, min(4, width // max(1, len(spent.tokens))))
        known = [ms for ms in spent.blocked_ms if ms is not None]

        def chart(name: str, total: str, values: Sequence[int | None], tone: str, scale: int | None = None) -> Content:
            bars = "".join(bar * (stretch - 1) + (" " if stretch > 1 else bar) for bar in plot(values, width, scale))
            return lines([cell(name, 17, BOLD) + plain(total), plain(bars, tone), BLANK])

        blocked = f"{duration(sum(known))} in all, {duration(max(known))} at most" if known else "unknown"
        charts = [
            chart("Tokens", f"{sum(spent.tokens):,} in all, {top:,} at most", spent.tokens, ACCENT),
            chart("Repeated", f"{spent.repeated_share:.0%} of them", spent.repeated, WARN, top),
            chart("Time blocked", blocked, spent.blocked_ms, ACCENT),
            chart("Dialectic calls", f"{sum(spent.dialectic_calls):,}", spent.dialectic_calls, HOP),
        ]
        self.footnote(f"{count(len(spent.tokens), 'turn')}, oldest first · a dot is nothing, ? is unknown")
        self._reader.show(lines(charts))
