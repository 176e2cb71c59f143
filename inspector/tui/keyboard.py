"""Keys take effect one at a time, each on what the one before it has left on the screen.

Textual hands a key to whatever has the focus when it arrives, and runs its binding some time later, so a burst
overtakes itself. Around the focus, a widget or screen can say that it is not ready:

- `coming`: what its keys act on is on its way. A key typed ahead gives it a moment, and then goes through.
- `closing`: it is a dialog that is saving. The same, for every key.
- `opening`: an editor is on its way. What is typed is kept for that editor; going back gives both up.
"""

import asyncio
import time
from collections import deque
from collections.abc import Awaitable, Callable, Iterable

from textual import events
from textual.dom import DOMNode

from inspector.tui.desk import Desk
from inspector.tui.keys import SECTIONS

type Typed = events.Key | events.Paste

MOMENT, TICK = 1.0, 0.005  # seconds
ROUNDS = 12  # so that a stream of other messages can't hold a key up
_TAKE_TEXT = ("edit", "add", "delete_id", "move", "filter", "why", "preview", "what_if", "export", "route", "commands")
_NEED_NO_ROW = (*SECTIONS["Panes"], *SECTIONS["App"], "back", "filter", "next_choice", "previous_choice", "history")


class Keyboard:
    def __init__(self, desk: Desk, deliver: Callable[[Typed], Awaitable[None]]) -> None:
        self._desk, self._app, self._deliver = desk, desk.app, deliver
        self._queue = deque[Typed]()
        self._patient_until = time.monotonic() + MOMENT
        self.busy = False

    def take(self, event: Typed) -> None:
        self._queue.append(event)
        if not self.busy:
            self.busy = True
            self._app.run_worker(self._work(), "keyboard")

    async def _work(self) -> None:
        while self._queue:
            event = self._queue.popleft()
            while self._is_early(event) and time.monotonic() < self._patient_until:
                await self._settle(TICK)
            wants_text = self._means(event, _TAKE_TEXT) and not self._typing()
            if not self._is_early(event):
                self._patient_until = time.monotonic() + MOMENT
            await self._deliver(event)
            await self._settle()
            if wants_text:
                await self._expect_text()
        self.busy = False

    async def _expect_text(self) -> None:
        """If nothing opens to take it, what was typed is dropped: text must not act as commands."""

        def leaves(event: Typed) -> bool:
            return isinstance(event, events.Key) and (event.key == "ctrl+q" or self._means(event, ["back"]))

        while self._says("opening") and not (any(map(leaves, self._queue)) and time.monotonic() > self._patient_until):
            await self._settle(TICK)
        while self._queue and not self._typing() and not leaves(self._queue[0]):
            self._queue.popleft()

    async def _settle(self, pause: float = 0) -> None:
        """Until the messages that are under way have had their effect."""
        await asyncio.sleep(pause)
        for _ in range(ROUNDS):
            path = self._path()
            for node in path:
                await _caught_up(node)
            nodes = [self._app, *self._app.screen.walk_children(with_self=True)] if self._app.screen_stack else []
            if path == self._path() and not any(node.message_queue_size for node in nodes):
                return

    def _path(self) -> list[DOMNode]:
        """The way that a key takes."""
        return (self._app.screen.focused or self._app.screen).ancestors_with_self if self._app.screen_stack else []

    def _says(self, state: str) -> bool:
        return any(getattr(node, state, False) for node in self._path())

    def _typing(self) -> bool:
        return any(node.check_consume_key("a", "a") for node in self._path()[:1])

    def _is_early(self, event: Typed) -> bool:
        return self._says("closing") or (
            self._says("coming") and not self._typing() and not self._means(event, _NEED_NO_ROW)
        )

    def _means(self, event: Typed, names: Iterable[str]) -> bool:
        spellings = {event.key.replace("escape", "esc"), event.character} if isinstance(event, events.Key) else set()
        return any(spellings.intersection(self._desk.keys[name]) for name in names)


async def _caught_up(node: DOMNode) -> None:
    reached = asyncio.get_running_loop().create_future()
    if node.call_later(reached.set_result, None):
        while node.is_running and not reached.done():  # one that is being removed never gets there
            await asyncio.wait([reached], timeout=10 * TICK)
