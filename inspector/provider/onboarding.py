"""How a Hermes conversation begins: whether it gets memory, what the AI peer is called, and the owner's files."""

import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from contextlib import suppress
from dataclasses import replace
from typing import Any

from inspector.config import paths
from inspector.config.identity import identify, soul_name
from inspector.config.settings import Identity, Settings
from inspector.errors import InspectorError
from inspector.journal import Journal
from inspector.model import Scope, Where
from inspector.provider.background import Background
from inspector.provider.capture import Capture
from inspector.provider.conversation import JOURNAL_WAIT
from inspector.provider.policy.recall import LEAST_WAIT, first_wait
from inspector.provider.speech import not_saved
from inspector.service import Service
from inspector.service.core import AI_PEERS
from inspector.text import digest
lazy from inspector.service.parallel import side_by_side

INTRODUCED = "introduced"  # the topic of the notes on peers that need no upload any more
HEAD_START = 0.5
USER_FILES = ("memories/MEMORY.md", "memories/USER.md")
AI_FILES = ("SOUL.md",)
SEEDED_SOUL = "198a9e7c4df0091200aa1a9a"  # the digest of the text that Hermes itself puts there


def why_inactive(settings: Settings, platform: str | None, context: str | None) -> str:
    """Empty if the conversation gets memory."""
    if unattended := {platform, context} & {"cron", "flush"}:
        return f"this is a {unattended.pop()} run"
    return "" if settings.enabled else "`enabled` is false in its settings"


class Onboarding:
    """`hints` are those of `identify`. For one thread at a time."""

    def __init__(self, service: Service, conversation: str, **hints: Any) -> None:
        config = service.config
        self.identity = self._default = identify(config, conversation, **hints)
        self.background = Background()
        self._service = service
        self._settings = config.settings
        self._hints = hints
        self._pins = Journal(config.journal, JOURNAL_WAIT).notes(AI_PEERS)
        self._home = paths.hermes_home(config.request)
        self._connected = self._settings.recall_mode != "tools" or self._settings.init_on_session_start
        self._settled = self._pinned = "ai_peer" in config.origins
        self._spent = 0.0
        self._introduction: Future[None] | None = None
        # A gateway's chat that names no user may be anyone's, unless the settings say whose it is.
        self._owner = self.identity.owner and ("peer_name" in config.origins or not hints.get("gateway_session_key"))

    def settle(self, *, needed: bool = False) -> Identity:
        """Who talks to whom. In tools mode the server is not asked until memory is `needed`."""
        self._connected |= needed
        if not self._settled:
            name = None
            with suppress(InspectorError):
                name = self._pins.get(self._service.ai_peer_key)
            self._pinned = bool(name)
            self._settled = self._pinned or self._connected
            if not name and self._connected:
                name = self._name_from_soul()
            self.identity = identify(self._service.config, self._default.conversation, ai_peer=name, **self._hints)
        return self.identity

    def before_saving(self) -> None:
        """The conversation's own first message must not pass for an earlier one, and so stop the upload."""
        if self._introduction:
            wait([self._introduction], HEAD_START)
        self._pin()

    def hurried(self) -> Service:
        """The service, with the time that naming took counted against the first turn's wait."""
        whole, spent, self._spent = first_wait(self._settings), self._spent, 0
        left = max(whole - spent, min(whole, LEAST_WAIT))
        return self._service.under(replace(self._settings, first_turn_base_wait=left)) if spent else self._service

    def introduce(self, capture: Capture) -> None:
        """Upload the owner's files in the background; again, if the last try failed."""
        last = self._introduction
        if self._connected and (last is None or (last.done() and last.exception())):
            self._introduction = self.background.run(lambda: self._introduce(capture))

    def _pin(self) -> None:
        """From the first thing that is saved, the AI peer keeps its name."""
        if not self._pinned:
            with suppress(InspectorError):
                self._pins.pin(self._service.ai_peer_key, self.identity.ai)
                self._pinned = True

    def _name_from_soul(self) -> str | None:
        began = time.monotonic()
        try:
            name = soul_name(self._home)
            if not name or name in (self._default.ai, self._default.user):
                return None
            if self.background.run(self._default_holds_memory).result(first_wait(self._settings)):
                name = self._default.ai
        except InspectorError, TimeoutError:
            return None  # the default hides nothing, whatever the server would have said
        finally:
            self._spent = time.monotonic() - began
        with suppress(InspectorError):
            name, self._pinned = self._pins.pin(self._service.ai_peer_key, name), True
        return name

    def _default_holds_memory(self) -> bool:
        service, ai = self._service, self._default.ai
        signs: list[Callable[[], bool]] = [
            lambda: service.has_spoken(ai),
            lambda: bool(service.count(Where(observer=ai)) or service.count(Where(observed=ai))),
            lambda: any(service.card(Scope(ai, peer)).lines for peer in (self._default.user, ai)),
        ]
        return service.has_peer(ai) and any(side_by_side(lambda sign: sign(), signs, service.derives))

    def _introduce(self, capture: Capture) -> None:
        service, identity = self._service, self.identity
        done = service.journal.notes(INTRODUCED)
        for peer, names in ((identity.user, USER_FILES), (identity.ai, AI_FILES)) if self._owner else ():
            key = " ".join([*service.place, peer])
            if not_saved(service.config, identity, peer) or done.get(key):
                continue
            texts = {name: (paths.read(self._home / name, "replace") or "").strip() for name in names}
            files = {name: text for name, text in texts.items() if text and digest(text) != SEEDED_SOUL}
            if not files:
                continue
            if not service.has_spoken(peer):
                self._pin()
                for name, text in files.items():
                    short = name.rpartition("/")[2]
                    capture.document(short, peer, f"From {short}, written before this memory began:\n\n{text}", short)
            done.set(key, True)
        if self._settings.recall_mode == "tools" and self._settings.init_on_session_start:
            service.join(identity)
