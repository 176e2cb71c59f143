"""What the service needs of a place that keeps memory."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from typing import Protocol

from inspector.model import Conclusion, Hits, Level, Message, Observing, Peer, Queue, Scope, Session, Where

KEY = "inspector_key"  # the metadata field by which a message is found again after an unknown outcome


class Backend(Protocol):
    """One workspace on one server or in one store. Safe to share between threads.

    A read creates nothing, and gives nothing for a name that does not exist: the service checks names.
    A write is never tried twice once it may have arrived. Every failure is an `InspectorError`.
    """

    derives: bool
    """True for Honcho, which learns from messages and has an LLM, but gives each new row its own id, date and level."""

    def version(self) -> str:
        """Of the server or the store's format."""

    def workspaces(self) -> list[str]:
        """All of them; only this one if the key is scoped to it."""

    def exists(self) -> bool:
        """Whether this workspace does."""

    def peers(self, only: Collection[str] | None = None) -> list[Peer]: ...

    def sessions(self, peer: str | None = None, only: Collection[str] | None = None) -> list[Session]:
        """Oldest first, each without its `peers`."""

    def members(self, session: str) -> list[str]: ...

    def messages(self, session: str) -> Iterator[Message]:
        """In the order added, fetched as the caller goes on."""

    def last_messages(self, session: str, limit: int) -> list[Message]:
        """The newest `limit` (at most 100), oldest first."""

    def count_messages(self, session: str) -> int: ...

    def has_spoken(self, peer: str) -> bool:
        """Whether the peer wrote any message."""

    def saved_keys(self, session: str, keys: Collection[str]) -> set[str]:
        """Those of `keys` that a stored message has in its metadata under `KEY`."""

    def search(self, query: str, peer: str | None, limit: int) -> Hits:
        """Messages, from the peer's perspective if one is named."""

    def summary(self, session: str) -> str: ...

    def conclusions(self, where: Where, limit: int | None = None) -> Iterator[list[Conclusion]]:
        """Every match exactly once, in pages. The first holds the newest; later ones need not be in order.

        With a `limit`, that many of the newest.
        """

    def count(self, where: Where) -> int: ...

    def scopes(self) -> dict[Scope, int]:
        """Each scope that holds conclusions, with their number."""

    def find(self, ids: Collection[str]) -> list[Conclusion]:
        """Those that exist, by whole id."""

    def starting_with(self, prefix: str) -> list[Conclusion]:
        """At most 100 whose id starts so, letter case included."""

    def nearest(self, scope: Scope, query: str, limit: int, distance: float | None = None) -> list[Conclusion]:
        """Best first, in one request. `distance` is Honcho's cosine bound; the local store needs a shared word."""

    def card(self, scope: Scope) -> tuple[str, ...]: ...

    def ask(self, scope: Scope, question: str, level: Level, session: str | None = None) -> str:
        """The dialectic's answer, or "" if it has none. On Honcho this creates an unknown peer, so check first."""

    def queue(self) -> Queue: ...

    def atomic(self) -> AbstractContextManager[object]:
        """Make this thread's writes all or nothing, where the backend can."""

    def create(self, peers: Sequence[Peer] = (), sessions: Sequence[Session] = ()) -> None:
        """Create the workspace and what is missing of these, members included. What exists stays as it is."""

    def join(self, session: str, peers: Mapping[str, Observing]) -> None:
        """Create the workspace, the session and the peers as needed, and give the peers these flags in it."""

    def set_card(self, scope: Scope, lines: Sequence[str]) -> None: ...

    def add_messages(self, session: str, messages: Sequence[Message], derive: bool = True) -> None:
        """All or none; at most `BATCH` where `derives`. The local store keeps a given id unless it is taken."""

    def add_conclusions(self, rows: Sequence[Conclusion]) -> list[Conclusion]:
        """All or none; at most `BATCH` where `derives`. Returns them as stored, in order.

        Their peers must exist, and on Honcho their sessions. The local store keeps level, date and any free id.
        """

    def delete_conclusions(self, ids: Collection[str]) -> None:
        """One that is already gone counts as deleted. After a failure, some may be gone: `find` tells."""

    def wipe(self) -> None:
        """Leave no trace of deleted text in our own files."""
