"""One workspace, and reading it. An unknown name is an error here, never an empty list."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from inspector.config.settings import Config, Identity, Settings
from inspector.errors import Invalid, NotFound, ReadOnly
from inspector.journal import Journal
from inspector.model import (
    MAX_QUESTION_CHARS,
    Card,
    Conclusion,
    Hits,
    Level,
    Message,
    Observing,
    Peer,
    Place,
    Queue,
    Scope,
    Session,
    Where,
)
from inspector.text import clamp, digest, storable
lazy from inspector.backends.honcho import HonchoBackend
lazy from inspector.backends.local import LocalBackend
lazy from inspector.backends.protocol import Backend
lazy from inspector.config.identity import identify
lazy from inspector.redact import redact
lazy from inspector.service.parallel import side_by_side

EVERYTHING = Where()
UNLIMITED = 1_000_000_000
FEW = 20  # up to so many conclusions are looked up one by one rather than in a whole listing
AI_PEERS = "ai_peer"  # the topic of the notes that pin a name taken from SOUL.md


class Service:
    """Safe to share between threads. Making one does no I/O.

    `actor` is who makes changes: "user", or an agent's host.
    """

    def __init__(self, config: Config, actor: str = "user", journal: Journal | None = None) -> None:
        self.config = config
        self.actor = actor
        self.journal = journal or Journal(config.journal)
        self._peers = set[str]()

    @classmethod
    def open(cls, config: Config) -> Service:
        """For a person: the workspace must exist, and a sole one is implied."""
        service = cls(config)
        named = config.settings.workspace
        service._check_store()
        if named and service.backend.exists():
            return service
        known = service.workspaces()
        if named and ("workspace" in config.origins or len(known) != 1):
            raise _unknown("workspace", named, known, config.server)
        if not known:
            raise NotFound(
                f"{config.server} holds no workspace yet. Import an export, or run `honcho-inspector setup`."
            )
        if len(known) > 1:
            raise Invalid(f"{config.server} holds several workspaces. Choose one with -w: {_some(known)}.")
        return service.at(known[0])

    def at(self, workspace: str) -> Service:
        """Another workspace of the same server."""
        return self.under(replace(self.config.settings, workspace=workspace))

    def under(self, settings: Settings) -> Service:
        return Service(replace(self.config, settings=settings), self.actor, self.journal)

    @cached_property
    def backend(self) -> Backend:
        settings = self.config.settings
        if settings.base_url:
            return HonchoBackend(settings.base_url, settings.api_key, self.place.workspace, settings.timeout)
        return LocalBackend(Path(self.place.server), self.place.workspace)

    @property
    def place(self) -> Place:
        return self.config.place

    @property
    def derives(self) -> bool:
        """True on Honcho; the local store learns nothing by itself and has no LLM."""
        return bool(self.config.settings.base_url)

    @property
    def store_missing(self) -> bool:
        """Ask before reading, which would create the file."""
        return not self.derives and not Path(self.place.server).exists()

    def check_writable(self) -> None:
        if self.config.offline:
            raise ReadOnly("Nothing was changed: an export opens read-only. To change it, `import` it first.")
        if self.config.request.read_only:
            raise ReadOnly("Nothing was changed: this is read-only mode. Start without --read-only to make changes.")

    def redacted(self, text: str) -> str:
        """Text that is fit to send or record: without secrets, by our patterns and the user's."""
        return redact(storable(text), self.config.settings.redact_patterns)

    def identity(self, conversation: str = "", **hints: str | None) -> Identity:
        """Who the followed agent takes the user and itself to be. `hints` are those of `identify`."""
        pinned = None
        if self.config.host == "hermes" and "ai_peer" not in self.config.origins and self.config.journal.exists():
            pinned = self.journal.notes(AI_PEERS).get(self.ai_peer_key)
        return identify(self.config, conversation, ai_peer=pinned, **hints)

    @property
    def ai_peer_key(self) -> str:
        return " ".join([*self.place, identify(self.config).ai])

    def workspaces(self) -> list[str]:
        self._check_store()
        return self.backend.workspaces()

    def peers(self) -> list[Peer]:
        peers = self.backend.peers()
        self._peers.update(peer.id for peer in peers)
        return peers

    def has_peer(self, peer: str) -> bool:
        if peer not in self._peers:
            self._peers.update(found.id for found in self.backend.peers([peer]))
        return peer in self._peers

    def check_peers(self, *peers: str | None) -> None:
        for peer in peers:
            if peer is not None and not self.has_peer(peer):
                raise _unknown("peer", peer, [known.id for known in self.peers()], self.place.workspace)

    def peer(self, named: str | None = None) -> str:
        """The named peer; else the agent's user, or the only peer."""
        if named is not None:
            self.check_peers(named)
            return named
        if self.config.host and self.has_peer(user := self.identity().user):
            return user
        known = [peer.id for peer in self.peers()]
        if len(known) != 1:
            raise Invalid(f"Name a peer of {self.place.workspace}: {_some(known) or 'it has none yet'}.")
        return known[0]

    def scope(self, peer: str | None = None, observer: str | None = None) -> Scope:
        """With no observer named, the one whose view of the peer the agent reads."""
        peer = self.peer(peer)
        self.check_peers(observer)
        if observer is None and self.config.ai_is_observer and self.has_peer(ai := self.identity().ai):
            observer = ai
        return Scope(observer or peer, peer)

    def scopes(self) -> dict[Scope, int]:
        return self.backend.scopes()

    def sessions(
        self, peer: str | None = None, *, members: bool = True, only: Collection[str] | None = None
    ) -> list[Session]:
        """With `members`, each has as its `peers` all who have taken part in it."""
        self.check_peers(peer)
        sessions = self.backend.sessions(peer, only)
        if not members:
            return sessions
        # Asking each peer for its sessions takes far fewer requests than asking each session for its peers.
        names, took_part = [each.id for each in self.peers()], dict[str, list[str]]()
        for name, theirs in zip(names, side_by_side(self.backend.sessions, names, self.derives), strict=True):
            for session in theirs:
                took_part.setdefault(session.id, []).append(name)
        return [session._replace(peers=tuple(took_part.get(session.id, ()))) for session in sessions]

    def messages(self, session: str) -> Iterator[Message]:
        if not self.backend.sessions(only=[session]):
            raise _unknown("session", session, [known.id for known in self.backend.sessions()], self.place.workspace)
        return self.backend.messages(session)

    def card(self, scope: Scope) -> Card:
        return Card(*scope, self.backend.card(scope))

    def cards(self, observed: str) -> list[Card]:
        """Every observer's card on a peer, where it has lines."""
        scopes = [Scope(peer.id, observed) for peer in self.peers()]
        return [card for card in side_by_side(self.card, scopes, self.derives) if card.lines]

    def pages(self, where: Where = EVERYTHING, limit: int | None = None) -> Iterator[list[Conclusion]]:
        """Conclusions as they arrive: the newest first, the rest in rough order."""
        found = False
        for page in self.backend.conclusions(where, limit):
            found |= bool(page)
            yield page
        if not found:
            self.check_peers(where.observed, where.observer)

    def conclusions(self, where: Where = EVERYTHING, limit: int | None = None) -> list[Conclusion]:
        """Newest first."""
        return newest_first([*page for page in self.pages(where, limit)])

    def count(self, where: Where = EVERYTHING) -> int:
        return self.backend.count(where)

    def nearest(self, peer: str, query: str, observer: str | None = None, limit: int | None = None) -> list[Conclusion]:
        """Ranked by meaning. Honcho ranks within one scope only, so several observers' rankings take turns."""
        self.check_peers(peer, observer)
        if not query.strip():
            return []
        scopes = [Scope(observer, peer)] if observer else [scope for scope in self.scopes() if scope.observed == peer]
        limit = UNLIMITED if limit is None else limit
        rankings = side_by_side(lambda scope: self.backend.nearest(scope, storable(query), limit), scopes, self.derives)
        ranked = sorted((pair for ranking in rankings for pair in enumerate(ranking)), key=lambda pair: pair[0])
        return [row for _, row in ranked[:limit]]

    def find(self, ids: Collection[str]) -> list[Conclusion]:
        """Those that exist, by whole id."""
        return self.backend.find(ids)

    def resolve(self, ids: Sequence[str]) -> list[Conclusion]:
        """By whole id or unique prefix: all of them, or an error."""
        whole = {row.id: row for row in self.find(ids)}
        rows = [whole.get(given) or self._by_prefix(given) for given in ids]
        return list({row.id: row for row in rows}.values())

    def same_text(self, row: Conclusion) -> list[Conclusion]:
        """The other conclusions about the same peer that say just this, by any observer."""
        clue = max(re.split(r"\s\s+|[^\S ]", row.content[:100]), key=len).strip().rstrip(".。")
        wanted = digest(row.content)
        found = self.conclusions(Where(observed=row.observed, contains=clue))
        return [other for other in found if other.id != row.id and digest(other.content) == wanted]

    def copies(self, rows: Collection[Conclusion]) -> list[Conclusion]:
        """What other observers hold of the same statements."""
        observers: dict[tuple[str, str], set[str]] = {}
        for row in rows:
            observers.setdefault((row.observed, digest(row.content)), set()).add(row.observer)
        return [row for row in self.alike(rows) if row.observer not in observers[row.observed, digest(row.content)]]

    def alike(self, rows: Collection[Conclusion]) -> list[Conclusion]:
        """`same_text` for many, without the rows themselves."""
        if len(rows) <= FEW:
            found = [*others for others in side_by_side(self.same_text, rows, self.derives)]
        else:
            wanted = {(row.observed, digest(row.content)) for row in rows}
            pages = (page for peer in {row.observed for row in rows} for page in self.pages(Where(observed=peer)))
            found = [row for page in pages for row in page if (row.observed, digest(row.content)) in wanted]
        asked = {row.id for row in rows}
        return list({row.id: row for row in found if row.id not in asked}.values())

    def search(self, query: str, peer: str | None = None, limit: int | None = None) -> Hits:
        """Messages, from the peer's perspective if one is named."""
        self.check_peers(peer)
        if not query.strip() or limit == 0:
            return Hits([])
        return self.backend.search(storable(clamp(query, MAX_QUESTION_CHARS)), peer, limit or UNLIMITED)

    def ask(self, scope: Scope, question: str, level: Level = "low") -> str:
        """The dialectic's answer; "" only if it truly has none."""
        if not question.strip():
            raise Invalid("The question is empty. Type one.")
        if len(question) > MAX_QUESTION_CHARS:
            raise Invalid(f"The question has {len(question):,} characters. Shorten it to {MAX_QUESTION_CHARS:,}.")
        self.check_peers(*scope)
        return self.backend.ask(scope, storable(question), level)

    def recall(self, scope: Scope, query: str, limit: int) -> list[Conclusion]:
        """For an agent's turn: one request, and a peer that does not exist yet is no error."""
        return self.backend.nearest(scope, query, limit, self.config.settings.recall_distance)

    def summary(self, session: str) -> str:
        return self.backend.summary(session)

    def last_messages(self, session: str, limit: int) -> list[Message]:
        return self.backend.last_messages(session, limit)

    def has_spoken(self, peer: str) -> bool:
        return self.backend.has_spoken(peer)

    def members(self, identity: Identity) -> dict[str, Observing]:
        """The peers of a conversation's session, with their observation flags."""
        return {identity.ai: self.config.ai_observing, identity.user: self.config.user_observing}

    def join(self, identity: Identity) -> None:
        """Create a conversation's workspace, session and peers as needed."""
        self.check_writable()
        self.backend.join(identity.session, self.members(identity))
        self._peers.update(self.members(identity))

    def queue(self) -> Queue:
        return self.backend.queue()

    def _by_prefix(self, prefix: str) -> Conclusion:
        rows = self.backend.starting_with(prefix) if prefix else []
        if len(rows) > 1:
            raise Invalid(f"Several ids start with {prefix!r}: {_some([row.id for row in rows])}. Give more of it.")
        if not rows:
            where = self.place.workspace
            raise NotFound(f"No conclusion in {where} has the id {prefix!r}. `conclusions list` shows the ids.")
        return rows[0]

    def _check_store(self) -> None:
        if self.store_missing:
            raise NotFound(
                f"There is no store at {self.place.server}. Check the path, `import` an export, or run `setup`."
            )


def newest_first(rows: Iterable[Conclusion]) -> list[Conclusion]:
    # Without its Z, a stamp with no microseconds sorts before one that has them.
    return sorted(rows, key=lambda row: row.created_at[:-1], reverse=True)


def _some(names: Sequence[str], most: int = 12) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if len(names) > most else "")


def _unknown(noun: str, name: str, known: Sequence[str], where: str) -> NotFound:
    known = sorted(known, key=lambda other: other.casefold() != name.casefold())
    choice = f"Choose one of: {_some(known)}." if known else f"It has no {noun}s yet."
    return NotFound(f"{where} has no {noun} {clamp(name, 100)!r}. {choice}")
