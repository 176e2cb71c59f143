"""What an import would do. Nothing is written here, and no store is created."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from threading import Lock
from typing import NamedTuple

from inspector.backends.names import check_names
from inspector.model import Card, Conclusion, Message, Peer, Progress, Session, no_progress
from inspector.service.core import EVERYTHING, Service
from inspector.service.parallel import side_by_side
from inspector.service.transfer.compare import Contents, compare
from inspector.service.transfer.reader import Export
from inspector.service.transfer.records import Counts, Record, shown
from inspector.service.transfer.server import patiently, refusal
from inspector.text import count


class Replacement(NamedTuple):
    old: Card
    new: Card


@dataclass(slots=True)
class Plan:
    export: Export
    adds: Counts
    replacements: list[Replacement]  # cards that differ
    other: list[str]  # differences that an import leaves as they are
    notes: list[str]  # what it can't take as it stands in the file
    peers: list[Peer]
    sessions: list[Session]  # new, or with new members
    cards: list[Card]
    lines: set[int]  # of the messages and conclusions to add
    gone: set[str]  # sessions that only conclusions name
    derived: set[str]  # sessions whose conclusions the file brings
    in_file: Collection[str]  # the sessions that the file names
    totals: list[int]  # of the workspace when it was compared


@dataclass(slots=True)
class _Mentions:
    """Who and what the records refer to."""

    first: dict[tuple[str, str], int] = field(default_factory=dict)  # (kind, name): the first line that needs it
    speakers: set[tuple[str, str]] = field(default_factory=set)  # (session, peer)
    concluded: set[str] = field(default_factory=set)  # sessions
    subjects: set[str] = field(default_factory=set)  # of conclusions that name no session

    def add(self, record: Record, line: int) -> None:
        peers: Collection[str] = ()
        match record:
            case Conclusion(session=session):
                peers = record.scope
                (self.concluded if session else self.subjects).add(session or record.observed)
            case Message():
                peers = [record.peer]
                self.speakers.add((record.session, record.peer))
                self.first.setdefault(("session", record.session), line)
            case Card():
                peers = record.scope
            case Session():
                peers = record.peers
        for peer in peers:
            self.first.setdefault(("peer", peer), line)


def plan(service: Service, path: Path, progress: Progress = no_progress) -> Plan:
    """Check the whole file, and compare it with the workspace."""
    export, ours, mentions = Export(path), Contents(), _Mentions()
    check_names(service.place.workspace)
    for line, record in export.records(progress):
        if service.derives and (problem := refusal(record)):
            raise export.fault(line, problem)
        ours.add(record, line)
        mentions.add(record, line)
    in_file = list(dict.fromkeys([*ours.sessions, *(session for session, _ in mentions.speakers)]))
    before = totals(service, in_file)
    held = _held(service, ours, in_file, progress, sum(before)) if before else Contents()
    known = {"peer": ours.peers.keys() | held.peers.keys(), "session": ours.sessions.keys() | held.sessions.keys()}
    for (kind, name), line in mentions.first.items():
        if name not in known[kind]:
            problem = f"neither the file nor {service.place.workspace} has a {kind} {shown(name)}."
            raise export.fault(line, f'{problem} Correct the name, or add {{"type": "{kind}", "id": "{name}"}}.')

    lines, _, other = compare(ours, held)
    peers = [peer for peer in ours.peers.values() if peer.id not in held.peers]
    sessions = [
        session
        for name, session in ours.sessions.items()
        if name not in held.sessions or not set(session.peers) <= set(held.sessions[name].peers)
    ]
    differing = [Replacement(held.card(scope), card) for scope, card in ours.cards.items() if card != held.card(scope)]
    cards = [new for old, new in differing if not old.lines]
    messages = len(lines.intersection(ours.messages.lines))
    gone = mentions.concluded - known["session"]
    return Plan(
        export,
        Counts(len(peers), len(ours.sessions.keys() - held.sessions), messages, len(lines) - messages, len(cards)),
        [each for each in differing if each.old.lines],
        other,
        list(_notes(export, gone if service.derives else ())),
        peers,
        sessions,
        cards,
        lines,
        gone,
        mentions.concluded | {session for session, peer in mentions.speakers if peer in mentions.subjects},
        in_file,
        before,
    )


@patiently
def totals(service: Service, sessions: Collection[str]) -> list[int]:
    """The number of conclusions, then that of each session's messages. Empty if there is no such workspace."""
    if service.store_missing or not service.backend.exists():
        return []
    return [service.count(), *side_by_side(service.backend.count_messages, sessions, service.derives)]


@patiently
def _held(service: Service, ours: Contents, sessions: Collection[str], progress: Progress, total: int) -> Contents:
    """The part of the workspace that the file could repeat."""
    held, backend, lock = Contents(), service.backend, Lock()

    def add(record: Record) -> None:
        with lock:
            held.add(record)
            if (done := len(held.messages.keys) + len(held.conclusions.keys)) % 100 == 0:
                progress(min(done, total), total)

    def read(session: str) -> None:
        add(held.sessions[session]._replace(peers=tuple(backend.members(session))))
        for message in backend.messages(session):
            add(message)

    held.peers = {peer.id: peer for peer in backend.peers()}
    held.sessions = {session.id: session for session in backend.sessions()}
    side_by_side(read, [session for session in sessions if session in held.sessions], service.derives)
    for page in backend.conclusions(EVERYTHING) if ours.conclusions.keys else ():
        for row in page:
            add(row)
    for card in side_by_side(service.card, [s for s in ours.cards if s.observer in held.peers], service.derives):
        held.add(card)
    return held


def _notes(export: Export, gone: Collection[str]) -> Iterator[str]:
    if gone:
        which = f"{count(len(gone), 'session')} that no longer exist{'s' * (len(gone) == 1)}"
        yield f"Conclusions from {which}, such as {min(gone)}, are imported without a session."
    if export.ignored:
        yield f"Fields that the format does not have are left out: {shown(sorted(export.ignored))}."
