"""Honcho's rule for the name of a workspace, a peer or a session."""

from inspector.config.names import is_valid
from inspector.errors import Invalid
from inspector.text import clamp


def check_names(*names: str) -> None:
    for name in names:
        if not is_valid(name):
            raise Invalid(f"{clamp(name, 60)!r} can't be a name. Use 1 to 512 of A-Z, a-z, 0-9, _ and -.")
