"""Emptying the outbox: each message is stored exactly once, in order, whoever else is sending."""

import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import takewhile
from pathlib import Path

from inspector.config.settings import Config, Request, public
from inspector.errors import InspectorError, Invalid, NotFound, RateLimited, Unanswered, Unsure
from inspector.journal.outbox import Lane, Letter
from inspector.model import Json
from inspector.service.core import Service
lazy from inspector.backends.protocol import KEY, Backend
lazy from inspector.config.load import load

DOUBT = 60  # seconds for which a write that got no answer may still land
LOOK_AGAIN = 3
MAX_BACKOFF = 60
MAX_PAUSE = 3600  # whatever a Retry-After asks for
SUSPECT = 8  # failures in a row, some four minutes' worth, before a crash of the server is blamed on a message
_PATHS = ("config", "cwd", "hermes_home")


def return_address(config: Config) -> Json:
    """What a later process needs to find this server's key again."""
    request = config.request
    paths = {name: str(path.absolute()) for name in _PATHS if (path := getattr(request, name))}
    return {"host": config.host, "url": request.url and public(request.url), "profile": request.profile, **paths}


class Sender:
    """Sends what any process has left in the journal, each message to the place that it was meant for."""

    def __init__(self, service: Service, clock: Callable[[], float] = time.time) -> None:
        self._service = service
        self._outbox = service.journal.outbox
        self._clock = clock
        self._joined = set[tuple[Lane, str]]()
        self._single = set[Lane]()  # lanes where a batch was refused, so the culprit is being looked for

    def next_due(self) -> float | None:
        """When there will be something to do, by the clock; None if the outbox is empty."""
        return min(self._outbox.lanes().values(), default=None)

    def send(self, server: str | None = None) -> None:
        """Do all that is due now, for one server or all.

        A failure is recorded on its messages, not raised, unless it is the journal's.
        """
        self._service.check_writable()
        # What fails meanwhile is left to the next call, or a server that hangs would keep this one for ever.
        began = self._clock()
        while due := [
            lane for lane, when in self._outbox.lanes().items() if when <= began and server in (None, lane.server)
        ]:
            for lane in due:
                if letters := self._outbox.head(lane):
                    self._advance(lane, letters)

    def send_unrecorded(self, lane: Lane, letters: Sequence[Letter]) -> None:
        """One try, for messages that the journal could not take."""
        backend = self._service_for(lane, letters[0]).backend
        stored = backend.saved_keys(lane.session, [letter.key for letter in letters])
        if missing := [letter for letter in letters if letter.key not in stored]:
            backend.join(lane.session, letters[0].members)
            _deliver(backend, lane, missing)

    def _advance(self, lane: Lane, letters: list[Letter]) -> None:
        first = letters[0]
        if first.tries and first.due > self._clock():
            return  # another sender got here first
        try:
            service = self._service_for(lane, first)
            doubted = [letter for letter in letters if letter.doubt_until is not None]
            if doubted and not self._absent(service.backend, lane, doubted):
                return
            follower = letters[1:2]
            alike = takewhile(lambda letter: (letter.derive, letter.members) == (first.derive, first.members), letters)
            letters = [first] if lane in self._single else list(alike)
            if (lane, str(first.members)) not in self._joined:
                self._join(service.backend, lane, letters)
                return
        except InspectorError as error:
            self._outbox.postpone(letters, str(error), self._back_off(lane, first, error))
            return
        failure = self._post(service, lane, letters)
        if not follower:
            self._single.discard(lane)
        elif failure and first.tries >= SUSPECT and _crashed(first.error) and _crashed(failure):
            # It is the message's fault only if the server takes the next one.
            self._single.add(lane)
            if len(letters) == 1 and self._post(service, lane, follower) == "":
                self._outbox.set_aside(letters, failure)
                self._single.discard(lane)

    def _absent(self, backend: Backend, lane: Lane, doubted: list[Letter]) -> bool:
        """Whether it is now safe to send these again."""
        asked_at = self._clock()
        stored = backend.saved_keys(lane.session, [letter.key for letter in doubted])
        if stored:
            self._outbox.delivered([letter for letter in doubted if letter.key in stored])
            return False
        until = max(letter.doubt_until or 0 for letter in doubted)
        if until > asked_at:
            self._outbox.look_again(doubted, min(until, asked_at + max(LOOK_AGAIN, (until - asked_at) / 4)))
        return until <= asked_at

    def _join(self, backend: Backend, lane: Lane, letters: list[Letter]) -> None:
        members = letters[0].members
        try:
            backend.join(lane.session, members)
        except Invalid as error:
            self._outbox.set_aside(letters, str(error))
        else:
            self._joined.add((lane, str(members)))

    def _post(self, service: Service, lane: Lane, letters: list[Letter]) -> str | None:
        """Returns why they were not stored; "" if they were; None if another sender has them."""
        outbox, began = self._outbox, self._clock()
        # If we are killed from here on, the next sender finds the doubt and looks the keys up.
        if not outbox.claim(letters, began + LOOK_AGAIN, began + service.config.settings.timeout + DOUBT):
            return None
        try:
            _deliver(service.backend, lane, letters)
        except Invalid as error:
            outbox.failed(letters, str(error), 0, None)
            if len(letters) == 1:
                outbox.set_aside(letters, str(error))
                self._single.discard(lane)
            else:
                self._single.add(lane)
            return str(error)
        except InspectorError as error:
            if isinstance(error, NotFound):  # the session is gone: set it up again
                self._joined.clear()
            wait = DOUBT if isinstance(error, Unanswered) else 0
            doubt = self._clock() + wait if isinstance(error, Unsure) else None
            outbox.failed(letters, str(error), self._back_off(lane, letters[0], error), doubt)
            return str(error)
        outbox.delivered(letters)
        return ""

    def _back_off(self, lane: Lane, letter: Letter, error: InspectorError) -> float:
        """When to try again."""
        if isinstance(error, RateLimited):
            self._outbox.pause(lane.server, self._clock() + min(error.retry_after, MAX_PAUSE))
        return self._clock() + min(1 << min(letter.tries, 6), MAX_BACKOFF)

    def _service_for(self, lane: Lane, letter: Letter) -> Service:
        config = self._service.config
        if config.place != (lane.server, lane.workspace):
            address = {name: Path(value) if name in _PATHS else value for name, value in letter.request.items()}
            config = load(Request(**address, env=config.request.env))  # type: ignore[arg-type]
        elif letter.error:  # a long-lived process must pick up a key that has been mended or renewed
            with suppress(InspectorError):
                config = fresh if (fresh := load(config.request)).place == config.place else config
        if config.server != lane.server:  # the settings have moved on, and their key is not for the old server
            url = lane.server if "://" in lane.server else None
            settings = replace(config.settings, base_url=url, store=None if url else lane.server, api_key=None)
            config = replace(config, settings=settings)
        return Service(config, journal=self._service.journal).at(lane.workspace)


def _crashed(error: str) -> bool:
    return "failed (500)" in error


def _deliver(backend: Backend, lane: Lane, letters: Sequence[Letter]) -> None:
    messages = [each.message._replace(metadata=(each.message.metadata or {}) | {KEY: each.key}) for each in letters]
    backend.add_messages(lane.session, messages, letters[0].derive)
