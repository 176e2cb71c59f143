"""Honcho's rule for the name of a workspace, a peer or a session."""

import re

from inspector.errors import Invalid
from inspector.model import NAME_PATTERN
from inspector.text import clamp


def is_name(text: str) -> bool:
    return re.fullmatch(NAME_PATTERN, text) is not None


def check_names(*names: str) -> None:
    for name in names:
        if not is_name(name):
            raise Invalid(f"{clamp(name, 60)!r} can't be a name. Use 1 to 512 of A-Z, a-z, 0-9, _ and -.")
