"""Memory on a Honcho server."""

from inspector.backends.honcho.adapter import HonchoBackend

__all__ = ["HonchoBackend"]
