"""One of Hermes's conversations: its calls, translated into the provider's."""

import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

from inspector.config.load import load
from inspector.config.settings import Request, Settings
from inspector.errors import Invalid, Unavailable
from inspector.journal import Journal
from inspector.model import Json, Turn
from inspector.provider.capture import Capture
from inspector.provider.conversation import Conversation
from inspector.provider.courier import Courier
from inspector.provider.onboarding import Onboarding, why_inactive
from inspector.provider.policy.recall import first_wait
from inspector.provider.tool_schemas import schemas
from inspector.service import Service
lazy from inspector.provider.mirror import mirror
lazy from inspector.provider.tools import Tools

JOURNAL_WAIT = 2


def terms(settings: Settings, active: bool = True) -> Json:
    """What the plugin must know: the tools on offer, and the longest that each kind of call takes."""
    first = first_wait(settings) + settings.first_turn_dialectic_wait
    later = min(settings.recall_wait, settings.timeout)
    waits = {"first": first, "later": later, "tool": settings.timeout + JOURNAL_WAIT}
    return {"tools": schemas(settings) if active else [], "waits": waits}


class Agent:
    """`about` is what Hermes gave the plugin's `initialize`."""

    def __init__(self, about: Json, courier: Callable[[Service], Courier]) -> None:
        home = Path(about["hermes_home"])
        config = load(Request(host="hermes", hermes_home=home, profile=about["agent_identity"], cwd=Path(about["cwd"])))
        self._service = Service(config, "hermes", Journal(config.journal, JOURNAL_WAIT))
        self._inactive = why_inactive(config.settings, about["platform"], about["agent_context"])
        hints = {name: about[name] for name in ("gateway_session_key", "user_id", "user_id_alt")}
        self._onboarding = Onboarding(self._service, about["conversation"], title=about["session_title"], **hints)
        self._courier = courier
        self._conversation: Conversation | None = None
        self._capture: Capture | None = None
        self._parent: str | None = None
        self._told: tuple[int, Turn] | None = None  # the last recall, by the plugin's id for it
        self._lock = threading.Lock()

    def handle(self, request: Json) -> Json | None:
        call, arguments = request["call"], request["arguments"]
        if call == "start":
            return self._start(**arguments)
        if self._inactive and call == "tool":
            raise Invalid(f"Memory is off: {self._inactive}.")
        if self._inactive:
            return {"text": "", "notice": ""}
        match call:
            case "opening" | "turn":
                return self._recall(request["id"], request["again"], **arguments)
            case "tool":
                identity = self._bind(connect=True)[0].identity
                return Tools(self._service, identity).call(arguments["name"], arguments["given"])
            case "save":
                self._save(**arguments)
            case "mirror":
                mirror(self._service, self._bind(connect=True)[0].identity, **arguments)
            case "missed":
                self._missed(**arguments)
            case "compacted":
                self._bind()[0].compacted()
            case "rewound":
                self._bind()[0].rewound()
            case "flush":
                self.flush()
        return None

    def flush(self) -> None:
        if self._capture:
            self._capture.flush()

    def _start(self, parent: str | None) -> Json:
        self._parent = parent
        if not self._inactive:
            self._onboarding.background.run(self._bind)
        return terms(self._service.config.settings, not self._inactive)

    def _bind(self, *, connect: bool = False) -> tuple[Conversation, Capture]:
        """Settling who talks to whom can take a request, so the reply to `start` does not wait for it."""
        onboarding = self._onboarding
        with self._lock:
            identity = onboarding.settle(needed=connect)
            if not self._conversation or not self._capture or self._conversation.identity != identity:
                self._conversation = Conversation(onboarding.hurried(), identity)
                self._conversation.start(self._parent)
                self._capture = Capture(self._service, identity, self._courier(self._service))
            onboarding.introduce(self._capture)
            return self._conversation, self._capture

    def _recall(self, call: int, again: bool, prompt: str | None = None) -> Json:
        conversation, _ = self._bind()
        if again:  # a child that died may have counted lines as told
            conversation.rewound()
        turn = conversation.opening() if prompt is None else conversation.turn(prompt)
        self._told = call, turn
        return {"text": turn.injected, "notice": turn.notice}

    def _missed(self, of: int, reason: str, prompt: str | None = None) -> None:
        conversation, _ = self._bind()
        if self._told and self._told[0] == of:
            conversation.undelivered(self._told[1], reason)
        else:
            conversation.missed(prompt, reason)

    def _save(self, **exchange: Any) -> None:
        _, capture = self._bind(connect=True)
        self._onboarding.before_saving()
        if not capture.exchange(**exchange):
            raise Unavailable("The journal has not taken this turn yet.")
