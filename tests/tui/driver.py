"""A user at the keyboard, for tests, screenshots and benchmarks."""

import asyncio
import threading
import time
from contextlib import asynccontextmanager

from textual._xterm_parser import XTermParser
from textual.events import Key

from inspector.tui.app import Inspector
from inspector.tui.jobs import JOB

PATIENCE = 20
_CODES = {"enter": "\r", "ctrl+s": "\x13", "ctrl+u": "\x15", "ctrl+o": "\x0f", "ctrl+t": "\x14"}


class User:
    def __init__(self, pilot):
        self.pilot, self.app = pilot, pilot.app

    @property
    def screen(self):
        """The text on the screen."""
        return "\n".join(strip.text for strip in self.app.screen._compositor.render_strips())

    def sees(self, text):
        """Also where it wraps inside a full-width border."""
        return text in self.screen or text in " ".join(
            self.screen.translate(dict.fromkeys(map(ord, "│┃▌"), " ")).split()
        )

    async def until(self, condition):
        """Wait for a function to hold, or for a text to show."""
        deadline = time.monotonic() + PATIENCE
        while not (self.sees(condition) if isinstance(condition, str) else condition()):
            assert time.monotonic() < deadline, f"Waited in vain for {condition!r}:\n{self.screen}"
            await asyncio.sleep(0.02)

    async def settle(self):
        """Wait until no job runs and the app has heard of all that is in the journal."""
        desk, calm = self.app.desk, 0
        journal = desk.service.journal

        def still():
            if self.app.keyboard.busy or any(thread.name == JOB for thread in threading.enumerate()):
                return False
            heard = desk.revision, desk.sequence
            return desk.journal_error or heard == (journal.turns.revision(), journal.changes.sequence())

        while calm < 2:
            await self.until(still)
            await self.pilot.pause(0.01)
            calm = calm + 1 if still() else 0

    async def press(self, *keys):
        for key in keys:
            await self.pilot.press(key)
            await self.settle()

    def burst(self, *keys):
        """All at once, as a terminal delivers them from a script. A word that is no key's name is typed."""
        for word in keys:
            for event in XTermParser().feed(_CODES.get(word, word)) if word != "escape" else [Key(word, "\x1b")]:
                self.app.post_message(event.set_sender(self.app))

    async def type(self, text):
        """As one paste, which is quicker than a key at a time."""
        focused = self.app.focused
        (getattr(focused, "insert_text_at_cursor", None) or focused.insert)(text)
        await self.settle()


@asynccontextmanager
async def using(config, size=(120, 36), settle=True, **options):
    async with Inspector(config, **options).run_test(size=size, notifications=True) as pilot:
        user = User(pilot)
        if settle:
            await user.settle()
        yield user
