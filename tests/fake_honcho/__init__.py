"""An in-memory stand-in for a Honcho 3.0 server, traps included, to run the real SDK against."""

from .server import FakeHoncho

__all__ = ["FakeHoncho"]
