"""Memory as the lines that a conversation can be told: fetched, redacted and made inert."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any
lazy from difflib import SequenceMatcher

from inspector.config.settings import Identity
from inspector.errors import InspectorError, NotFound
from inspector.journal import Journal
from inspector.journal.changes import Step
from inspector.journal.scrub import PURGED_DIGESTS
from inspector.model import PURGED, Card, Conclusion, Kind, Level, Line, Omission, Scope, Where, seconds
from inspector.provider.policy.beliefs import Fix
from inspector.service import Service
from inspector.text import digest, inert
lazy from inspector.service.parallel import side_by_side
lazy from inspector.service.returned import verdicts
lazy from inspector.service.snippets import snippet

STANDING = 3
MESSAGES = 3
MESSAGE_CHARS = 300


class Sources:
    def __init__(self, service: Service, identity: Identity, journal: Journal) -> None:
        self._service = service
        self._identity = identity
        self._journal = journal
        self._settings = service.config.settings
        self._cards = [identity.scope] + ([] if identity.confined else [Scope(identity.ai, identity.ai)])
        self.redacted = service.redacted

    def slow(self, *, opening: bool) -> tuple[Line, ...]:
        """Cards and summary; for an opening, also a few standing conclusions."""

        def fetch(part: Scope | Kind) -> list[Line]:
            if isinstance(part, Scope):
                return self._card_lines(self._service.card(part))
            if part is Kind.SUMMARY:
                return [Line(part, None, self._shown(self._service.summary(self._identity.session)))]
            return self._standing()

        parts: list[Scope | Kind] = [*dict.fromkeys(self._cards), Kind.SUMMARY, *([Kind.CONCLUSION] if opening else [])]
        return tuple(line for lines in side_by_side(fetch, parts, self._service.derives) for line in lines if line.text)

    def recall(self, query: str, since: float) -> tuple[Line, ...]:
        """The nearest conclusions, and the runners-up for the record.

        On the local store also messages, but not this session's from `since` on: the host still has those.
        """
        limit = self._settings.recall_limit
        rows = self._service.recall(self._identity.scope, query, 2 * limit)
        lines, distinct = [], set[str]()
        for line in self._vetted(rows):
            if not line.omission:
                distinct.add(digest(line.text))
            lines.append(
                line._replace(omission=line.omission or (Omission.RANKED_LOW if len(distinct) > limit else None))
            )
        return (*lines, *(() if self._service.derives else self._messages(query, since)))

    def ask(self, question: str, level: Level, prompt: str) -> str:
        """A peer that does not exist yet has nothing to say."""
        question = question if self._service.derives else prompt  # with no LLM, other words only blur the search
        with suppress(NotFound):
            rows = self.redacted(self._service.ask(self._identity.scope, question, level)).strip().splitlines()
            if not self._service.derives:  # it only lists evidence, which must not get round recall's limits
                whole = [row for row in rows if not row.startswith("- [") and not row.endswith("…")]
                rows = whole[: 1 + self._settings.recall_limit]
            return "" if all(row.endswith(":") for row in rows) else "\n".join(map(inert, rows))
        return ""

    def sequence(self) -> int:
        return self._journal.changes.sequence()

    def changes(self, after: int, upto: int, held: Sequence[Line]) -> tuple[list[Fix], list[Card]]:
        """What has happened to memory between two sequence numbers: fixes, and our cards as they were saved.

        A turn has no time to read all of a bulk change, so of that it gets what concerns the `held` lines.
        """
        ids = (line.id for line in held if line.id)
        steps = self._journal.changes.done_to(self._service.place, after, upto, ids) if after < upto else []
        cards = [step.new for step in steps if isinstance(step.new, Card) and step.new.scope in self._cards]
        return list(self._fixes(steps)), cards

    def with_cards(self, lines: Sequence[Line], cards: Sequence[Card]) -> tuple[Line, ...]:
        for card in cards:
            others = [line for line in lines if (line.kind, line.observer, line.observed) != (Kind.CARD, *card.scope)]
            lines = [*self._card_lines(card), *others]
        return tuple(lines)

    def _shown(self, text: str) -> str:
        return inert(self.redacted(text))

    def _line(self, row: Conclusion) -> Line:
        return Line(Kind.CONCLUSION, row.id, self._shown(row.content), *row.scope)

    def _vetted(self, rows: Sequence[Conclusion]) -> list[Line]:
        barred = self._barred(rows)
        lines = [self._line(row)._replace(omission=barred.get(row.id)) for row in rows if row.content.strip()]
        with suppress(InspectorError):  # a purged text that was derived again stays off the timeline too
            if barred and (purged := self._journal.notes(PURGED_DIGESTS).some([digest(line.text) for line in lines])):
                return [x._replace(text=PURGED) if x.omission and digest(x.text) in purged else x for x in lines]
        return lines

    def _card_lines(self, card: Card) -> list[Line]:
        barred = self._barred([card])
        lines = (text for text in card.lines if text.strip())
        return [Line(Kind.CARD, None, self._shown(text), *card.scope, barred.get(text)) for text in lines]

    def _barred(self, records: Sequence[Conclusion | Card]) -> dict[str, Omission]:
        with suppress(InspectorError):  # a broken journal must not cost the agent its memory
            return {key: why for key, (why, _) in verdicts(self._journal, self._service.place, records).items()}
        return {}

    def _standing(self) -> list[Line]:
        """What Honcho has generalised, else the newest; but only a sample, since recall finds the rest."""
        scope = self._identity.scope
        with suppress(NotFound):
            rows = self._service.conclusions(Where(scope.observed, scope.observer), 10 * STANDING)
            general = [row for row in rows if row.level in ("inductive", "deductive")]
            newest = [row for row in rows if row.level == "explicit"][: len(rows) // 10]
            return self._vetted([*general, *newest][:STANDING])
        return []

    def _messages(self, query: str, since: float) -> list[Line]:
        identity = self._identity
        if not self._service.has_peer(identity.user):
            return []
        found = self._service.search(query, identity.user, 10 * MESSAGES).messages
        earlier = [said for said in found if said.session != identity.session or seconds(said.created_at) < since]
        return [
            Line(
                Kind.MESSAGE,
                said.id,
                f"[{said.peer} · {said.session} · {said.created_at[:10]}] "
                + inert(snippet(self.redacted(said.content), query, MESSAGE_CHARS)),
            )
            for said in earlier[:MESSAGES]
        ]

    def _fixes(self, steps: Sequence[Step[Any]]) -> Iterator[Fix]:
        replaced: dict[str | None, Line] = {}
        for step in steps:
            if isinstance(step.new, Card):
                assert step.old
                yield from self._card_fixes(step.old, step.new)
            elif (step.old or step.new).observed == self._identity.user:  # type: ignore[union-attr]
                now = self._line(step.new) if step.new else None
                if step.old:
                    was = self._line(step.old)
                    if now:
                        replaced[was.id] = now
                    elif step.twin:
                        now = replaced.get(step.twin) or was._replace(id=step.twin)
                    yield Fix(was._replace(text=PURGED) if step.purged and not now else was, now)
                elif now and step.restores:
                    yield Fix(now._replace(id=step.restores), now)

    def _card_fixes(self, old: Card, new: Card) -> Iterator[Fix]:
        was, now = (
            [Line(Kind.CARD, None, self._shown(text), *card.scope) for text in card.lines] for card in (old, new)
        )
        gone, come = [line for line in was if line not in now], [line for line in now if line not in was]
        for tag, a, b, c, d in SequenceMatcher(None, was, now, autojunk=False).get_opcodes():
            if tag == "replace" and b - a == d - c:
                for before, after in zip(was[a:b], now[c:d], strict=True):
                    if before in gone and after in come:
                        gone.remove(before)
                        yield Fix(before, after)
        yield from (Fix(line, None) for line in gone)
        yield from (Fix(line, line) for line in come)
