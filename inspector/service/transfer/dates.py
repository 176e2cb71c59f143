"""A time as people and programs write it."""

import re
from contextlib import suppress
from datetime import UTC, date, datetime
from functools import lru_cache

from inspector.errors import Invalid
from inspector.model import stamp

_DAYS = ("%Y-%m-%d", "%Y/%m/%d", "%d.%m.%Y", "%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y", "%a %d %b %Y")
_PARTS = re.compile(r"(.+?)(?:[T ](\d\d?)(:[\d:.]+) ?([AP]M)? ?(Z|[+-][\d:]+)?)?")
_ADVICE = "Write it like 2026-05-08T13:56:00Z."


def read_date(value: object) -> str:
    """A stamp. A time with no zone is UTC, as on Honcho."""
    text = str(value).strip().upper()
    try:
        moment = _moment(text)
        return stamp(moment if moment.tzinfo else moment.replace(tzinfo=UTC))
    except ValueError, OverflowError:
        unclear = re.match(r"\d\d?[/-]\d\d?[/-]\d", text)
        problem = "does not say whether day or month comes first" if unclear else "is not a time"
        raise Invalid(f"{str(value)[:60]!r} {problem}. {_ADVICE}") from None


def _moment(text: str) -> datetime:
    # Seconds or milliseconds since 1970: with ten or thirteen digits, either is a date from 2001 on.
    if epoch := re.fullmatch(r"\d{10}(\d{3})?(\.\d+)?", text):
        return datetime.fromtimestamp(float(text) / (1000 if epoch[1] else 1), UTC)
    with suppress(ValueError):
        return datetime.fromisoformat(text)
    parts = _PARTS.fullmatch(re.sub(r"(UTC|GMT)$", "Z", re.sub(r",?\s+", " ", text[:100])))
    if not parts:
        raise ValueError(text)
    day, hour, rest, half, zone = parts.groups("")
    hours = int(hour) % 12 + 12 * (half == "PM") if half else int(hour or 0)
    return datetime.fromisoformat(f"{_day(day)}T{hours:02}{rest}{zone}")


@lru_cache(4096)
def _day(text: str) -> str:
    for spelling in _DAYS:
        with suppress(ValueError):
            return date.strptime(text, spelling).isoformat()
    raise ValueError(text)
