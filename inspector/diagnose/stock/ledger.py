"""Putting sightings into the journal, so that each turn is there once."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import batched

from inspector.diagnose.stock.sighting import LOG, STATE_DB, TRANSCRIPT, Sighting
from inspector.journal import Journal
from inspector.journal.scrub import PURGED_DIGESTS
from inspector.model import Outcome, Turn, seconds
from inspector.text import digest, one_line

BATCH = 50  # turns in one transaction; a live agent may be waiting for the journal
PAIRED = "stock_pairs"  # the topic of the notes that hold the origins of merged sightings
NEAR = 15  # seconds between two records of one turn
QUEUED = 300  # a gateway dates a prompt by when it was sent, which can be this long before its turn


class Ledger:
    def __init__(self, journal: Journal) -> None:
        self._journal = journal
        self._db = journal.db
        self._paired = journal.notes(PAIRED)

    def has(self, origin: str) -> bool:
        return bool(self._db.value("SELECT 1 FROM turns WHERE origin = ?", (origin,)))

    def put(self, sightings: Sequence[Sighting]) -> None:
        """Newest first."""
        purged = self._journal.notes(PURGED_DIGESTS)
        for batch in batched(reversed(sightings), BATCH, strict=False):
            any_purged = purged.any()
            turns = [sighting.turn(purged.some if any_purged else None) for sighting in batch]
            with self._db.write():
                for sighting, turn in zip(batch, turns, strict=True):
                    self._put(sighting, turn)

    def _put(self, sighting: Sighting, turn: Turn) -> None:
        origin = sighting.origin
        saved = self._journal.turns.find(origin)
        if sighting.ours or self._provider_served(turn, sighting.at):
            if saved:
                self._journal.turns.remove([saved.id])
        elif saved:
            # A fork's copy changes nothing.
            if saved.conversation == turn.conversation and (new := _updated(saved, turn, sighting.retried)) != saved:
                self._journal.turns.save(new)
        elif turn.source == TRANSCRIPT or not turn.turn:
            self._journal.turns.save(turn, origin)
        elif not (turn.source == LOG and self._paired.get(origin)):
            self._pair(origin, turn, sighting.at)

    def _provider_served(self, turn: Turn, at: float) -> bool:
        if not turn.conversation:
            return False
        near = NEAR if turn.injected else QUEUED
        rows = self._db.rows(
            "SELECT record ->> 'prompt' FROM turns INDEXED BY turns_by_conversation"
            " WHERE conversation = ? AND at BETWEEN ? AND ? AND host = ? AND record ->> 'source' = 'provider'",
            (turn.conversation, at - near, at + near, turn.host),
        )
        prompt = one_line(turn.prompt)
        # Hermes passes on only the user's part of a skill's prompt, and a long prompt is recorded cut short.
        return any(
            ours == prompt or (len(ours) > 20 and ours[:100].rstrip("…") in prompt)
            for ours in (one_line(text) for (text,) in rows)
        )

    def _pair(self, origin: str, turn: Turn, at: float) -> None:
        """Hermes can note one turn in two places, with nothing in common but its time and its text."""
        other = STATE_DB if turn.source == LOG else LOG
        near = self._turns(
            f"conversation {'=' if other == LOG else '!='} '' AND at BETWEEN ? AND ? AND host = 'hermes'"
            " AND record ->> 'source' = ?"
            " AND NOT EXISTS (SELECT 1 FROM notes WHERE topic = ? AND key = origin)",
            *(at - QUEUED, at + QUEUED, other, PAIRED),
        )

        def distance(twin: Turn) -> tuple[bool, float]:
            return twin.turn != turn.turn, abs(seconds(twin.created_at) - at)

        # A resumed agent counts its turns anew, so another number rules a twin out only if it is not near.
        near = [twin for twin in near if twin.turn and (twin.turn == turn.turn or distance(twin)[1] <= NEAR)]
        twins = [twin for twin in near if digest(twin.injected) == digest(turn.injected)]
        if not twins:
            self._journal.turns.save(turn, origin)
            return
        twin = min(twins, key=distance)
        stored, logged = (twin, turn) if other == STATE_DB else (turn, twin)
        merged = replace(stored, id=twin.id, session=logged.session or stored.session, injected=twin.injected)
        if twin.server:  # it is traced already
            merged = _with_trace(merged, twin)
        if stored.base.outcome is Outcome.UNKNOWN:
            merged.base = logged.base
        theirs = self._db.value("SELECT origin FROM turns WHERE id = ?", (twin.id,))
        self._paired.update({origin: True, theirs: True})
        if other == LOG:
            sql = "UPDATE turns SET origin = ?, conversation = ? WHERE id = ?"
            self._db.run(sql, (origin, turn.conversation, twin.id))
        self._journal.turns.save(merged)

    def _turns(self, where: str, *parameters: object) -> list[Turn]:
        ids = [number for (number,) in self._db.rows(f"SELECT id FROM turns WHERE {where}", parameters)]
        return self._journal.turns.get(ids) if ids else []


def _with_trace(turn: Turn, traced: Turn) -> Turn:
    return replace(turn, lines=traced.lines, server=traced.server, workspace=traced.workspace)


def _updated(saved: Turn, turn: Turn, retried: bool) -> Turn:
    """Saved text is never replaced by the same text read again: it may have been traced, or purged."""
    if (turn.injected and not saved.injected) or (retried and turn.created_at != saved.created_at):
        return replace(turn, id=saved.id, prompt=saved.prompt, session=saved.session)
    explained = saved.base.outcome is Outcome.UNKNOWN and turn.base.outcome in {Outcome.LATE, Outcome.ERROR}
    return replace(
        saved,
        turn=turn.turn,
        epoch=turn.epoch,
        base=turn.base if explained else saved.base,
        blocked_ms=turn.blocked_ms or saved.blocked_ms,
    )
