"""Writes to the host's built-in memory, repeated as conclusions."""

from contextlib import suppress

from inspector.config.settings import Identity
from inspector.errors import Conflict, Invalid
from inspector.model import Conclusion, Scope
from inspector.provider.speech import off_limits
from inspector.service import Service, edits

MIRRORED = "mirrored"  # the topic of the notes that list each scope's mirrored conclusions


def mirror(service: Service, identity: Identity, action: str, target: str, text: str, old: str = "") -> None:
    """Add, replace or remove an entry. Safe to repeat, so a failure is raised for the host to try again.

    `old` is a mere fragment of the entry, so it picks only among conclusions that were mirrored.
    """
    scope = identity.scope if target == "user" else Scope(identity.ai, identity.ai)
    if off_limits(service.config, scope.observed) or (target != "user" and not identity.owner):
        return
    notes, key = service.journal.notes(MIRRORED), " ".join([*service.place, *scope])
    text, old = service.redacted(text).strip(), service.redacted(old).strip()
    with suppress(Invalid, Conflict):  # another try would end the same way
        ours = service.find(notes.get(key) or []) if old and action != "add" else []
        rows = [row for row in ours if old in row.content][:1]
        if action == "remove":
            if rows:
                edits.delete(service, rows)
            return
        if not all(map(service.has_peer, scope)):
            service.join(identity)
        if rows:
            row = edits.edit(service, rows, text)
        else:
            same = (row for row in service.same_text(Conclusion("", *scope, text)) if row.scope == scope)
            row = next(same, None) or edits.add(service, scope, text)
        with service.journal.db.write():
            notes.set(key, sorted({*(notes.get(key) or []), row.id} - {each.id for each in rows if each != row}))
