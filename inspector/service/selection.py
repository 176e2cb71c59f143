"""Choosing conclusions by text, level, age, session, observer, or by never having been injected."""

import re
import time
from collections.abc import Container, Iterable
from datetime import UTC, datetime
from typing import NamedTuple

from inspector.errors import Invalid
from inspector.model import CONCLUSION_LEVELS, Conclusion, Where, stamp

_UNITS = {"m": 60, "h": 3600, "d": 86400, "w": 7 * 86400, "y": 365 * 86400}
_TERM = re.compile(r"(?<!\S)(level|older|newer|session|by|injected):(\S*)", re.IGNORECASE)


class Selection(NamedTuple):
    where: Where
    injected: bool | None = None  # whether an agent was ever told it

    def pick(self, rows: Iterable[Conclusion], told: Container[str]) -> list[Conclusion]:
        """Of rows that are at hand, with `told` the ids that were injected. Text may also be the start of an id."""
        where, rows = self.where, list(rows)
        for field in ("observed", "observer", "level", "session"):
            if (wanted := getattr(where, field)) is not None:
                at = Conclusion._fields.index(field)
                rows = [row for row in rows if row[at] == wanted]
        if before := where.before:
            rows = [row for row in rows if row.created_at[:-1] < before[:-1]]
        if since := where.since:
            rows = [row for row in rows if row.created_at[:-1] >= since[:-1]]
        if self.injected is not None:
            rows = [row for row in rows if (row.id in told) == self.injected]
        if text := where.contains:
            folded, by_id = text.casefold(), len(text) >= 6
            rows = [row for row in rows if folded in row.content.casefold() or (by_id and row.id.startswith(text))]
        return rows


def parse(typed: str, now: float | None = None) -> Selection:
    """As typed into a filter: `step level:explicit older:30d newer:1y session:s1 by:hermes injected:never`."""
    terms = {name.lower(): value for name, value in _TERM.findall(typed) if value}
    level = terms.get("level", "").lower()
    levels = [known for known in CONCLUSION_LEVELS if known.startswith(level)]
    if not levels:
        raise Invalid(f"A level is one of: {', '.join(CONCLUSION_LEVELS)}.")
    injected = terms.get("injected", "").lower()
    if injected and not ("never".startswith(injected) or "ever".startswith(injected)):
        raise Invalid("Write injected:never or injected:ever.")
    where = Where(
        observer=terms.get("by"),
        contains=_TERM.sub("", typed).strip() or None,
        level=levels[0] if level else None,
        session=terms.get("session"),
        before=moment(terms["older"], now) if "older" in terms else None,
        since=moment(terms["newer"], now) if "newer" in terms else None,
    )
    return Selection(where, injected.startswith("e") if injected else None)


def moment(age: str, now: float | None = None) -> str:
    """The stamp of an age such as `30d`, or of a date."""
    try:
        if found := re.fullmatch(r"(\d+) ?([mhdwy])", age.strip().lower()):
            return stamp(datetime.fromtimestamp((now or time.time()) - int(found[1]) * _UNITS[found[2]], UTC))
        return stamp(datetime.fromisoformat(age.strip()))
    except (ValueError, OverflowError, OSError) as error:
        raise Invalid(f"{age!r} is no age. Write 30m, 12h, 30d, 6w, 1y, or a date such as 2026-05-08.") from error
