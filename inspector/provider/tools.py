"""The five tools, the same for every host."""

from collections.abc import Callable, Mapping
from typing import Any

from inspector.config.settings import Identity
from inspector.errors import InspectorError, Invalid, NotFound
from inspector.model import CARD_LINES, MAX_QUESTION_CHARS, Conclusion, Json, Scope, Where
from inspector.provider.speech import off_limits
from inspector.provider.tool_schemas import MAX_SEARCH_TOKENS, SEARCH_TOKENS, checked
from inspector.service import Service, edits
from inspector.service.returned import verdicts
from inspector.service.snippets import within
from inspector.text import clamp, inert

LISTED = 20
ITEM_CHARS = 2000
QUERY_CHARS = 2000


class Tools:
    """`service.actor` should be the host's name, so that a bare undo leaves the agent's changes alone."""

    def __init__(self, service: Service, identity: Identity) -> None:
        self._service = service
        self._identity = identity
        self._settings = service.config.settings
        self._redacted = service.redacted

    def call(self, name: str, arguments: Mapping[str, Any]) -> Json:
        """`{"result": ...}`, `{"conclusions": [...]}` or `{"error": ...}`."""
        tools: dict[str, Callable[..., Json]] = {
            "honcho_profile": self._profile,
            "honcho_search": self._search,
            "honcho_reasoning": self._reasoning,
            "honcho_context": self._context,
            "honcho_conclude": self._conclude,
        }
        try:
            given = checked(self._settings, name, arguments)
            given |= {key: self._redacted(value) for key, value in given.items() if isinstance(value, str)}
            return tools[name](self._scope(given.pop("peer", "user")), **given)
        except InspectorError as error:
            return {"error": self._shown(str(error))}

    def _scope(self, peer: str) -> Scope:
        identity = self._identity
        peer = {"user": identity.user, "ai": identity.ai}.get(peer.lower(), peer)
        if peer == identity.user:
            return identity.scope
        if identity.confined:
            raise NotFound("Only this user's own memory can be used here. Leave `peer` out.")
        if peer == identity.ai:
            return Scope(peer, peer)
        self._service.check_peers(peer)
        return Scope(peer if identity.observer == identity.user else identity.observer, peer)

    def _profile(self, scope: Scope, card: list[str] | None = None) -> Json:
        if card is not None:
            self._prepare_write(scope)
            opened = self._service.card(scope)
            kept = {self._shown(line): line for line in opened.lines}  # the model saw these masked or cut short
            saved = edits.set_card(self._service, opened, [kept.get(line) or self._redacted(line) for line in card])
            return {"result": f"Saved the card of {scope}, with {len(saved.lines)}/{CARD_LINES} lines."}
        if lines := self._service.card(scope).lines:
            return {"result": [self._shown(line) for line in lines]}
        return {"result": f"The card of {scope} is empty. honcho_conclude with `list` shows the facts that are held."}

    def _search(self, scope: Scope, query: str, max_tokens: int = SEARCH_TOKENS) -> Json:
        query = clamp(query, QUERY_CHARS)
        if not query.strip() or not self._service.has_peer(scope.observed):
            return {"result": "No message matches."}
        hits = self._service.search(query, scope.observed, 50)
        messages = (said._replace(content=self._shown(said.content, whole=True)) for said in hits.messages)
        lines = [line for _, line in within(messages, query, max(1, min(max_tokens, MAX_SEARCH_TOKENS)))]
        nothing = "No hit fits in max_tokens." if hits.messages else "No message matches."
        return {"result": "\n".join(lines) or nothing} | ({"note": hits.note} if hits.note else {})

    def _reasoning(self, scope: Scope, query: str, reasoning_level: Any = None) -> Json:
        level = reasoning_level or self._settings.dialectic_reasoning_level
        question = clamp(query, min(self._settings.dialectic_max_input_chars, MAX_QUESTION_CHARS))
        known = all(map(self._service.has_peer, scope))
        answer = self._service.ask(scope, question, level) if known else ""
        return {"result": self._shown(answer, whole=True) or f"Memory holds nothing on that about {scope.observed}."}

    def _context(self, scope: Scope) -> Json:
        service, session = self._service, self._identity.session
        parts = {
            "Summary": [service.summary(session)],
            "Card": service.card(scope).lines,
            "Facts": [row.content for row in self._held(scope, "")],
            "Recent messages": [f"[{said.peer}] {said.content}" for said in service.last_messages(session, 5)],
        }
        sections = [
            [f"{title}:", *(f"- {self._shown(text)}" for text in texts)] for title, texts in parts.items() if any(texts)
        ]
        return {"result": "\n".join([*section for section in sections]) or "Memory holds nothing for this session yet."}

    def _conclude(self, scope: Scope, **given: Any) -> Json:
        query = given.pop("query", "")
        if len(given) != 1 or (query and "list" not in given):
            raise Invalid("Give exactly one of `conclusion`, `delete_id` and `list`; `query` goes only with `list`.")
        if "list" in given:
            return {
                "conclusions": [{"id": row.id, "content": self._shown(row.content)} for row in self._held(scope, query)]
            }
        if "conclusion" in given:
            self._prepare_write(scope)
            row = edits.add(self._service, scope, given["conclusion"])
            return {"result": f"Saved about {scope.observed}, with id {row.id}.", "id": row.id}
        if not (rows := [row for row in self._service.find([given["delete_id"]]) if row.scope == scope]):
            raise NotFound(f"No fact about {scope.observed} has that id. `list` gives the ids.")
        edits.delete(self._service, rows)
        return {"result": f"Deleted {rows[0].id}."}

    def _held(self, scope: Scope, query: str) -> list[Conclusion]:
        service = self._service
        if not all(map(service.has_peer, scope)):
            return []
        if query.strip():
            rows = service.nearest(scope.observed, clamp(query, QUERY_CHARS), scope.observer, LISTED)
        else:
            rows = service.conclusions(Where(scope.observed, scope.observer), LISTED)
        barred = verdicts(service.journal, service.place, rows)
        return [row for row in rows if row.id not in barred]

    def _prepare_write(self, scope: Scope) -> None:
        if reason := off_limits(self._service.config, scope.observed):
            raise Invalid(f"Nothing was saved: {reason}.")
        if not all(map(self._service.has_peer, scope)):
            self._service.join(self._identity)

    def _shown(self, text: str, whole: bool = False) -> str:
        shown = inert(self._redacted(text))
        return shown if whole else clamp(shown, ITEM_CHARS)
