"""Search of what one peer was there to hear: all of a session of two, and of a larger one from the peer's first
message until the peer left.

The server's `peer_perspective` filter starts at the peer's latest message, so it serves only to find where that
stretch ends. Sessions are looked into only once they have a hit.
"""

from itertools import batched, zip_longest
from typing import NamedTuple

from inspector.backends.honcho.conversations import Conversations
from inspector.backends.honcho.transport import side_by_side
from inspector.backends.honcho.workspace import IN_LIMIT, among
from inspector.errors import Invalid
from inspector.model import BATCH, Hits, Json, Message, seconds

_ROUNDS = 4


class Window(NamedTuple):
    """The part of a session that the peer saw. Both ends are stamps, included, and open if None."""

    start: str | None = None
    end: str | None = None

    def holds(self, message: Message) -> bool:
        at = message.created_at
        return seconds(self.start or at) <= seconds(at) <= seconds(self.end or at)

    def bounds(self) -> Json:
        return {operator: at for operator, at in (("gte", self.start), ("lte", self.end)) if at}


class Perspective:
    def __init__(self, server: Conversations, peer: str, query: str, limit: int) -> None:
        self._server, self._peer, self._query, self._limit = server, peer, query, limit
        self._windows: dict[str, Window | None] = {}  # None where the peer saw nothing

    def search(self) -> Hits:
        sessions = [session.id for session in self._server.sessions(self._peer)]
        try:
            rankings = [self._search(batch) for batch in batched(sessions, IN_LIMIT, strict=False)]
        except Invalid:
            own = self._server.nearest_messages(self._query, {"peer_id": among(self._peer)}, self._limit)
            return Hits(own, f"The server refused to search by session, so these are only {self._peer}'s own messages.")
        # Hits have no scores, so rankings are merged by rank.
        return Hits([hit for rank in zip_longest(*rankings) for hit in rank if hit][: self._limit])

    def _search(self, sessions: tuple[str, ...]) -> list[Message]:
        """While hits have to be dropped, search again with what was learned, so that others take their place."""
        seen: list[Message] = []
        for _ in range(_ROUNDS):
            hits = self._server.nearest_messages(self._query, self._filters(sessions), self._limit)
            new = {hit.session for hit in hits if hit.peer != self._peer} - self._windows.keys()
            self._windows |= zip(new, side_by_side(self._window, new), strict=True)
            seen = list(filter(self._saw, hits))
            if len(seen) == len(hits) or len(hits) < min(self._limit, BATCH) or not new:
                break
        return seen

    def _saw(self, hit: Message) -> bool:
        return hit.peer == self._peer or ((window := self._windows[hit.session]) is not None and window.holds(hit))

    def _filters(self, sessions: tuple[str, ...]) -> Json:
        windows = {session: self._windows.get(session, Window()) for session in sessions}
        whole = {"session_id": among(*(session for session, window in windows.items() if window == Window()))}
        parts = [
            {"session_id": session, "created_at": window.bounds()}
            for session, window in windows.items()
            if window is not None and window != Window()
        ]
        return {"OR": [whole, *parts]} if parts else whole

    def _window(self, session: str) -> Window | None:
        members = self._server.members(session)  # without those who left
        if len({self._peer, *members}) <= 2:
            return Window()
        own = {"peer_id": self._peer}
        if not (first := self._server.message_page(session, own).items):
            return None
        if self._peer in members:
            return Window(first[0].created_at)
        last = self._server.message_page(session, own, newest=True).items
        heard = {"session_id": session, "peer_perspective": self._peer}
        last += self._server.nearest_messages(self._query, heard, self._limit)
        return Window(first[0].created_at, max((message.created_at for message in first + last), key=seconds))
