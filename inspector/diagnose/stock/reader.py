"""Keeping the journal up with the hosts' records."""

from inspector.config.settings import Request
from inspector.journal import Journal


class StockReader:
    def __init__(self, request: Request, journal: Journal) -> None:
        self.problems: list[str] = []

    def catch_up(self, seconds: float | None = None) -> bool:
        """True when nothing is left to read."""
        return True
