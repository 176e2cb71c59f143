"""The local backend. It derives nothing and has no LLM."""

import json
from collections.abc import Sequence
from contextlib import AbstractContextManager

from inspector.backends.local.conclusions import Conclusions
from inspector.backends.local.conversations import Conversations
from inspector.model import Level, Peer, Queue, Scope
from inspector.text import clamp, one_line, storable

_EVIDENCE = 5  # conclusions, and as many messages
_QUOTE_CHARS = 400


class LocalBackend(Conversations, Conclusions):
    derives = False

    def version(self) -> str:
        return str(self.db.value("PRAGMA user_version"))

    def workspaces(self) -> list[str]:
        return self.column("SELECT id FROM workspaces ORDER BY rowid")

    def exists(self) -> bool:
        return bool(self.rows("SELECT 1 FROM workspaces WHERE id = :workspace"))

    def summary(self, session: str) -> str:
        return ""

    def queue(self) -> Queue:
        return Queue()

    def card(self, scope: Scope) -> tuple[str, ...]:
        sql = "SELECT lines FROM cards WHERE (workspace, observer, observed) = (:workspace, :observer, :observed)"
        return tuple(*map(json.loads, self.column(sql, **scope._asdict())))

    def set_card(self, scope: Scope, lines: Sequence[str]) -> None:
        with self.db.write():
            self.create([Peer(scope.observer)])
            sql = "REPLACE INTO cards VALUES (:workspace, :observer, :observed, :lines)"
            self.rows(sql, **scope._asdict(), lines=map(storable, lines))

    def ask(self, scope: Scope, question: str, level: Level, session: str | None = None) -> str:
        evidence = [row.content for row in self.nearest(scope, question, _EVIDENCE)]
        # Both peers must have been there: an agent's other sessions are other people's.
        said = self._search(question, scope, _EVIDENCE, session)
        evidence += [f"[{message.peer} · {message.session}] {message.content}" for message in said]
        lines = [f"- {clamp(one_line(text), _QUOTE_CHARS)}" for text in evidence]
        return "\n".join(["The local store has no LLM, so this is the best evidence:", *lines]) if lines else ""

    def atomic(self) -> AbstractContextManager[object]:
        return self.db.write()

    def wipe(self) -> None:
        # A deleted row's words stay in the index until its segments are merged. No message is ever deleted.
        self.db.run("INSERT INTO conclusions_words (conclusions_words) VALUES ('optimize')")
        self.db.wipe()
