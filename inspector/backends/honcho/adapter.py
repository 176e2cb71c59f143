"""The Honcho backend."""

from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext

from inspector.backends.honcho import records
from inspector.backends.honcho.conclusions import Conclusions
from inspector.backends.honcho.conversations import Conversations
from inspector.backends.honcho.perspective import Perspective
from inspector.backends.honcho.records import Page
from inspector.backends.honcho.workspace import all_pages, among
from inspector.errors import Denied
from inspector.model import BATCH, MAX_QUESTION_CHARS, Hits, Json, Level, Queue, Scope
from inspector.text import clamp
lazy from inspector.backends.honcho.sdk import routes


class HonchoBackend(Conversations, Conclusions):
    derives = True

    def version(self) -> str:
        return self.transport.request(
            "GET", "/openapi.json", lambda reply: records.of(str, reply["info"]["version"]), harmless=True
        )

    def workspaces(self) -> list[str]:
        try:
            return list(all_pages(lambda number: self._workspaces({}, number)))
        except Denied as error:
            if not self.workspace:
                raise Denied(f"{error} If the key is for one workspace, name that with -w.") from error
            self._has_peers()  # a wrong key is refused here too, and a workspace's own is not
            return [self.workspace]

    def exists(self) -> bool:
        if self._has_peers():
            return True
        try:
            return bool(self._workspaces({"id": among(self.workspace)}).total)
        except Denied:
            return True  # the key is this workspace's own, and can't ask further

    def _workspaces(self, filters: Json, page: int = 1) -> Page[str]:
        body, query = {"filters": filters}, {"page": page, "size": BATCH}
        parse = records.page(records.name)
        return self.transport.request("POST", routes.workspaces_list(), parse, body, query, harmless=True)

    def _has_peers(self) -> bool:
        return bool(self.page((routes.peers_list,), records.name, {}, size=1).total)

    def search(self, query: str, peer: str | None, limit: int) -> Hits:
        if peer is None:
            return Hits(self.nearest_messages(query, {}, limit))
        return Perspective(self, peer, query, limit).search()

    def card(self, scope: Scope) -> tuple[str, ...]:
        return self.read("GET", (routes.peer_card, scope.observer), records.card, (), target=scope.observed)

    def set_card(self, scope: Scope, lines: Sequence[str]) -> None:
        route = routes.peer_card, scope.observer
        self.write("PUT", route, records.card, {"peer_card": list(lines)}, target=scope.observed)

    def ask(self, scope: Scope, question: str, level: Level, session: str | None = None) -> str:
        body = {
            "query": clamp(question.replace("<|", "< |"), MAX_QUESTION_CHARS),
            "target": None if scope.observed == scope.observer else scope.observed,
            "session_id": session,
            "reasoning_level": level,
        }
        # Sent as a write, since each answer is paid for.
        return self.write("POST", (routes.peer_chat, scope.observer), records.answer, body)

    def queue(self) -> Queue:
        return self.read("GET", (routes.workspace_queue_status,), records.queue, Queue())

    def atomic(self) -> AbstractContextManager[object]:
        return nullcontext()

    def wipe(self) -> None:
        """We keep no file of the server's, and it purges deleted rows by itself."""
