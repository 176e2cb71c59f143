"""What the server stores. Rows are dicts in the shape that the API returns."""

import json
import random
import re
import string
from bisect import bisect_left, bisect_right
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from operator import itemgetter

from .checks import NAME_PATTERN, ApiError
from .filters import coerce, comparisons, select

ID_ALPHABET = string.ascii_letters + string.digits + "_-"
NO_FLAGS = {"observe_me": None, "observe_others": None}
MAX_OBSERVERS = 10
created_at = itemgetter("created_at")


class State:
    def __init__(self):
        self.workspaces = {}
        self._random = random.Random(0)
        self._ids = 0
        self._clock = datetime.now(UTC)

    def now(self):
        """Never the same twice, so rows tie only where they are meant to."""
        self._clock = max(datetime.now(UTC), self._clock + timedelta(microseconds=1))
        return self._clock

    def new_id(self):
        # One real id in 64 starts with a dash and looks like an option; here one in four, starting with the first.
        first = "-" if self._ids % 4 == 0 else self._random.choice(string.ascii_letters)
        self._ids += 1
        return first + "".join(self._random.choices(ID_ALPHABET, k=20))

    def new_row(self, name, **fields):
        return {"id": name, "metadata": {}, "configuration": {}, "created_at": self.now(), **fields}

    def peek(self, name):
        """The workspace, or an empty one that is not stored: reading an unknown one is no error."""
        return self.workspaces.get(name) or Workspace({"id": name})

    def ensure_workspace(self, name):
        if name not in self.workspaces:
            _check_path_name(name)
            self.workspaces[name] = Workspace(self.new_row(name))
        return self.workspaces[name]

    def ensure_peer(self, workspace, name):
        if not re.fullmatch(NAME_PATTERN, name):
            raise ApiError(422, f"Peer name(s) {[name]} must match pattern {NAME_PATTERN}")
        peers = self.ensure_workspace(workspace).peers
        if name not in peers:
            peers[name] = self.new_row(name, workspace_id=workspace)
        return peers[name]

    def ensure_session(self, workspace, name, peers=None):
        """Get or create a session, and join `peers` (name -> observation flags) to it."""
        _check_path_name(name)
        peers = peers or {}
        session = self.peek(workspace).sessions.get(name)
        session = session or Session(self.new_row(name, workspace_id=workspace, is_active=True))
        session.check_observers(peers)
        for peer in peers:
            self.ensure_peer(workspace, peer)
        for peer, flags in peers.items():
            session.join(peer, flags, self.now())
        self.ensure_workspace(workspace).sessions[name] = session
        return session

    def new_conclusion(self, observer, observed, content, *, session, when, level="explicit"):
        return {
            "id": self.new_id(),
            "content": content,
            "observer_id": observer,
            "observed_id": observed,
            "session_id": session,
            "level": level,
            "created_at": when,
        }


def _check_path_name(name):
    # A bad name in a path gets past the real server's validation and crashes it further in.
    if len(name) > 512 or not re.fullmatch(NAME_PATTERN, name):
        raise ApiError(500, "An unexpected error occurred")


@dataclass
class Member:
    flags: dict
    joined_at: datetime
    left_at: datetime | None = None

    def saw(self, message):
        when = message["created_at"]
        return self.joined_at <= when <= (self.left_at or when)


@dataclass
class Session:
    row: dict
    members: dict = field(default_factory=dict)
    summary: dict | None = None

    def current(self):
        return {name: member for name, member in self.members.items() if member.left_at is None}

    def join(self, peer, flags, when):
        # Joining again resets the join time, yet a current member keeps its old flags.
        member = self.current().get(peer)
        self.members[peer] = Member(member.flags if member else NO_FLAGS | flags, when)

    def check_observers(self, changes):
        flags = {name: member.flags for name, member in self.current().items()} | changes
        count = sum(bool(each.get("observe_others")) for each in flags.values())
        if count > MAX_OBSERVERS:
            raise ApiError(
                400,
                f"Cannot create session {self.row['id']} with {count} observers. Maximum allowed is {MAX_OBSERVERS} "
                "observers per session. Observers are peers with 'observe_others' set to true.",
            )


class Conclusions:
    """A workspace's conclusions, with sorted results cached so that paging a large set stays cheap."""

    def __init__(self):
        self.by_id = {}
        self._cache = {}

    def add(self, rows):
        self.by_id.update((row["id"], row) for row in rows)
        self._cache.clear()

    def remove(self, conclusion_id):
        self._cache.clear()
        return self.by_id.pop(conclusion_id, None)

    def matching(self, filters):
        """Matching rows, oldest first."""
        # A walk by time sends new bounds and exclusions with every page, so they are cut from the cached result.
        rest = dict(filters or {})
        cuts = {key: rest.pop(key) for key in ("created_at", "NOT") if key in rest} if "created_at" in rest else {}
        bounds = comparisons(cuts.get("created_at", "*"))
        key = json.dumps(rest, sort_keys=True)
        if key not in self._cache:
            self._cache[key] = sorted(select(self.by_id.values(), rest, "Document"), key=created_at)
        rows = self._cache[key]
        if any(op not in {"eq", "gt", "gte", "lt", "lte"} for op, _ in bounds):
            return select(rows, cuts, "Document")
        start, end = 0, len(rows)
        for op, value in bounds:
            when = coerce("created_at", value)
            before, after = bisect_left(rows, when, key=created_at), bisect_right(rows, when, key=created_at)
            start = max(start, {"eq": before, "gte": before, "gt": after}.get(op, start))
            end = min(end, {"eq": after, "lte": after, "lt": before}.get(op, end))
        return select(rows[start:end], cuts, "Document") if "NOT" in cuts else rows[start:end]


@dataclass
class Workspace:
    row: dict
    peers: dict = field(default_factory=dict)
    sessions: dict = field(default_factory=dict)
    messages: list = field(default_factory=list)
    cards: dict = field(default_factory=dict)  # (observer, target) -> lines
    conclusions: Conclusions = field(default_factory=Conclusions)

    def peer(self, name):
        return self._find(self.peers, "Peer", name)

    def session(self, name):
        return self._find(self.sessions, "Session", name)

    def _find(self, table, kind, name):
        if name not in table:
            raise ApiError(404, f"{kind} {name} not found in workspace {self.row['id']}")
        return table[name]

    def card(self, observer, target):
        self.peer(observer)
        return self.cards.get((observer, target))

    def messages_in(self, session):
        return [message for message in self.messages if message["session_id"] == session]

    def contents(self):
        return vars(self) | {"conclusions": self.conclusions.by_id}
