"""Knowing a line that the user took out, when it turns up again."""

from collections.abc import Sequence

from inspector.journal import Journal
from inspector.journal.removed import Removal, statements
from inspector.model import Card, Conclusion, Omission, Place, seconds


def verdicts(
    journal: Journal, place: Place, records: Sequence[Conclusion | Card]
) -> dict[str, tuple[Omission, Removal]]:
    """By conclusion id, or by a card line's text. `changed` is the very row that was removed, read just before that."""
    said = [statements(record) for record in records]
    removals = journal.removed.among(place, {statement.digest for each in said for statement in each})
    found: dict[str, tuple[Omission, Removal]] = {}
    for record, each in zip(records, said, strict=True) if removals else ():
        if isinstance(record, Card):
            pairs = zip(record.lines, each, strict=True)
            found |= {line: (Omission.RETURNED, removals[it]) for line, it in pairs if it in removals}
        elif removal := removals.get(each[0]):
            if record.id == removal.id:
                found[record.id] = Omission.CHANGED, removal
            elif not removal.newest or seconds(record.created_at) > seconds(removal.newest):
                found[record.id] = Omission.RETURNED, removal
    return found
