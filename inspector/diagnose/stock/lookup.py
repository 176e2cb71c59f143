"""Finding conclusions by their text, at a cost that follows the smaller of the question and the workspace."""

import re
import time
from collections.abc import Iterable, Mapping
from functools import lru_cache

from inspector.model import BATCH, PURGED, Conclusion, Where
from inspector.redact import MARK, redact
from inspector.service.core import Service
from inspector.service.parallel import side_by_side
from inspector.text import one_line

CUT = " …"  # ends a block that was cut to its budget
CLUE_CHARS = 200
LOCAL_FEW = 5  # the local store goes through every row for each text


@lru_cache(10_000)
def parts(text: str) -> tuple[str, ...]:
    """A plugin ends a line at a newline or a semicolon, also within one conclusion."""
    found = (one_line(part).removeprefix("- ").casefold().rstrip(".。") for part in re.split(r"; |\n", text))
    return tuple(filter(None, found))


class Lookup:
    """Remembers what it has fetched. Conclusions are held as a turn would show them: redacted."""

    def __init__(self, service: Service) -> None:
        self._service = service
        self._rows: dict[str, dict[str, Conclusion]] = {}  # by first part, then by id
        self._asked: dict[str, float] = {}
        self._listed = 0.0
        self._cut: dict[str, list[Conclusion]] = {}

    def starting_with(self, text: str) -> list[Conclusion]:
        """Those whose first part is this line's."""
        return list(self._rows.get(next(iter(parts(text)), ""), {}).values())

    def completing(self, text: str) -> list[Conclusion]:
        """Those that a cut line could be the start of."""
        if text not in self._cut:
            start = parts(text.removesuffix(CUT))
            heads = [head for head in self._rows if start and head.startswith(start[0])]
            rows = (row for head in heads for row in self._rows[head].values())
            self._cut[text] = [row for row in rows if " ".join(parts(row.content)).startswith(" ".join(start))]
        return self._cut[text]

    def fetch(self, texts: Mapping[str, float]) -> None:
        """Each text comes with when it was last injected. An answer from after that still holds."""
        service, now = self._service, time.time()
        clues = {
            clue
            for text, at in texts.items()
            if (clue := _clue(text)) and max(self._listed, self._asked.get(clue, 0)) <= min(at, now)
        }
        if not clues:
            return
        self._cut.clear()
        # A listing takes a request for each page; a search, one for each text.
        if len(clues) > (service.count() // BATCH if service.derives else LOCAL_FEW):
            for page in service.pages():
                self._add(page)
            self._listed = now
        else:
            found = side_by_side(lambda clue: service.conclusions(Where(contains=clue), BATCH), clues, service.derives)
            self._add([*rows for rows in found])
            self._asked |= dict.fromkeys(clues, now)

    def _add(self, rows: Iterable[Conclusion]) -> None:
        patterns = self._service.config.settings.redact_patterns
        for row in rows:
            if (shown := redact(row.content, patterns)) != row.content:
                row = row._replace(content=shown)
            if found := parts(shown):
                self._rows.setdefault(found[0], {})[row.id] = row


def _clue(text: str) -> str:
    """The longest stretch that stands in the stored text just so."""
    stretches = re.split(rf"{re.escape(MARK)}|{re.escape(PURGED)}|; |\ufffd|{CUT}$", text)
    return max(stretches, key=len)[:CLUE_CHARS].strip().rstrip(".。")
