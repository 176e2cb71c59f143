"""What `doctor` checks of memory itself, whatever the host."""

import time
from collections.abc import Iterator
from typing import Literal, NamedTuple

from inspector.config.settings import Config
from inspector.errors import Denied, InspectorError, NotFound
from inspector.model import Outcome, Where, seconds
from inspector.text import count
lazy from inspector.diagnose.status import last_turn
lazy from inspector.provider.speech import not_saved
lazy from inspector.service import Service
lazy from inspector.service.health import POLLS, Watch

STUCK = 120  # seconds after which a message should have left the outbox
PAUSE = 0.5


class Check(NamedTuple):
    name: str
    verdict: Literal["ok", "warn", "fail"]
    detail: str
    fix: str = ""  # whenever the verdict is not ok


def check_memory(config: Config) -> Iterator[Check]:
    service = Service(config)
    yield Check("settings", "ok", f"following {config.host or 'no agent'}: {config.why_host}")
    for warning in config.warnings:
        yield Check("settings", "warn", warning, "`config` shows where each value comes from.")
    if not config.settings.enabled:
        yield Check(
            "settings", "fail", f"memory is switched off by {config.origins.get('enabled')}", "Set enabled to true."
        )
    try:
        yield from _server(config)
    except InspectorError as error:
        fix = "Run `setup` to enter a key." if isinstance(error, Denied) else "Start the server, or run `setup`."
        yield Check("key" if isinstance(error, Denied) else "server", "fail", str(error), fix)
    try:
        yield from _outbox(service)
        yield from _last_turn(service)
    except InspectorError as error:
        yield Check("journal", "fail", str(error), "Until that is put right, turns are not recorded.")


def _server(config: Config) -> Iterator[Check]:
    try:
        service = Service.open(config)
    except NotFound as error:
        fresh = config.host is not None and not config.request.store
        fix = "The agent's first turn creates it. If memory should be there already, `config` shows what named it."
        yield Check("workspace", "warn" if fresh else "fail", str(error), fix if fresh else "Run `setup`, or `import`.")
        return
    service.peers()
    yield Check("server", "ok", f"{config.server}, workspace {service.place.workspace}")
    if service.derives:
        yield Check("key", "ok", "accepted" if config.settings.api_key else "none is needed")
    if config.host:
        yield from _scope(service)
    if service.derives:
        yield _deriver(service)


def _scope(service: Service) -> Iterator[Check]:
    who = service.identity()
    held = service.count(Where(who.user, who.observer))
    scopes = {} if held else service.scopes()
    if not scopes:
        yield Check("scope", "ok", f"{who.scope} holds {count(held, 'conclusion')} ({who.why})")
    else:
        fullest = max(scopes, key=lambda scope: (scope.observed == who.user, scopes[scope]))
        detail = f"the agent reads {who.scope}, which is empty, while {fullest} holds {scopes[fullest]:,}"
        yield Check("scope", "warn", detail, "Set peer_name or observation_mode to match, or use `conclusions move`.")
    if reason := not_saved(service.config, who, who.user):
        yield Check("saving", "warn", f"nothing new is learned: {reason}", "Change that setting, unless you want this.")


def _deriver(service: Service) -> Check:
    watch = Watch(service)
    health = watch.poll()
    for _ in range(POLLS - 1):
        if health.queue and health.queue.pending:
            time.sleep(PAUSE)
            health = watch.poll()
    if problem := health.error or health.warning:
        return Check("deriver", "warn", problem, "On your own server, start it with `python -m src.deriver`.")
    return Check("deriver", "ok", f"{health.queue.pending if health.queue else 0} waiting")


def _outbox(service: Service) -> Iterator[Check]:
    backlog = service.journal.outbox.backlog()
    held = service.config.settings.write_frequency not in ("async", "turn") and not backlog.error
    if backlog.oldest and not held and (backlog.error or time.time() - seconds(backlog.oldest) > STUCK):
        detail = f"{count(backlog.waiting, 'message')} stuck since {backlog.oldest}. {backlog.error}".strip()
        yield Check("outbox", "fail", detail, "Nothing is lost. Once the server answers, `outbox --send` sends them.")
    else:
        yield Check("outbox", "ok", f"{backlog.waiting} waiting")
    if backlog.set_aside:
        detail = f"the server refused {count(backlog.set_aside, 'message')}"
        yield Check("outbox", "warn", detail, "`outbox` shows them; --retry tries again, and --drop gives them up.")


def _last_turn(service: Service) -> Iterator[Check]:
    if turn := last_turn(service):
        detail = (
            f"turn {turn.turn} of {turn.session} at {turn.created_at[:19]}: {turn.base.outcome}, {turn.base.reason}"
        )
        if turn.base.outcome in (Outcome.ERROR, Outcome.LATE, Outcome.BACKED_OFF):
            yield Check("last turn", "warn", detail, "If the server is just slow, raise recall_wait.")
        else:
            yield Check("last turn", "ok", detail)
