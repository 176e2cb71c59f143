"""Text for the screen. All stored text passes through `plain` or `cell`, so no markup or escape code takes effect."""

from collections.abc import Iterable
from datetime import datetime

from rich.cells import cell_len, set_cell_size
from textual.content import Content

from inspector.model import seconds
from inspector.text import one_line, visible

DIM, BOLD, ACCENT = "$foreground 62%", "bold", "$text-primary"
GOOD, WARN, BAD, HOP = "$text-success", "$text-warning", "$text-error", "$text-accent"
HEADING = f"bold {ACCENT}"
BLANK = Content("")
_AGES = (("y", 365 * 86400), ("d", 86400), ("h", 3600), ("m", 60))


def plain(text: str, tone: str = "") -> Content:
    shown = visible(text).expandtabs(4)
    return Content.styled(shown, tone) if tone else Content(shown)


def cell(text: str, width: int, tone: str = "", *, right: bool = False) -> Content:
    """One line of exactly `width` cells."""
    if width <= 0:
        return BLANK
    shown = visible(one_line(text[: 4 * width + 100]))
    if (spare := width - cell_len(shown)) < 0:
        return plain(set_cell_size(shown, width - 1) + "…", tone)
    return plain(" " * spare + shown if right else shown + " " * spare, tone)


def row(*cells: Content, gap: str = " ") -> Content:
    return Content(gap).join(each for each in cells if each)


def lines(parts: Iterable[Content]) -> Content:
    return Content("\n").join(parts)


def problem(error: object) -> Content:
    return plain(f"✗ {error}", BAD)


def lit(content: Content, spans: Iterable[tuple[int, int]]) -> Content:
    for start, end in spans:
        content = content.stylize(f"bold underline {WARN}", start, end)
    return content


def age(created_at: str, now: float) -> str:
    passed = now - seconds(created_at) if created_at else 0
    return next((f"{passed // size:.0f}{unit}" for unit, size in _AGES if passed >= size), "now")


def when(created_at: str, form: str = "%Y-%m-%d %H:%M") -> str:
    return datetime.fromisoformat(created_at).astimezone().strftime(form) if created_at else ""


def duration(ms: float | None) -> str:
    return "" if ms is None else f"{ms:.0f} ms" if ms < 1000 else f"{ms / 1000:.1f} s"


def meter(done: int, total: int, width: int = 20) -> str:
    if not total:
        return f"{done:,}"
    full = min(width, done * width // total)
    return f"{'█' * full}{'░' * (width - full)} {done:,} of {total:,}"
