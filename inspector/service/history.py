"""The changes made to a workspace: listing, undoing and finishing them."""

from contextlib import suppress
from typing import Any, NamedTuple

from inspector.errors import Conflict, InspectorError, Invalid, NotFound
from inspector.journal.changes import Change, Stage, Status, Step
from inspector.model import Card, Conclusion, Progress, no_progress
from inspector.service import steps
from inspector.service.core import Service
from inspector.service.edits import check_unchanged
from inspector.service.purge import scrub_change
from inspector.text import clamp, count, one_line


class Undone(NamedTuple):
    change: Change  # the one taken back
    restored: list[Conclusion]
    note: str  # what could not be kept


def history(service: Service, limit: int | None = None) -> list[Change]:
    """Newest first. For a change that was cut off, the backend is asked how far it got."""
    changes = service.journal.changes
    found = changes.history(service.place, limit)
    if not (cut_off := [change for change in found if change.status is Status.INTERRUPTED]):
        return found
    # With the server down or another change under way, what the journal knows is still worth showing.
    with suppress(InspectorError), changes.alone(service.place, wait=False):
        for change in cut_off:
            if steps.current(service, change.id).status is Status.INTERRUPTED:
                steps.settle(service, change.id)
    return changes.history(service.place, limit)


def describe(change: Change) -> str:
    """What a change did, in one line of stored text."""
    if change.undoes:
        return f"took back change {change.undoes}"
    if not change.steps:
        return "nothing"
    old, new = change.steps[0].old, change.steps[0].new
    if isinstance(old, Card) and isinstance(new, Card):
        return f"{new.scope}: {len({*new.lines} - {*old.lines})} added, {len({*old.lines} - {*new.lines})} removed"
    if change.action == "move" and new:
        return f"{count(change.total, 'conclusion')} to {new.scope}"
    texts = " → ".join(clamp(one_line(row.content), 80) for row in (old, new) if row)
    return texts + (f" (and {change.total - 1:,} more)" if change.total > 1 else "")


def pick(service: Service, number: int | None = None) -> Change:
    """That change; else the person's last one in this workspace that still stands."""
    changes = service.journal.changes
    change = changes.undoable(service.place) if number is None else changes.get(number)
    if change is None:
        if number is None:
            raise NotFound(f"You have no change to undo in {service.place.workspace}. `history` lists all changes.")
        raise NotFound(f"There is no change {number}. `history` lists them.")
    if (change.server, change.workspace) != service.place:
        raise Invalid(f"Change {change.id} was made in {change.workspace} at {change.server}. Open that workspace.")
    if change.status is Status.RUNNING:
        raise Conflict(f"Change {change.id} is still being made. Wait for it, or cancel it.")
    return change


def finish(service: Service, number: int, progress: Progress = no_progress) -> Change:
    """Do the rest of an interrupted change."""
    with steps.alone(service):
        change = pick(service, number)
        if change.status is not Status.INTERRUPTED:
            raise Invalid(f"Change {number} is {change.status}, so there is nothing to finish.")
        if undoing := service.journal.changes.last_undo(number):
            raise Conflict(f"Change {number} is partly undone. Run `finish {undoing.id}` to complete that.")
        return _resume(service, change, progress)


def undo(service: Service, number: int | None = None, progress: Progress = no_progress) -> Undone:
    changes, notes = service.journal.changes, list[str]()
    with steps.alone(service):
        change = pick(service, number)
        _check_undoable(service, change)
        if cut_off := changes.last_undo(change.id):
            taken_back = _resume(service, cut_off, progress)
        else:
            steps.settle_for_good(service, change.id)
            taken_back = steps.carry_out(service, "undo", _reversal(service, change, notes), progress, change.id)
    restored = [step.new for step in changes.steps(taken_back.id) if isinstance(step.new, Conclusion)]
    if restored and service.derives:
        notes.append("Honcho can't keep a restored conclusion's id, date, level, session or links.")
    return Undone(steps.current(service, change.id), restored, " ".join(notes))


def _resume(service: Service, change: Change, progress: Progress) -> Change:
    changes = service.journal.changes
    steps.settle_for_good(service, change.id)
    left = changes.steps_at(change.id, Stage.PLANNED, Stage.CREATING, Stage.REMOVING)
    unstored = [step for step in left if step.new and (isinstance(step.new, Card) or step.stage is not Stage.REMOVING)]
    changes.drop(step for step in unstored if step.purged)  # their text is no longer on record
    for step in unstored:
        if isinstance(step.old, Card) and not step.purged:
            check_unchanged(service, step.old)
    changes.mark(change.id, Status.RUNNING)
    return steps.run(service, change.id, progress, scrub_change if change.action == "purge" else None)


def _check_undoable(service: Service, change: Change) -> None:
    if change.status in (Status.UNDONE, Status.FAILED):
        raise Invalid(f"Change {change.id} is {change.status}, so there is nothing to undo.")
    if change.undoes:
        raise Invalid(f"Change {change.id} is itself an undo. To redo change {change.undoes}, make it again.")
    if change.action == "purge" or (change.total == 1 and change.steps[0].purged):
        before = service.journal.changes.undoable(service.place, change.id)
        advice = f"`undo {before.id}` takes back the change before it." if before else "Add the text again if needed."
        raise Invalid(f"The text of change {change.id} was purged, so it can't be undone. {advice}")


def _reversal(service: Service, change: Change, notes: list[str]) -> list[Step[Any]]:
    changes, place = service.journal.changes, service.place
    made = [step for step in changes.steps(change.id) if step.stage not in (Stage.PLANNED, Stage.CREATING)]
    if purged := sum(step.purged for step in made):
        notes.append(f"{count(purged, 'purged text')} can't come back.")
    made = [step for step in made if not step.purged]
    if made and isinstance(made[0].new, Card):
        return [_card_reversal(service, step, notes) for step in made if step.stage is Stage.DONE]

    now = {step.new.id: changes.current_id(place, step.new.id) for step in made if step.new}
    # The local store restores a row under its own id, which an import may have brought back already.
    own = [] if service.derives else [step.old.id for step in made if step.old]
    alive = {row.id: row for row in service.find([*now.values(), *own])}
    reversal: list[Step[Any]] = []
    for step in made:
        standing = alive.get(now[step.new.id]) if step.new else None
        if step.new and not standing and (later := changes.removal(place, now[step.new.id])) and later[1].new:
            raise Conflict(f"Change {later[0]} changed that conclusion again. Undo it first.")
        lost = step.old if step.old and step.stage is Stage.DONE and step.old.id not in alive else None
        if standing or lost:
            # Half an edit leaves the old row in place, so taking the new one away corrects nobody.
            twin = step.old.id if step.old and not lost else None
            reversal.append(Step(standing, lost, restores=lost.id if lost else None, twin=twin))
    return reversal


def _card_reversal(service: Service, step: Step[Card], notes: list[str]) -> Step[Card]:
    assert step.old and step.new
    card = service.card(step.new.scope)
    if card == step.new:
        return Step(card, step.old)
    notes.append("The card had changed since; those later changes were kept.")
    old, new, now = step.old.lines, step.new.lines, card.lines
    lines = [line for line in old if line in now or line not in new]
    return Step(card, card._replace(lines=(*lines, *(line for line in now if line not in old and line not in new))))
