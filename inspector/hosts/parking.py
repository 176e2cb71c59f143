"""Speech that comes while the settings are broken. It waits in the journal until they say where it goes."""

import re
from contextlib import suppress

from inspector.config import paths
from inspector.config.settings import Request, public
from inspector.errors import InspectorError
from inspector.journal import Journal
from inspector.model import Json
from inspector.text import storable
lazy from inspector.config.hermes import json_files
lazy from inspector.config.own_file import saved_text
lazy from inspector.redact import redact

WAIT = 0.5
VARIABLES = ("HONCHO_BASE_URL", "HONCHO_URL", "HONCHO_ENDPOINT", "HONCHO_WORKSPACE", "HONCHO_PEER_NAME")
_PATTERNS = r"(?im)^(?![ \t]*#).*redact"


class Parking:
    """Only the same `owner`, under the same variables, gets it back. A journal that fails holds nothing."""

    def __init__(self, request: Request, owner: str) -> None:
        self._request = request
        whose = ascii([owner, *(public(request.env.get(name, "")) for name in VARIABLES)])
        self._file = paths.journal_file(request)
        self._notes = Journal(self._file, WAIT).notes(f"parked {whose}")

    def safe(self) -> bool:
        """Not if a file may hold the user's own redaction patterns, which can't be applied now."""
        request = self._request
        files = [paths.config_file(request), paths.shared_file(request), *json_files(request)]
        with suppress(InspectorError):
            text = "\n".join(saved_text(file, "replace") or "" for file in files).replace("\0", "")  # NULs: UTF-16
            return not request.read_only and not re.search(_PATTERNS, text)
        return False

    def put(self, key: str, about: Json, prompt: str, reply: str) -> bool:
        """Whether it was taken."""
        with suppress(InspectorError):
            if self.safe():
                said = {"key": key, "prompt": redact(storable(prompt)), "reply": redact(storable(reply))}
                return bool(self._notes.pin(key, [about, said]))
        return False

    def waiting(self) -> list[tuple[Json, Json]]:
        """Oldest first: what each was put with, and the arguments of `Capture.exchange`."""
        with suppress(InspectorError):
            return list(self._notes.all().values()) if self._file.exists() else []
        return []

    def remove(self, key: str) -> None:
        with suppress(InspectorError):
            self._notes.remove(key)
