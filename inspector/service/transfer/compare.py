"""Two sets of records, compared as multisets. Of a message or a conclusion only a few hashes are kept."""

import json
from array import array
from collections.abc import Callable, Iterator
from typing import NamedTuple

from inspector.model import Card, Conclusion, Message, Peer, Scope, Session
from inspector.service.transfer.records import Record
from inspector.text import count

_DETAILS = {"message": ("id", "metadata"), "conclusion": ("id", "level", "date")}


class Prints:
    """A row of 64-bit hashes for each message, or each conclusion, by column."""

    def __init__(self, noun: str) -> None:
        self.noun = noun
        self.lines = array("q")
        self.keys = array("q")
        # A message with no date, or a conclusion whose session is gone, is vague: once stored it has another key.
        self.vague = bytearray()
        self.loose_keys = array("q")
        self.details = {detail: array("q") for detail in _DETAILS[noun]}  # 0 where the record does not say

    def add(self, line: int, key: object, loose_key: object, vague: bool, *details: str) -> None:
        self.lines.append(line)
        self.keys.append(hash(key))
        self.loose_keys.append(hash(loose_key))
        self.vague.append(vague)
        for column, detail in zip(self.details.values(), details, strict=True):
            column.append(hash(detail) if detail else 0)


class Contents:
    """What a file or a workspace holds."""

    def __init__(self) -> None:
        self.peers: dict[str, Peer] = {}
        self.sessions: dict[str, Session] = {}
        self.cards: dict[Scope, Card] = {}
        self.messages = Prints("message")
        self.conclusions = Prints("conclusion")

    def add(self, record: Record, line: int = 0) -> None:
        match record:
            case Conclusion(id_, observer, observed, content, level, session, date):
                said = (observer, observed, content.encode())
                gone = session is not None and session not in self.sessions
                self.conclusions.add(line, (said, session), (said, None if gone else session), gone, id_, level, date)
            case Message(id_, session, peer, content, date, metadata):
                said = (session, peer, content.encode())
                self.messages.add(line, (said, date), said, not date, id_, json.dumps(metadata, sort_keys=True))
            case Card():
                self.cards[record.scope] = record
            case Session():
                self.sessions[record.id] = record
            case Peer():
                self.peers[record.id] = record

    def card(self, scope: Scope) -> Card:
        return self.cards.get(scope) or Card(*scope)


class Comparison(NamedTuple):
    """The lines of the messages and conclusions that only one side has, and how what both have differs."""

    only_left: set[int]
    only_right: set[int]
    other: list[str]


def compare(left: Contents, right: Contents) -> Comparison:
    result = Comparison(set(), set(), list(_named_differences(left, right)))
    for ours, theirs in ((left.messages, right.messages), (left.conclusions, right.conclusions)):
        partners, taken = _pair(ours, theirs)
        result.only_left.update(line for line, partner in zip(ours.lines, partners, strict=True) if partner < 0)
        result.only_right.update(line for line, paired in zip(theirs.lines, taken, strict=True) if not paired)
        for detail, column in ours.details.items():
            other = theirs.details[detail]
            values = ((column[row], other[partner]) for row, partner in enumerate(partners) if partner >= 0)
            if differing := sum(all(both) and both[0] != both[1] for both in values):
                result.other.append(f"{count(differing, ours.noun)} with other {detail}{'s' * (detail != 'metadata')}")
    return result


def _pair(left: Prints, right: Prints) -> tuple[array[int], bytearray]:
    """For each left row its right row or -1, and for each right row whether it has a partner. Surest pairs first."""
    partners, taken = array("q", [-1]) * len(left.keys), bytearray(len(right.keys))

    def match(key: Callable[[Prints, int], int], only_vague: Prints | None = None) -> None:
        # Rows of one key form a chain, earliest first, so that an import that stopped goes on in order.
        first: dict[int, int] = {}
        following = array("q", [-1]) * len(taken)
        for row in reversed(range(len(taken))):
            if not taken[row] and (only_vague is not right or right.vague[row]):
                following[row] = first.get(value := key(right, row), -1)
                first[value] = row
        for row in range(len(partners) if first else 0):
            free = partners[row] < 0 and (only_vague is not left or left.vague[row])
            if free and (partner := first.get(value := key(left, row), -1)) >= 0:
                first[value], partners[row], taken[partner] = following[partner], partner, True

    match(lambda side, row: side.keys[row] ^ side.details["id"][row])
    match(lambda side, row: side.keys[row])
    for vague in (left, right):
        if any(vague.vague):
            match(lambda side, row: side.loose_keys[row], vague)
    return partners, taken


def _named_differences(left: Contents, right: Contents) -> Iterator[str]:
    for name, peer in left.peers.items():
        if right.peers.get(name, peer) != peer:
            yield f"peer {name} with other metadata"
    for name, session in left.sessions.items():
        other = right.sessions.get(name, session)
        if other.metadata != session.metadata:
            yield f"session {name} with other metadata"
        if set(other.peers) != set(session.peers):
            yield f"session {name} with other members"
