"""The keys: first those of the place that the user came from, then all."""

from collections.abc import Collection

from textual.app import ComposeResult

from inspector.tui.desk import Desk
from inspector.tui.keys import KEYS, SECTIONS
from inspector.tui.look import ACCENT, BLANK, DIM, HEADING, cell, lines, plain
from inspector.tui.pages.base import Page
from inspector.tui.widgets.text import Reader

_STORY = (
    "To fix a wrong answer: pick its turn on the timeline, {open}, pick the line, {open}, then {edit} or {delete}."
    " The agent is corrected on its next turn."
)


class HelpPage(Page):
    def __init__(self, desk: Desk, here: Collection[str]) -> None:
        super().__init__(desk, "Help")
        self._here = [name for name in KEYS if name in here]

    def body(self) -> ComposeResult:
        parts = [plain(self.desk.hint(_STORY))]
        for heading, names in {"Here": self._here, **SECTIONS}.items():
            parts += [BLANK, plain(heading, HEADING)] if names else []
            for name in names:
                keys = cell(" ".join(self.desk.keys[name]), 17, ACCENT)
                parts.append(keys + cell(KEYS[name].does, 41) + plain(name, DIM))
        self.footnote('remap in config.toml by the last column: keys = { edit = "ctrl+e" }')
        yield Reader(lines(parts))
