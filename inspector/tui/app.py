"""The app. It only wires the desk, the board, the theme and the keys together."""

import time
from collections.abc import Callable

from textual import events
from textual.app import App
from textual.binding import Binding
from textual.theme import Theme
lazy from rich.traceback import Traceback

from inspector.config.settings import Config
from inspector.tui.board import Board
from inspector.tui.desk import Desk
from inspector.tui.jobs import Job
from inspector.tui.keyboard import Keyboard
from inspector.tui.keys import KEYS, SECTIONS
lazy from inspector.config.edit import set_values
lazy from inspector.tui.dialogs.palette import Jump, Palette
lazy from inspector.tui.dialogs.setup import Quit
lazy from inspector.tui.pages.help import HelpPage

DARK = Theme(
    "inspector-dark", "#6f9fd8", accent="#b294d8", warning="#dcae5f", error="#e07a7a", success="#7fb98a",
    foreground="#d9dee6", background="#171b22", surface="#1e242d", panel="#29313d",
)  # fmt: skip
LIGHT = Theme(
    "inspector-light", "#3a72b8", accent="#8a5cc0", warning="#c07a10", error="#cc4444", success="#3a9455",
    foreground="#1f2630", background="#fafaf7", surface="#f0f0ec", panel="#e2e4e6", dark=False,
)  # fmt: skip


class Inspector(App[None]):
    TITLE = "honcho-inspector"
    CSS_PATH = "app.tcss"
    ESCAPE_TO_MINIMIZE = False
    ENABLE_COMMAND_PALETTE = False  # Textual's finds its commands too late for a quick `:q`

    def __init__(self, config: Config, banner: str = "", clock: Callable[[], float] = time.time) -> None:
        super().__init__()
        self.desk, self._banner = Desk(self, config, clock), banner
        self.keyboard = Keyboard(self.desk, super().on_event)
        self._saving_theme = Job(self)
        self.animation_level = "none"
        self.register_theme(DARK)
        self.register_theme(LIGHT)
        self._kept_theme = config.settings.theme if config.settings.theme in self.available_themes else DARK.name
        self.theme = self._kept_theme

    def get_default_screen(self) -> Board:
        self._board = Board(self.desk, self._banner)
        return self._board

    async def on_event(self, event: events.Event) -> None:
        if isinstance(event, events.Key | events.Paste) and not event.is_forwarded:
            self.keyboard.take(event)
        else:
            await super().on_event(event)

    def on_mount(self) -> None:
        config = self.desk.config
        if keys := {name: keys for name, keys in config.settings.keys.items() if name in KEYS and keys.strip()}:
            self.set_keymap(keys)
        warnings = [*config.warnings]
        warnings += [
            f"keys.{name} in config.toml is no key's id. Help lists them."
            for name in config.settings.keys.keys() - KEYS
        ]
        if self.theme != config.settings.theme:
            warnings.append(f"There is no theme {config.settings.theme!r}. The command palette lists them.")
        for warning in warnings:
            self.desk.say(warning, "warning")
        self.theme_changed_signal.subscribe(self, self._keep_theme)

    def get_key_display(self, binding: Binding) -> str:
        return super().get_key_display(binding).replace("⏎", "enter").replace("^", "ctrl+")

    def action_commands(self) -> None:
        self.push_screen(Palette(self.desk, self.screen))

    def action_jump(self) -> None:
        self.push_screen(Jump(self.desk))

    async def action_go(self, pane: str) -> None:
        while self.screen is not self._board:
            self.pop_screen()
        await self._board.action_pane(pane)

    def action_help(self) -> None:
        if not isinstance(self.screen, HelpPage):
            near = (each for each in self.screen.active_bindings.values() if not isinstance(each.node, Board | App))
            here = {each.binding.id or "" for each in near} - {*SECTIONS["Move"], *SECTIONS["App"]}
            self.push_screen(HelpPage(self.desk, here))

    def action_theme(self) -> None:
        self.theme = LIGHT.name if self.current_theme.dark else DARK.name

    async def action_quit(self) -> None:
        if any(getattr(screen, "unsaved", False) for screen in self.screen_stack):
            why = "What you typed is not saved."
        elif self.desk.writes:
            why = "A change is still being made. If you quit, the history can finish or undo it."
        else:
            why = ""
        if why and not isinstance(self.screen, Quit):
            Quit(self.desk, why).open()
        else:
            self.exit()

    def _fatal_error(self) -> None:
        """Textual's report shows every local variable, and so keys and stored text."""
        self.panic(Traceback(width=None))

    def _keep_theme(self, theme: Theme) -> None:
        request = self.desk.config.request
        if theme.name != self._kept_theme and not request.read_only:
            self._kept_theme = theme.name
            self._saving_theme.start(
                lambda _: set_values(request, {"theme": theme.name}, None), bool, self.desk.complain, 0.1
            )
