"""Every turn that we can know of, ours and the stock plugins', past and as they come."""

from contextlib import suppress
from functools import cached_property

from inspector.config.paths import journal_file
from inspector.config.settings import Request
from inspector.diagnose.stock.reader import StockReader
from inspector.errors import InspectorError
from inspector.journal import Journal
from inspector.journal.turns import TurnFilter
from inspector.model import Progress, Turn, no_progress
lazy from inspector.config.load import load
lazy from inspector.diagnose.stock.trace import Tracer
lazy from inspector.service import Service

SLICE = 0.25  # seconds of reading between two reports


class Timeline:
    """It needs no backend. Where there is one, a stock plugin's lines are traced to their conclusions."""

    def __init__(self, request: Request, which: TurnFilter) -> None:
        self._request = request
        self._which = which
        self._journal = Journal(journal_file(request))
        self._stock = StockReader(request, self._journal)
        self._revision = 0
        self._seen = set[int]()

    @property
    def problems(self) -> list[str]:
        return self._stock.problems

    def past(self, limit: int | None = None, progress: Progress = no_progress) -> list[Turn]:
        turns = self._journal.turns
        while not self._stock.catch_up(SLICE):
            progress(turns.revision(), 0)
        self._revision = turns.revision()
        ids = turns.ids(self._which)
        self._seen = set(ids)
        return self._traced(turns.get(ids if limit is None else ids[max(0, len(ids) - limit) :]))

    def new(self) -> list[Turn]:
        """Each turn once, although its record is added to later."""
        turns = self._journal.turns
        self._stock.catch_up(SLICE)
        after, self._revision = self._revision, turns.revision()
        ids = [number for number in turns.changed(after, self._revision, self._which) if number not in self._seen]
        # The warm-up is on record before the opening is, and only that has the text.
        ready = [turn for turn in turns.get(ids) if turn.turn or turn.liveness or turn.source != "provider"]
        self._seen.update(turn.id for turn in ready)
        return self._traced(sorted(ready, key=lambda turn: turn.id))

    @cached_property
    def _tracer(self) -> Tracer | None:
        with suppress(InspectorError):
            return Tracer(Service.open(load(self._request, {"timeout": 3})))
        return None

    def _traced(self, turns: list[Turn]) -> list[Turn]:
        if any(turn.source != "provider" and turn.lines for turn in turns) and self._tracer:
            with suppress(InspectorError):
                return self._tracer.trace(turns)
        return turns
