"""The state of memory at a glance."""

import time
from typing import NamedTuple

from inspector.config.settings import Config
from inspector.errors import InspectorError
from inspector.journal.outbox import Backlog
from inspector.journal.turns import REPLAY, TurnFilter
from inspector.model import Json, Queue, Turn
from inspector.provider.ledger import STATES, state_key
from inspector.provider.policy.dialectic import liveness
from inspector.provider.policy.state import State, read_state
from inspector.service import Service
from inspector.service.health import Health, Watch


class Status(NamedTuple):
    host: str | None
    server: str
    workspace: str | None
    session: str
    observer: str
    observed: str
    error: str  # why memory can't be reached
    warning: str
    queue: Queue | None
    outbox: Backlog
    liveness: Json  # of the last turn's conversation, as of now
    last_turn: Turn | None


def status(config: Config) -> Status:
    service = Service(config)
    try:
        service = Service.open(config)
        health = Watch(service).poll()
    except InspectorError as error:
        health = Health(str(error))
    who, state = service.identity(), State()
    turn = last_turn(service)
    if turn:
        key = state_key(turn.host, turn.server, turn.workspace, turn.observer, turn.observed, turn.conversation)
        with service.journal.db.parsing():
            state = read_state(saved) if (saved := service.journal.notes(STATES).get_json(key)) else state
    return Status(
        config.host,
        config.server,
        service.config.settings.workspace,
        who.session,
        who.observer,
        who.user,
        health.error,
        health.warning,
        health.queue,
        service.journal.outbox.backlog(),
        liveness(state, config.settings, time.time()),
        turn,
    )


def last_turn(service: Service) -> Turn | None:
    """Of the followed agent; failing that, of a replay."""
    turns, workspace = service.journal.turns, service.config.settings.workspace
    ids = (turns.ids(TurnFilter(host, workspace=workspace), 1) for host in (service.config.host, REPLAY))
    return next((turn for found in ids for turn in turns.get(found)), None)
