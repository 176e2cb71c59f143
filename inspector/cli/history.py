"""The changes that were made, and taking them back."""

import click

from inspector.cli.browse import limit_option
from inspector.cli.common import Context, columns, command, local_time, note, paint, progress
from inspector.cli.conclusions import SAMPLE, table
lazy from inspector.codec import plain
lazy from inspector.journal.changes import Change
lazy from inspector.service import history as changes


@command()
@limit_option
def history(context: Context, limit: int | None) -> None:
    """List the changes to this workspace, newest first."""
    found = changes.history(context.service, limit)[:limit]
    rows = [
        (
            str(each.id),
            local_time(each.created_at),
            each.actor,
            each.action,
            _status(each),
            changes.describe(each),
        )
        for each in found
    ]
    context.show([_record(each) for each in found], columns(rows))
    if not found and not context.json:
        note("Nothing has been changed here yet.")


@command(writes=True)
@click.argument("change", required=False, type=click.IntRange(1, 2**62))
def undo(context: Context, change: int | None) -> None:
    """Take back your last change, or that one."""
    with progress("Undoing") as report:
        undone = changes.undo(context.service, change, report)
    said = f"Took back change {undone.change.id}, {undone.change.action}: {changes.describe(undone.change)}"
    record = _record(undone.change) | {"restored": undone.restored, "note": undone.note}
    context.show(record, [paint(said), *table(undone.restored[:SAMPLE])])
    note(undone.note)


@command(writes=True)
@click.argument("change", type=click.IntRange(1, 2**62))
def finish(context: Context, change: int) -> None:
    """Do the rest of a change that was cut off."""
    with progress("Finishing") as report:
        done = changes.finish(context.service, change, report)
    context.show(_record(done), [paint(f"Finished change {done.id}, {done.action}: {changes.describe(done)}")])


def _status(change: Change) -> str:
    return f"{change.status}, {change.done:,} of {change.total:,}" if change.done < change.total else change.status


def _record(change: Change) -> dict[str, object]:
    steps = [{"old": step.old, "new": step.new, "stage": step.stage} for step in change.steps]
    record = plain(change) | {"summary": changes.describe(change), "steps": steps}
    return {name: value for name, value in record.items() if name != "newest"}
