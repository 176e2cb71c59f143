"""Our own records: turns, changes, the outbox and the provider's state, in one private file."""

from functools import cached_property
from pathlib import Path

from inspector.database import Database
from inspector.journal.schema import APPLICATION_ID, MIGRATIONS
lazy from inspector.journal.changes import Changes
lazy from inspector.journal.notes import Notes
lazy from inspector.journal.outbox import Outbox
lazy from inspector.journal.removed import Removed
lazy from inspector.journal.turns import Turns


class Journal:
    """Nothing is opened until it is used. `wait` is how long a write waits for another writer."""

    def __init__(self, path: Path, wait: float = 15) -> None:
        self.db = Database(path, "journal", APPLICATION_ID, MIGRATIONS, wait)

    @cached_property
    def turns(self) -> Turns:
        return Turns(self.db)

    @cached_property
    def changes(self) -> Changes:
        return Changes(self.db)

    @cached_property
    def removed(self) -> Removed:
        return Removed(self.db)

    @cached_property
    def outbox(self) -> Outbox:
        return Outbox(self.db)

    def notes(self, topic: str) -> Notes:
        return Notes(self.db, topic)
