"""Carrying out a change that is in the journal, so that at any moment it can be finished or undone.

The new text is stored first and the old one removed last, so a failure can leave both but never neither.
"""

import secrets
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import batched
from typing import Any

from inspector.errors import Conflict, DatabaseFailed, InspectorError, TimedOut, Unanswered, Unsure
from inspector.journal.changes import Change, Stage, Status, Step
from inspector.model import BATCH, Card, Conclusion, Progress, Where, no_progress, seconds
from inspector.service.core import Service
from inspector.text import count
lazy from inspector.service.sender import DOUBT

LOCAL_BATCH = 2000
_IN_DOUBT = "in doubt"  # the topic of the notes that say until when
_UNBORN = (Stage.PLANNED, Stage.CREATING)
_HALFWAY = (Stage.CREATED, Stage.REMOVING)

type Then = Callable[[Service, int], None]  # the last part of a change, given its number


@contextmanager
def alone(service: Service, *, adding: bool = False) -> Iterator[None]:
    """Check what is to be changed, and change it, in here: no other thread or process does so meanwhile."""
    service.check_writable()
    with service.journal.changes.alone(service.place, adding=adding):
        yield


def carry_out(
    service: Service,
    action: str,
    steps: Sequence[Step[Any]],
    progress: Progress = no_progress,
    undoes: int | None = None,
    then: Then | None = None,
) -> Change:
    """For a caller that is `alone`. `progress` may raise to cancel; the change is then left as interrupted."""
    changes = service.journal.changes
    for step in steps:
        # The local store takes our id, which tells after a crash whether the row was stored.
        if isinstance(step.new, Conclusion) and not step.new.id and not service.derives:
            step.new = step.new._replace(id=secrets.token_urlsafe(16)[:21])
    by_old_id = {step.old.id: step for step in steps if isinstance(step.old, Conclusion)}
    cut_off = changes.cut_off(service.place, list(by_old_id))
    for earlier in cut_off:
        settle_for_good(service, earlier)
    with service.journal.db.write():
        for earlier in cut_off:
            _take_over(service, earlier, by_old_id)
        number = changes.begin(service.place, service.actor, action, steps, undoes)
    return run(service, number, progress, then)


def run(service: Service, number: int, progress: Progress = no_progress, then: Then | None = None) -> Change:
    """Do the steps that are still to do. After an interruption, `settle` first."""
    changes = service.journal.changes
    steps = changes.steps(number)
    left = [step for step in steps if step.stage is not Stage.DONE]
    try:
        if service.derives and current(service, number).newest is None:
            changes.mark_newest(number, next((row.created_at for row in service.conclusions(limit=1)), ""))
        done = len(steps) - len(left)
        for batch in batched(left, BATCH if service.derives else LOCAL_BATCH, strict=False):
            progress(done, len(steps))
            _create(service, number, [s for s in batch if isinstance(s.new, Conclusion) and s.stage in _UNBORN])
            _remove(service, number, batch)
            done += len(batch)
    except BaseException as error:
        if not _recover(service, number, error):
            raise
    if then:
        then(service, number)
    with service.journal.db.write():
        changes.mark(number, Status.DONE, "")
        if undone := current(service, number).undoes:
            changes.mark(undone, Status.UNDONE)
    return current(service, number)


def current(service: Service, number: int) -> Change:
    change = service.journal.changes.get(number)
    assert change
    return change


def settle(service: Service, number: int) -> None:
    """Ask the backend how the steps ended that a failure or a kill cut off."""
    changes = service.journal.changes
    if creating := changes.steps_at(number, Stage.CREATING):
        changes.advance(_landed(service, current(service, number), creating), Stage.CREATED)
    if not (halfway := changes.steps_at(number, *_HALFWAY)):
        return
    rows = (row for step in halfway for row in (step.old, step.new) if isinstance(row, Conclusion))
    alive = {row.id for row in service.find([row.id for row in rows])}

    def finished(step: Step[Any]) -> bool:
        if isinstance(step.new, Card):
            return service.card(step.new.scope) == step.new
        return step.old is None or step.old.id not in alive

    _close(service, number, [step for step in halfway if finished(step)])
    # If the new half of an edit has been deleted since, to remove the old half would leave neither.
    left = (step for step in halfway if step.stage is not Stage.DONE and isinstance(step.new, Conclusion))
    changes.advance([step for step in left if step.new and step.new.id not in alive], Stage.PLANNED)


def settle_for_good(service: Service, number: int) -> None:
    """`settle`, before anything is built on its answer: a write that timed out can yet land."""
    left = (service.journal.notes(_IN_DOUBT).get(str(number)) or 0) - time.time()
    settle(service, number)
    if left > 0 and service.journal.changes.steps_at(number, Stage.CREATING):
        raise Conflict(f"A write of change {number} timed out and may still land. Try again in {left + 1:.0f} s.")


