"""Taking a change back, or finishing it."""

from textual.content import Content

from inspector.journal.changes import Change
from inspector.model import Progress
from inspector.service import history
from inspector.tui.desk import Desk
from inspector.tui.dialogs.form import Confirm
from inspector.tui.look import DIM, lines, plain, when


def undo(desk: Desk, change: Change) -> Confirm:
    service = desk.service

    def work(progress: Progress) -> str:
        return f"Took back change {change.id}. {history.undo(service, change.id, progress).note}".strip()

    return Confirm(desk, f"Undo this {change.action}?", _summary(change), "Undo", work, risky=False)


def finish(desk: Desk, change: Change) -> Confirm:
    service = desk.service

    def work(progress: Progress) -> str:
        return f"Finished change {history.finish(service, change.id, progress).id}."

    return Confirm(desk, f"Finish this {change.action}?", _summary(change), "Finish", work, risky=False)


def _summary(change: Change) -> Content:
    facts = (
        f"change {change.id} by {change.actor} · {when(change.created_at)} · {change.done:,} of {change.total:,} done"
    )
    return lines([plain(history.describe(change)), plain(facts, DIM)])
