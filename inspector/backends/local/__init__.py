"""Memory in one SQLite file."""

from inspector.backends.local.store import LocalBackend

__all__ = ["LocalBackend"]
