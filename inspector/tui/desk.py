"""What the app is looking at, and the news about it. Panes read it and subscribe to its signals."""

import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any, Literal

from textual.app import App
from textual.signal import Signal

from inspector.config.settings import Config
from inspector.errors import InspectorError, Invalid, Unavailable
from inspector.model import Scope, Turn
from inspector.service import Service
from inspector.text import visible
from inspector.tui.jobs import Job, Run, poll, spare_the_collector
from inspector.tui.keys import spelled
lazy from inspector.diagnose.stock.reader import StockReader
lazy from inspector.diagnose.stock.trace import Tracer
lazy from inspector.journal.changes import Step
lazy from inspector.journal.turns import Injections
lazy from inspector.service.health import Health, Watch

JOURNAL_SECONDS, STOCK_SECONDS, HEALTH_SECONDS = 0.08, 0.5, 5.0
TRACED = 100  # of the newest turns, those of a stock plugin are traced without being opened

_ARROWS = {"left": "←", "right": "→"}


class Desk:
    def __init__(self, app: App[None], config: Config, clock: Callable[[], float] = time.time) -> None:
        self.app, self.config, self.clock = app, config, clock
        self.service = Service(config)
        self.connected = False  # to a workspace that exists
        self.error: InspectorError | None = None
        self.scope: Scope | None = None
        self.everyone = False  # list every observer's conclusions, not only the scope's
        self.waiting = "Connecting…"  # why there is no scope, if that is no error
        self.health: Health | None = None
        self.told: dict[str, Injections] = {}
        self.revision, self.sequence = -1, -1  # of the journal's turns and changes
        self._expected = -1  # the last change that was made here
        self.outbox, self.set_aside, self.journal_error = 0, 0, ""
        self.writes = 0  # under way
        self.keys = spelled(config.settings.keys)

        self.moved = Signal[None](app, "moved")  # to another workspace or scope, or refreshed
        self.changed = Signal["list[Step[Any]]"](app, "changed")  # by any process
        self.learned = Signal[None](app, "learned")  # the deriver finished some work
        self.turned = Signal[None](app, "turned")
        self.counted = Signal[None](app, "counted")  # `told` is new
        self.status = Signal[None](app, "status")

        self._connecting, self._counting, self._reading = Job(app), Job(app), Job(app)
        self._watching: list[Run] = []
        self._tracer: Tracer | None = None

    @property
    def behind(self) -> bool:
        """The panes have yet to hear of a change that was made here."""
        return self.sequence < self._expected

    def expect(self, service: Service) -> None:
        """For the thread that has made a change."""
        with suppress(InspectorError):
            self._expected = service.journal.changes.sequence()

    def hint(self, sentence: str) -> str:
        """With each `{id}` replaced by the key that is bound to it."""
        return sentence.format_map({name: _ARROWS.get(keys[0], keys[0]) for name, keys in self.keys.items()})

    def say(self, message: object, severity: Literal["information", "warning", "error"] = "information") -> None:
        seconds = (2 if severity == "information" else 6) + len(str(message)) / 25
        self.app.notify(visible(str(message)), severity=severity, markup=False, timeout=seconds)

    def complain(self, error: InspectorError) -> None:
        self.say(f"✗ {error}", "error")

    def start(self) -> None:
        journal = self.service.journal
        self.connect(self.config)

        def pulse() -> tuple[int, int, int, int]:
            return journal.turns.revision(), journal.changes.sequence(), *journal.outbox.backlog()[:2]

        poll(self.app, JOURNAL_SECONDS, pulse, self._on_pulse, self._on_journal_error)
        readers: list[StockReader] = []

        def read_stock() -> list[str]:
            readers[:] = readers or [StockReader(self.config.request, journal)]
            while not readers[0].catch_up(0.1) and self.app.is_running:
                time.sleep(0.05)  # leave the UI thread its share
            return readers[0].problems

        poll(self.app, STOCK_SECONDS, read_stock, self._on_stock, self.complain)

    def connect(self, config: Config) -> None:
        """Look where that configuration's agent looks."""
        self.config = config
        self._arrive(Service(config), False, None, "Connecting…")
        self._connect(config)

    def open_workspace(self, name: str) -> None:
        service = self.service.at(name)
        self._arrive(service, False, None, "Connecting…")
        self._connect(service.config)

    def look_at(self, scope: Scope, *, everyone: bool = False) -> None:
        self.scope, self.everyone = scope, everyone
        self.moved.publish(None)
        self.status.publish(None)

    def visit(self, turn: Turn) -> None:
        """Go to a turn's workspace, if it is another of this server's, so that fixes and undo happen there."""
        if turn.server == self.service.place.server and turn.workspace not in (None, self.service.place.workspace):
            self._connecting.cancel()
            scope = Scope(turn.observer, turn.observed) if turn.observer and turn.observed else None
            self._arrive(
                self.service.at(str(turn.workspace)), True, scope, self.hint("Pick a peer in pane {workspaces}.")
            )

    def refresh(self) -> None:
        if self.connected and self.scope:
            self.look_at(self.scope, everyone=self.everyone)
        else:
            self._connect(self.service.config)
        self.turned.publish(None)

    @property
    def tracer(self) -> Tracer:
        self._tracer = self._tracer or Tracer(self.service)
        return self._tracer

    def _connect(self, config: Config) -> None:
        def work(run: Run) -> tuple[Service, bool, Scope | None, str]:
            if not config.settings.workspace and len(Service(config).workspaces()) > 1:
                return Service(config), False, None, self.hint("Pick a workspace in pane {workspaces}.")
            service = Service.open(config)
            return (
                service,
                True,
                _first_scope(service),
                "This workspace has no peers yet. They come with the first turn.",
            )

        def failed(error: InspectorError) -> None:
            if str(error) != str(self.error):
                self.error = error
                self.moved.publish(None)
                self.status.publish(None)
            if isinstance(error, Unavailable):
                self.app.set_timer(HEALTH_SECONDS, lambda: self._connect(config) if self.error is error else None)
                self.error = error

        self._connecting.start(work, lambda found: self._arrive(*found), failed)

    def _arrive(self, service: Service, connected: bool, scope: Scope | None, waiting: str) -> None:
        self.service, self.connected, self.scope, self.waiting = service, connected, scope, waiting
        self.error, self.health, self._tracer, self.everyone, self.told = None, None, None, False, {}
        while self._watching:
            self._watching.pop().cancelled.set()
        if connected:
            self._watching = [
                poll(self.app, HEALTH_SECONDS, Watch(service).poll, self._on_health, self.complain),
                poll(self.app, STOCK_SECONDS, partial(self._trace, service, set()), bool, bool),
            ]
            self._count()
        self.moved.publish(None)
        self.status.publish(None)

    def _trace(self, service: Service, tried: set[int]) -> None:
        """Each turn once. A failure is left to the status bar, and to the turn's page, which tries again."""
        turns = service.journal.turns
        if self.health and not self.health.error and (new := set(turns.ids(limit=TRACED)) - tried):
            tried |= new
            if stock := [turn for turn in turns.get(new) if turn.source != "provider"]:
                self.tracer.trace(stock)

    def _on_health(self, health: Health) -> None:
        before, self.health = self.health, health
        if before and before.error and not health.error:
            self.refresh()
        elif before and before.queue and health.queue and before.queue.completed != health.queue.completed:
            self.learned.publish(None)
        self.status.publish(None)

    def _on_pulse(self, pulse: tuple[int, int, int, int]) -> None:
        revision, sequence, self.outbox, self.set_aside = pulse
        self.journal_error = ""
        if revision != self.revision:
            self.revision = revision
            self.turned.publish(None)
            self._count(0.2)
        if self.sequence < 0:
            self.sequence = sequence
        elif sequence != self.sequence:
            service, after = self.service, self.sequence

            def announce(steps: list[Step[Any]]) -> None:
                self.sequence = sequence
                if steps and service is self.service:
                    self.changed.publish(steps)

            self._reading.start(
                lambda _: service.journal.changes.done_between(service.place, after, sequence), announce, self.complain
            )
        self.status.publish(None)

    def _on_stock(self, problems: list[str]) -> None:
        if problems:
            self.say(" ".join(problems[:3]), "warning")

    def _on_journal_error(self, error: InspectorError) -> None:
        self.journal_error = str(error)
        self.turned.publish(None)
        self.status.publish(None)

    def _count(self, delay: float = 0) -> None:
        def done(told: dict[str, Injections]) -> None:
            if not self.told:
                spare_the_collector(told)
            self.told = told
            self.counted.publish(None)

        service = self.service
        self._counting.start(
            lambda _: service.journal.turns.injections(service.place), done, self._on_journal_error, delay
        )


def check_same_server(service: Service, turn: Turn) -> None:
    if turn.server not in (None, service.place.server):
        raise Invalid(f"This turn used {turn.server}. Switch host, or open that with --url or --store.")


def _first_scope(service: Service) -> Scope | None:
    """The agent's; where no agent says whose memory matters, the largest."""
    with suppress(Invalid):
        return service.scope()
    counts = service.scopes() or {Scope(peer.id, peer.id): 0 for peer in service.peers()}
    return max(counts, key=counts.__getitem__, default=None)
