"""Matching a stock turn's lines to conclusions and card lines, by their text."""

import threading
import time
from collections.abc import Sequence
from dataclasses import replace
from itertools import batched
from typing import NamedTuple

from inspector.diagnose.stock.blocks import CLAUDE_OPENING, pieces
from inspector.diagnose.stock.lookup import CUT, Lookup, parts
from inspector.journal.removed import Removal, Statement
from inspector.model import PURGED, Card, Kind, Line, Scope, Turn, seconds
from inspector.redact import redact
from inspector.service.core import Service
from inspector.service.parallel import side_by_side
from inspector.text import digest

FRESH_SECONDS = 60  # how long what was fetched is relied on
BATCH = 50  # turns in one transaction
SHORTEST_CUT = 20  # characters; less says too little about which conclusion it was


class _Match(NamedTuple):
    line: Line
    size: int  # how many of the turn's lines it takes up
    removed: bool = False

    @property
    def scope(self) -> Scope:
        return Scope(self.line.observer or "", self.line.observed or "")


class Tracer:
    """Keep one for as long as its service: it remembers what it fetched. Any thread may use it."""

    def __init__(self, service: Service) -> None:
        self._service = service
        self._lock = threading.Lock()
        self._good_for = (-1, 0.0)  # the journal's last change, and a deadline

    def trace(self, turns: Sequence[Turn]) -> list[Turn]:
        """All of them, in order. If the backend fails, its error is raised and nothing is changed."""
        service = self._service
        untraced = [(index, turn) for index, turn in enumerate(turns) if self._is_open(turn)]
        result = list(turns)
        if not untraced or not service.place.workspace or service.store_missing:
            return result
        with self._lock:
            self._fetch([turn for _, turn in untraced])
            traced = [(index, new) for index, turn in untraced if (new := self._traced(turn)) is not turn]
            for batch in batched(traced, BATCH, strict=False):
                with service.journal.db.write():
                    for index, new in batch:
                        result[index] = self._save(turns[index], new)
        return result

    def _save(self, old: Turn, new: Turn) -> Turn:
        """The caller's copy may be from before a purge or a merge, so the journal's own decides."""
        for saved in self._service.journal.turns.get([old.id]):
            if saved != old:
                new = self._traced(saved) if self._is_open(saved) else saved
            if new is not saved:
                self._service.journal.turns.save(new)
        return new

    def _is_open(self, turn: Turn) -> bool:
        place = self._service.place
        here = turn.workspace in {None, place.workspace} and turn.server in {None, place.server}
        return turn.source != "provider" and here and any(map(_untraced, turn.lines))

    def _fetch(self, turns: list[Turn]) -> None:
        service = self._service
        sequence = service.journal.changes.sequence()
        if sequence != self._good_for[0] or time.monotonic() > self._good_for[1]:
            self._lookup = Lookup(service)
            self._cards: dict[Scope, tuple[float, dict[str, list[str]]]] = {}
            self._who = service.identity() if service.config.host else None
            self._good_for = sequence, time.monotonic() + FRESH_SECONDS
        texts: dict[str, float] = {}
        scopes: dict[Scope, float] = {}
        for turn in turns:
            at = seconds(turn.created_at)
            for line in filter(_untraced, turn.lines):
                if line.kind is Kind.TEXT:
                    texts[line.text] = max(at, texts.get(line.text, 0))
            if any(line.kind is Kind.CARD and _untraced(line) for line in turn.lines):
                for scope in (*self._scopes(turn, False), *self._scopes(turn, True)):
                    scopes[scope] = max(at, scopes.get(scope, 0))
        self._lookup.fetch(texts)
        stale = [scope for scope, at in scopes.items() if scope not in self._cards or self._cards[scope][0] <= at]
        now = time.time()
        for card in side_by_side(service.card, stale, service.derives):
            self._cards[card.scope] = now, self._by_first_part(card)
        self._removed: dict[str, list[tuple[Statement, Removal]]] = {}
        digests = map(digest, {line.text for turn in turns for line in turn.lines if _untraced(line)})
        for said, removal in service.journal.removed.among(service.place, digests).items():
            self._removed.setdefault(said.digest, []).append((said, removal))

    def _by_first_part(self, card: Card) -> dict[str, list[str]]:
        lines: dict[str, list[str]] = {}
        for line in card.lines:
            shown = redact(line, self._service.config.settings.redact_patterns)
            lines.setdefault(next(iter(parts(shown)), ""), []).append(shown)
        return lines

    def _scopes(self, turn: Turn, about_ai: bool) -> list[Scope]:
        """Those that the plugin is likely to have read, the likeliest first."""
        who = self._who if self._service.config.host == turn.host else None
        ai = who.ai if who else turn.observer if turn.observer != turn.observed else None
        ai = ai or turn.host  # each plugin's default
        if about_ai:
            return [Scope(ai, ai)]
        opening = CLAUDE_OPENING.match(turn.injected)
        users = filter(None, (opening and opening[1], turn.observed, who and who.user))
        observer = turn.observer or (who and who.observer)
        ai_first = observer == ai if observer else turn.host == "hermes"
        scopes = (Scope(each, user) for user in users for each in ((ai, user) if ai_first else (user, ai)))
        return list(dict.fromkeys(scopes))

    def _traced(self, turn: Turn) -> Turn:
        """The very same turn if nothing new is found."""
        about_ai = {piece.text for piece in pieces(turn.injected) if piece.about_ai}
        scopes = {flag: self._scopes(turn, flag) for flag in (False, True)}
        lines, index = [], 0
        while index < len(turn.lines):
            line = turn.lines[index]
            likely = scopes[line.text in about_ai]

            def rank(match: _Match, likely: list[Scope] = likely) -> tuple[object, ...]:
                place = likely.index(match.scope) if match.scope in likely else len(likely)
                return -match.size, place, match.removed, match.line

            found = self._matches(turn, index, likely) if _untraced(line) else []
            best = min(found, key=rank, default=_Match(line, 1))
            lines.append(best.line)
            index += best.size
        if lines == turn.lines or not (turn.workspace or _is_evidence(lines)):
            return turn
        place = self._service.place
        new = replace(turn, lines=lines, server=place.server, workspace=place.workspace)
        if not new.observed and (first := next((x for x in lines if x.observed and x.text not in about_ai), None)):
            new.observer, new.observed = first.observer, first.observed
        return new

    def _matches(self, turn: Turn, index: int, likely: list[Scope]) -> list[_Match]:
        line = turn.lines[index]
        kind = Kind.CARD if line.kind is Kind.CARD else Kind.CONCLUSION
        if kind is Kind.CARD:
            head = next(iter(parts(line.text)), "")
            cards = [(scope, self._cards[scope][1]) for scope in likely if scope in self._cards]
            known = [Line(kind, None, text, *scope) for scope, card in cards for text in card.get(head, ())]
        else:
            known = [Line(kind, row.id, row.content, *row.scope) for row in self._lookup.starting_with(line.text)]
        found = [
            _Match(each._replace(text=line.text) if size == 1 else each, size)
            for each in known
            if (size := _span(turn.lines, index, each.text))
        ]
        if kind is Kind.CONCLUSION and line.text.endswith(CUT) and len(line.text) > SHORTEST_CUT:
            rows = self._lookup.completing(line.text)
            if len({parts(row.content) for row in rows}) == 1:
                found += [_Match(Line(kind, row.id, line.text, *row.scope), 1) for row in rows]
        for said, removal in self._removed.get(digest(line.text), ()) if self._removed else ():
            if said.kind == kind:
                found.append(_Match(Line(kind, removal.id, line.text, said.observer, said.observed), 1, True))
        return found


def _untraced(line: Line) -> bool:
    return line.kind in {Kind.TEXT, Kind.CARD} and not line.observed and line.text != PURGED


def _is_evidence(lines: list[Line]) -> bool:
    """That a turn is of this workspace. A part of a card is not: a name stands on the card in every workspace."""
    cards = [line for line in lines if line.kind is Kind.CARD]
    return any(line.id for line in lines) or not any(map(_untraced, cards))


def _span(lines: list[Line], index: int, text: str) -> int:
    """How many lines from `index` on spell out the text; 0 if they don't."""
    wanted, have = parts(text), tuple[str, ...]()
    for size, line in enumerate(lines[index : index + len(wanted)], 1):
        have += parts(line.text)
        if have == wanted:
            return size
    return 0
