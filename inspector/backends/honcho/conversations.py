"""A server's peers, sessions and messages."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import batched

from inspector.backends.honcho import records
from inspector.backends.honcho.records import Page
from inspector.backends.honcho.transport import just_created, side_by_side
from inspector.backends.honcho.workspace import Workspace, all_pages, among, query_text
from inspector.backends.names import check_names
from inspector.backends.protocol import KEY
from inspector.model import BATCH, Json, Message, Observing, Peer, Session
lazy from inspector.backends.honcho.sdk import routes

_SESSIONS_TRIED = 3


class Conversations(Workspace):
    def peers(self, only: Collection[str] | None = None) -> list[Peer]:
        return list(self.listing((routes.peers_list,), records.peer, only))

    def sessions(self, peer: str | None = None, only: Collection[str] | None = None) -> list[Session]:
        if peer is None:
            return list(self.listing((routes.sessions_list,), records.session, only))
        return list(self.listing((routes.peer_sessions_list, peer), records.session, only))

    def members(self, session: str) -> list[str]:
        route, parse, empty = (routes.session_peers, session), records.page(records.name), Page[str]([], 0)
        return list(all_pages(lambda number: self.read("GET", route, parse, empty, page=number, size=BATCH)))

    def messages(self, session: str) -> Iterator[Message]:
        return self.listing((routes.messages_list, session), records.message)

    def message_page(self, session: str, filters: Json, size: int = 1, newest: bool = False) -> Page[Message]:
        return self.page((routes.messages_list, session), records.message, filters, size=size, reverse=newest)

    def last_messages(self, session: str, limit: int) -> list[Message]:
        return self.message_page(session, {}, min(limit, BATCH), newest=True).items[::-1] if limit > 0 else []

    def count_messages(self, session: str) -> int:
        return self.message_page(session, {}).total

    def has_spoken(self, peer: str) -> bool:
        names, total = self.page(
            (routes.peer_sessions_list, peer), records.name, {}, size=_SESSIONS_TRIED, reverse=True
        )
        if any(self.message_page(session, {"peer_id": peer}).total for session in names):
            return True
        # Only a search spans sessions. It costs an embedding, and returns the nearest message whatever the query.
        return total > len(names) and bool(self.nearest_messages("e", {"peer_id": peer}, 1))

    def saved_keys(self, session: str, keys: Collection[str]) -> set[str]:
        def holding(batch: tuple[str, ...]) -> list[Message]:
            route, filters = (routes.messages_list, session), {"metadata": {KEY: among(*batch)}}
            return list(all_pages(lambda number: self.page(route, records.message, filters, number)))

        found = [*messages for messages in map(holding, batched(keys, BATCH, strict=False))]
        return {str(message.metadata.get(KEY)) for message in found if message.metadata}.intersection(keys)

    def summary(self, session: str) -> str:
        return self.read("GET", (routes.session_summaries, session), records.summary, "")

    def nearest_messages(self, query: str, filters: Json, limit: int) -> list[Message]:
        if not (query := query_text(query)) or limit < 1:
            return []
        body = {"query": query, "filters": filters, "limit": min(limit, BATCH)}
        return self.read("POST", (routes.workspace_search,), records.each(records.message), [], body)

    def create(self, peers: Sequence[Peer] = (), sessions: Sequence[Session] = ()) -> None:
        # Posting what exists would replace its metadata, and reset its members' join times.
        old_peers = {peer.id for peer in self.peers([peer.id for peer in peers])}
        old_sessions = [session.id for session in self.sessions(only=[session.id for session in sessions])]
        members = dict(zip(old_sessions, side_by_side(self.members, old_sessions), strict=True))
        new_peers = [peer for peer in peers if peer.id not in old_peers]
        check_names(self.workspace, *(peer.id for peer in new_peers), *(session.id for session in sessions))
        if not peers and not sessions:  # either of those brings its workspace with it
            self.transport.request("POST", routes.workspaces(), records.name, {"id": self.workspace})
        # One by one, since they are listed in the order of their creation.
        for peer in new_peers:
            self.write("POST", (routes.peers,), records.name, {"id": peer.id, "metadata": peer.metadata})
        for session in sessions:
            joining: Json = {peer: {} for peer in session.peers if peer not in members.get(session.id, ())}
            if joining or session.id not in members:
                metadata = None if session.id in members else session.metadata
                body = {"id": session.id, "peers": joining, "metadata": metadata}
                self.write("POST", (routes.sessions,), records.name, body)

    def join(self, session: str, peers: Mapping[str, Observing]) -> None:
        def configure(peer: str) -> None:
            self.write("PUT", (routes.session_peer_config, session, peer), records.nothing, flags[peer])

        check_names(session)
        flags = {peer: observing._asdict() for peer, observing in peers.items()}
        self.write("POST", (routes.sessions,), records.name, {"id": session, "peers": flags})
        if not just_created():  # those who were members already have kept their old flags
            list(side_by_side(configure, flags, finish=True))

    def add_messages(self, session: str, messages: Sequence[Message], derive: bool = True) -> None:
        check_names(session)
        items = [
            {
                "peer_id": message.peer,
                "content": message.content,
                "metadata": message.metadata,
                "created_at": message.created_at or None,
                "configuration": None if derive else {"reasoning": {"enabled": False}},
            }
            for message in messages
        ]
        if items:
            self.write("POST", (routes.messages, session), records.each(records.name), {"messages": items})