def _take_over(service: Service, number: int, by_old_id: dict[str, Step[Any]]) -> None:
    """An interrupted change gives up the conclusions that a new one is about, or both would do and undo them."""
    changes, dropped = service.journal.changes, []
    for earlier in changes.steps_at(number, *_UNBORN, *_HALFWAY):
        if not (earlier.old and (step := by_old_id.get(earlier.old.id))):
            continue
        if not (stored := earlier.new if earlier.stage in _HALFWAY else None):
            dropped.append(earlier)
        elif step.new and (step.new.scope, step.new.content) == (stored.scope, stored.content):
            step.new, step.stage = stored, Stage.CREATED
            dropped.append(earlier)
        else:
            earlier.old = None  # all that it did was to add a row
            _close(service, number, [earlier])
    changes.drop(dropped)
    if (change := current(service, number)).done == change.total:
        changes.mark(number, Status.DONE if change.done else Status.FAILED, "A later change took over the rest.")


def _create(service: Service, number: int, steps: list[Step[Conclusion]]) -> None:
    if not steps:
        return
    changes = service.journal.changes
    changes.advance(steps, Stage.CREATING)
    # Honcho's deriver can overwrite a row that has a session.
    rows = [step.new._replace(session=None) if service.derives else step.new for step in steps if step.new]
    try:
        stored = service.backend.add_conclusions(rows)
    except TimedOut:
        service.journal.notes(_IN_DOUBT).set(str(number), time.time() + DOUBT)
        raise
    for step, row in zip(steps, stored, strict=True):
        step.new = row
    changes.advance(steps, Stage.CREATED)


def _remove(service: Service, number: int, steps: Sequence[Step[Any]]) -> None:
    service.journal.changes.advance([step for step in steps if step.old is not None], Stage.REMOVING)
    for step in steps:
        if isinstance(step.new, Card):
            service.backend.set_card(step.new.scope, step.new.lines)
    if ids := [step.old.id for step in steps if isinstance(step.old, Conclusion)]:
        service.backend.delete_conclusions(ids)
    _close(service, number, steps)


def _close(service: Service, number: int, steps: Sequence[Step[Any]]) -> None:
    journal = service.journal
    with journal.db.write():
        journal.changes.advance(steps, Stage.DONE)
        # To take back an add, or to move a line, is not to call it wrong.
        if (change := current(service, number)).action not in ("move", "undo"):
            wrong = [step.old for step in steps if step.old and not step.twin]
            journal.removed.add(service.place, number, change.newest, wrong)
        journal.removed.forgive(service.place, [step.new for step in steps if step.new])


def _landed(service: Service, change: Change, creating: list[Step[Conclusion]]) -> list[Step[Conclusion]]:
    """Those of `creating` whose row exists, each given that row."""
    if not service.derives:
        stored = {row.id: row for row in service.find([step.new.id for step in creating if step.new])}
        return [step for step in creating if step.new and step.new.id in stored]
    known = service.journal.changes.created(change.id)
    fresh: dict[tuple[str, ...], list[Conclusion]] = {}
    for row in service.conclusions(Where(since=change.newest or None)):
        if row.id not in known and (not change.newest or seconds(row.created_at) > seconds(change.newest)):
            fresh.setdefault((*row.scope, row.content), []).append(row)
    found = []
    for step in creating:
        if step.new and (rows := fresh.get((*step.new.scope, step.new.content))):
            step.new = rows.pop()
            found.append(step)
    return found


def _recover(service: Service, number: int, error: BaseException) -> bool:
    """Record how far the change got, and say so in the error. True if it turns out to be complete."""
    changes = service.journal.changes
    failure = isinstance(error, InspectorError)
    with suppress(InspectorError):
        changes.mark(number, Status.INTERRUPTED, str(error) if failure else "It was cancelled.")
    if not failure:
        return False
    checked = False
    with suppress(InspectorError):
        settle(service, number)
        checked = True
    steps = changes.steps(number)
    done = sum(step.stage is Stage.DONE for step in steps)
    both = sum(step.stage in _HALFWAY and isinstance(step.new, Conclusion) for step in steps)
    if done == len(steps):
        return True
    refused = len(steps) == 1 and not isinstance(error, Unsure | DatabaseFailed)
    untried = all(step.stage is Stage.PLANNED for step in steps)
    if untried or (not done and not both and not isinstance(error, Unanswered) and (checked or refused)):
        with suppress(InspectorError):
            changes.mark(number, Status.FAILED)
        error.args = (f"{error} Nothing was changed.",)
    else:
        halfway = " The new text is stored, but the old one is not deleted yet." if both else ""
        error.args = (
            f"{error} Change {number} stopped with {done:,} of {count(len(steps), 'step')} done.{halfway}"
            f" Run `finish {number}`{'' if current(service, number).undoes else f' or `undo {number}`'}.",
        )
    return False
