"""The store's peers, sessions and messages."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any

from inspector.backends.local import ranking
from inspector.backends.local.tables import LISTED, Tables, check_length, packed, sortable, unpacked
from inspector.backends.local.words import indexed, name_words, terms
from inspector.backends.names import check_names
from inspector.backends.protocol import KEY
from inspector.model import MAX_MESSAGE_CHARS, Hits, Message, Observing, Peer, Session, stamp
from inspector.text import storable

AUTHOR_BOOST = 1.5  # for a message whose author the query names
_RERANKED = 100
_PAGE = 1_000
_SELECT = "SELECT id, session, peer, content, at || 'Z', metadata, n FROM messages"
_IN_SESSION = "WHERE workspace = :workspace AND session = :session"
_MEMBER = "session IN (SELECT session FROM members WHERE workspace = :workspace AND peer = :{viewer})"
_SEEN_BY = """EXISTS (
    SELECT 1 FROM members WHERE (workspace, session, peer) = (:workspace, row.session, :{viewer}) AND (
        first_message <= row.n
        OR (SELECT count(*) FROM members WHERE (workspace, session) = (:workspace, row.session)) < 3
    )
)"""


class Conversations(Tables):
    def peers(self, only: Collection[str] | None = None) -> list[Peer]:
        return [Peer(name, unpacked(metadata)) for name, metadata in self._named("peers", only)]

    def sessions(self, peer: str | None = None, only: Collection[str] | None = None) -> list[Session]:
        if peer is not None:
            joined = self.column("SELECT session FROM members WHERE workspace = :workspace AND peer = :peer", peer=peer)
            only = joined if only is None else set(joined).intersection(only)
        return [Session(name, (), unpacked(metadata)) for name, metadata in self._named("sessions", only)]

    def _named(self, table: str, only: Collection[str] | None) -> list[Any]:
        chosen = "" if only is None else f"AND id IN {LISTED}"
        sql = f"SELECT id, metadata FROM {table} WHERE workspace = :workspace {chosen} ORDER BY n"
        return self.rows(sql, listed=only)

    def members(self, session: str) -> list[str]:
        return self.column(f"SELECT peer FROM members {_IN_SESSION} ORDER BY n", session=session)

    def messages(self, session: str) -> Iterator[Message]:
        sql, after = f"{_SELECT} {_IN_SESSION} AND n > :after ORDER BY n LIMIT {_PAGE}", 0
        while page := self.rows(sql, session=session, after=after):
            yield from map(_message, page)
            after = page[-1][-1]

    def last_messages(self, session: str, limit: int) -> list[Message]:
        rows = self.rows(f"{_SELECT} {_IN_SESSION} ORDER BY n DESC LIMIT :limit", session=session, limit=limit)
        return [_message(row) for row in reversed(rows)]

    def count_messages(self, session: str) -> int:
        return int(self.column(f"SELECT count(*) FROM messages {_IN_SESSION}", session=session)[0])

    def has_spoken(self, peer: str) -> bool:
        sql = "SELECT 1 FROM members WHERE workspace = :workspace AND peer = :peer AND first_message LIMIT 1"
        return bool(self.rows(sql, peer=peer))

    def saved_keys(self, session: str, keys: Collection[str]) -> set[str]:
        sql = f"SELECT key FROM messages INDEXED BY messages_by_key {_IN_SESSION} AND key NOT NULL AND key IN {LISTED}"
        return set(self.column(sql, session=session, listed=keys))

    def search(self, query: str, peer: str | None, limit: int) -> Hits:
        return Hits(self._search(query, [] if peer is None else [peer], limit))

    def _search(self, query: str, viewers: Sequence[str], limit: int, session: str | None = None) -> list[Message]:
        """Among the messages that all the viewers saw."""
        wanted = terms(query)
        seats = {f"viewer{number}": name for number, name in enumerate(viewers)}
        within = "workspace = :workspace" if session is None else "workspace = :workspace AND session = :session"
        within = " AND ".join([within, *(_MEMBER.format(viewer=seat) for seat in seats)])
        check = " AND ".join(["true", *(_SEEN_BY.format(viewer=seat) for seat in seats)])
        values = self.values(session=session, **seats)
        # Someone who looks up one word expects to see it in every hit.
        context = len(wanted) > 1 and len(query.split()) > 1
        scores = ranking.best(self.db, "messages", wanted, max(limit, _RERANKED), values, within, check, context)

        def rank(row: Any) -> tuple[float, int]:
            named = not name_words(row[2]).isdisjoint(wanted)
            return scores[row[-1]] * (AUTHOR_BOOST if named else 1), row[-1]

        rows = self.rows(f"{_SELECT} WHERE n IN {LISTED}", listed=scores)
        return [_message(row) for row in sorted(rows, key=rank, reverse=True)[:limit]]

    def create(self, peers: Sequence[Peer] = (), sessions: Sequence[Session] = ()) -> None:
        members = [(self.workspace, session.id, peer) for session in sessions for peer in session.peers]
        peers = [*peers, *map(Peer, dict.fromkeys(peer for *_, peer in members))]
        check_names(self.workspace, *(peer.id for peer in peers), *(session.id for session in sessions))
        with self.db.write() as connection:
            connection.execute("INSERT OR IGNORE INTO workspaces VALUES (?)", [self.workspace])
            for table, rows in (("peers", peers), ("sessions", sessions)):
                connection.executemany(
                    f"INSERT OR IGNORE INTO {table} (workspace, id, metadata) VALUES (?, ?, ?)",
                    [(self.workspace, row.id, packed(row.metadata)) for row in rows],
                )
            connection.executemany("INSERT OR IGNORE INTO members (workspace, session, peer) VALUES (?, ?, ?)", members)

    def join(self, session: str, peers: Mapping[str, Observing]) -> None:
        # The flags only steer Honcho's deriver, so there is nothing here to keep them for.
        self.create(sessions=[Session(session, tuple(peers))])

    def add_messages(self, session: str, messages: Sequence[Message], derive: bool = True) -> None:
        if not messages:
            return
        for message in messages:
            check_length("message", message.content, 0, MAX_MESSAGE_CHARS)
        now = stamp()
        times = [sortable(message.created_at or now) for message in messages]
        contents = [storable(message.content) for message in messages]
        with self.db.write() as connection:
            self.create(sessions=[Session(session, tuple(dict.fromkeys(message.peer for message in messages)))])
            before = "".join(message.content for message in self.last_messages(session, 1))
            texts = [indexed(content) for content in (before, *contents)]
            start = self.next_n("messages")
            numbers = range(start, start + len(messages))
            ids = self.free_ids("messages", [message.id for message in messages])
            connection.executemany(
                "INSERT INTO messages VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
                (
                    (
                        n,
                        self.workspace,
                        id_,
                        session,
                        message.peer,
                        content,
                        at,
                        packed(message.metadata),
                        _key(message),
                    )
                    for n, id_, message, content, at in zip(numbers, ids, messages, contents, times, strict=True)
                ),
            )
            connection.executemany(
                "INSERT INTO messages_words (rowid, own, previous) VALUES (?, ?, ?)",
                zip(numbers, texts[1:], texts[:-1], strict=True),
            )
            firsts = {message.peer: n for n, message in zip(reversed(numbers), reversed(messages), strict=True)}
            connection.executemany(
                """UPDATE members SET first_message = ?
                   WHERE (workspace, session, peer) = (?, ?, ?) AND first_message IS NULL""",
                [(n, self.workspace, session, peer) for peer, n in firsts.items()],
            )


def _message(row: Any) -> Message:
    return Message(row[0], row[1], row[2], row[3], row[4], unpacked(row[5]))


def _key(message: Message) -> str | None:
    key = (message.metadata or {}).get(KEY)
    return storable(key) if isinstance(key, str) else None
