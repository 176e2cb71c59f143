"""Any text, made into an id that Honcho accepts."""

import re
lazy import hashlib

from inspector.model import NAME_PATTERN

SHORT = 100  # older servers take no longer id
DEFAULT_USER = "user"


def is_valid(name: str) -> bool:
    return bool(re.fullmatch(NAME_PATTERN, name))


def dashed(text: str) -> str:
    """The stock plugins' spelling: a dash for each other character."""
    return re.sub(r"[^A-Za-z0-9_-]", "-", text)


def slug(text: str) -> str:
    """One dash for each run of other characters, and none at the ends."""
    return re.sub(r"[^A-Za-z0-9_-]+", "-", text).strip("-")


def digest(text: str) -> str:
    return hashlib.sha256(text.encode("utf-8", "surrogatepass")).hexdigest()[:8]


def hashed(name: str, original: str) -> str:
    """`name`, kept apart from its like by a hash of what it was made from."""
    return f"{name[: SHORT - 9].rstrip('-') or 'id'}-{digest(original)}"


def valid(name: str, original: str | None = None) -> str:
    """The name itself if Honcho accepts it, or else one that is stable and distinct."""
    return name if is_valid(name) else hashed(slug(name), name if original is None else original)
