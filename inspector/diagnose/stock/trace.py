"""Matching a stock turn's lines to conclusions and card lines."""

from collections.abc import Sequence

from inspector.model import Turn
from inspector.service.core import Service


class Tracer:
    def __init__(self, service: Service) -> None:
        self._service = service

    def trace(self, turns: Sequence[Turn]) -> list[Turn]:
        return list(turns)
