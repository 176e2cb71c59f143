"""Failures that a user can act on. Each message is one line: the cause, then the next step."""


class InspectorError(Exception):
    """An expected failure. Front ends show its message, never a traceback."""


class Invalid(InspectorError):
    """Input or settings that can't be used as they are."""


class NotFound(InspectorError):
    """An unknown workspace, peer, session, conclusion or change."""


class Conflict(InspectorError):
    """What was to be changed has changed meanwhile."""


class ReadOnly(InspectorError):
    """A write under `--read-only`."""


class Denied(InspectorError):
    """The server refused the key."""


class Unavailable(InspectorError):
    """A server or a database failed. Unless this is an `Unsure`, the request had no effect."""


class DatabaseFailed(Unavailable):
    """The store or the journal is locked, full or damaged."""


class RateLimited(Unavailable):
    def __init__(self, message: str, retry_after: float) -> None:
        super().__init__(message)
        self.retry_after = retry_after


class Unsure(Unavailable):
    """The request failed after it was sent, so a write may have landed."""


class Unanswered(Unsure):
    """No word came from the server itself, so a write may even land later."""


class TimedOut(Unanswered):
    """The deadline passed first."""
