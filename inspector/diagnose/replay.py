"""Running the provider with no agent: over a stored session, or for one prompt."""

import uuid
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from inspector.config.settings import Identity
from inspector.errors import Invalid, Unavailable
from inspector.journal.turns import REPLAY, TurnFilter
from inspector.model import Line, Progress, Turn, no_progress
from inspector.provider.conversation import Conversation
from inspector.service import Service
from inspector.text import digest


class Difference(NamedTuple):
    """One prompt under two sets of settings."""

    before: Turn
    after: Turn
    gained: list[Line]
    lost: list[Line]


def replay(
    service: Service,
    session: str,
    peer: str | None = None,
    *,
    dialectic: bool = False,
    progress: Progress = no_progress,
) -> list[Turn]:
    """Feed a peer's messages through the provider as a fresh conversation. Only the timeline is written."""
    messages = list(service.messages(session))
    speakers = {message.peer for message in messages}
    peer = service.peer(peer or (next(iter(speakers)) if len(speakers) == 1 else None))
    if not (prompts := [message.content for message in messages if message.peer == peer]):
        raise Invalid(f"{peer} said nothing in {session}. Its speakers: {', '.join(sorted(speakers)) or 'none'}.")
    identity = _identity(service, peer, session)
    conversation = Conversation(_without_dialectic(service) if service.derives and not dialectic else service, identity)
    patience = 3 * service.config.settings.timeout + 1
    conversation.start()
    conversation.opening()
    for done, prompt in enumerate(prompts):
        progress(done, len(prompts))
        conversation.wait(patience)  # a person takes longer to type than the background takes to finish
        conversation.turn(prompt)
    if not conversation.wait(patience):
        raise Unavailable(f"The replay's turns could not all be recorded. {conversation.trouble or 'Try again.'}")
    return list(service.journal.turns.each(TurnFilter(conversation=identity.conversation)))


def preview(service: Service, prompt: str, peer: str | None = None, after: Turn | None = None) -> Turn:
    """What a prompt would be told now, in a new conversation or `after` a turn's. Nothing is recorded or paid for."""
    if after and after.source == "provider" and after.observer and after.observed:
        identity = _identity(service, after.observed, after.session)
        identity = identity._replace(host=after.host, conversation=after.conversation, observer=after.observer)
    else:
        identity = _identity(service, service.peer(peer), service.identity().session)._replace(host="preview")
    return Conversation(_without_dialectic(service), identity, dry=True).turn(prompt)


def compare(before: Sequence[Turn], after: Sequence[Turn]) -> list[Difference]:
    """Two replays of one session, turn by turn."""

    def only(turn: Turn, other: Turn) -> Iterator[Line]:
        theirs = {digest(line.text) for line in other.lines}
        return (line for line in turn.lines if digest(line.text) not in theirs)

    return [Difference(a, b, list(only(b, a)), list(only(a, b))) for a, b in zip(before, after, strict=False)]


def _identity(service: Service, peer: str, session: str) -> Identity:
    observer = service.scope(peer).observer
    return Identity(REPLAY, uuid.uuid4().hex, session, peer, service.identity().ai, observer)


def _without_dialectic(service: Service) -> Service:
    return service.under(replace(service.config.settings, dialectic_cadence=0))
