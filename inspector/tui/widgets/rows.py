"""The one list widget. It draws only the rows in view, so a list may be of any length."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

from rich.segment import Segment
from textual import events
from textual.cache import LRUCache
from textual.content import Content
from textual.geometry import Region, Size
from textual.message import Message
from textual.scroll_view import ScrollView
from textual.strip import Strip

from inspector.tui.keys import bind
from inspector.tui.look import ACCENT, BLANK, DIM, WARN, plain

MOVES = ("down", "up", "top", "bottom", "half_down", "half_up", "page_down", "page_up")


class Rows[T](ScrollView, can_focus=True, inherit_bindings=False):
    """`draw` gets an item and a width. `key` keeps the cursor on its item. The cursor passes over a `heading`."""

    BINDINGS: ClassVar = bind(*MOVES, "open", "next_match", "previous_match")
    COMPONENT_CLASSES: ClassVar = {"rows--cursor"}
    ALLOW_SELECT = False

    @dataclass
    class Moved(Message):
        """The cursor is on another item, or the items are new."""

    @dataclass
    class Opened(Message):
        item: Any

    def __init__(
        self,
        draw: Callable[[T, int], Content],
        key: Callable[[T], Hashable] = lambda item: item,
        heading: Callable[[T], bool] = lambda item: False,
    ) -> None:
        super().__init__()
        self._draw, self.key, self._heading = draw, key, heading
        self.items: Sequence[T] = ()
        self.cursor = 0
        self._strips = LRUCache[Hashable, Strip](300)  # scrolling shows the same lines again
        self.is_match: Callable[[T], bool] = lambda item: not heading(item)  # a filtered list holds nothing else
        self.marked: dict[Hashable, T] = {}
        self._notice = plain("Loading…", DIM)

    @property
    def current(self) -> T | None:
        return self.items[self.cursor] if self.items else None

    @property
    def coming(self) -> bool:
        return not self.items and self._notice.plain.endswith("…")

    def show(self, items: Sequence[T], empty: str = "", cursor: int | None = None) -> None:
        """`empty` is said in place of no rows."""
        if cursor is None:
            cursor = self._find(items)
        self.items, self._notice = items, plain(empty, DIM)
        self.virtual_size = Size(0, len(items))
        self.go(cursor)
        self.refresh()

    def say(self, notice: Content) -> None:
        """In place of the rows: why there are none."""
        self.show(())
        self._notice = notice

    def go(self, index: int, step: int = 1) -> None:
        last = len(self.items) - 1
        index = max(0, min(index, last))
        for way in (step, -step):
            while 0 <= index + way <= last and self._heading(self.items[index]):
                index += way
        before, self.cursor = self.cursor, index
        self.refresh_line(before)
        self.refresh_line(index)
        self._reveal()
        self.post_message(self.Moved())

    def on_resize(self) -> None:
        self._reveal()

    def on_focus(self) -> None:
        self.refresh()

    def on_blur(self) -> None:
        self.refresh()

    def on_click(self, event: events.Click) -> None:
        if (offset := event.get_content_offset(self)) is None:
            return
        if (index := offset.y + self.scroll_offset.y) < len(self.items) and not self._heading(self.items[index]):
            self.go(index)
            if event.chain > 1:
                self.action_open()

    def notify_style_update(self) -> None:
        super().notify_style_update()
        self._strips.clear()

    def render_line(self, y: int) -> Strip:
        width, style = self.scrollable_content_region.width, self.visual_style
        index = y + self.scroll_offset.y
        active = self.has_focus or not self.can_focus
        if not self.items:
            wrapped = [*line.wrap(max(width - 2, 1)) for line in self._notice.split()]
            content = Content(" ") + wrapped[y] if y < len(wrapped) else BLANK
        elif index < len(self.items):
            item, here = self.items[index], index == self.cursor
            if self.marked and self.key(item) in self.marked:
                gutter = plain("◆" if here else "◇", WARN)
            else:
                gutter = plain("▌" if active else "▏", ACCENT) if here else Content(" ")
            content = gutter + self._draw(item, width - 2)
            if here and active:
                style = self.get_visual_style("rows--cursor")
        else:
            content = BLANK
        key = content.plain, tuple(content.spans), style, width
        if (strip := self._strips.get(key)) is None:
            parts = content.render(style, end="", parse_style=self._get_style)
            strip = Strip([Segment(text, part.rich_style) for text, part in parts])
            strip = self._strips[key] = strip.adjust_cell_length(width, style.rich_style)
        return strip

    def action_open(self) -> None:
        if self.items:
            self.post_message(self.Opened(self.current))

    def action_down(self) -> None:
        self.go(self.cursor + 1)

    def action_up(self) -> None:
        self.go(self.cursor - 1, -1)

    def action_next_match(self, step: int = 1) -> None:
        size = len(self.items)
        onward = ((self.cursor + step * n) % size for n in range(1, size + 1))
        self.go(next((index for index in onward if self.is_match(self.items[index])), self.cursor))

    def action_previous_match(self) -> None:
        self.action_next_match(-1)

    def action_top(self) -> None:
        self.go(0)

    def action_bottom(self) -> None:
        self.go(len(self.items), -1)

    def action_half_down(self) -> None:
        self.go(self.cursor + max(1, self.size.height // 2))

    def action_half_up(self) -> None:
        self.go(self.cursor - max(1, self.size.height // 2), -1)

    def action_page_down(self) -> None:
        self.go(self.cursor + self.size.height)

    def action_page_up(self) -> None:
        self.go(self.cursor - self.size.height, -1)

    def _find(self, items: Sequence[T]) -> int:
        """Where the cursor's item is among new items; if it is gone, the cursor stays where it is."""
        if not self.items:
            return 0
        key = self.key
        wanted = key(self.items[self.cursor])
        if self.cursor < len(items) and key(items[self.cursor]) == wanted:
            return self.cursor
        return next((index for index, item in enumerate(items) if key(item) == wanted), self.cursor)

    def _reveal(self) -> None:
        above = int(0 < self.cursor < len(self.items) and self._heading(self.items[self.cursor - 1]))
        if self.size.height:
            region = Region(0, self.cursor - above, 1, 1 + above)
            self.scroll_to_region(region, animate=False, force=True, immediate=True, x_axis=False)


class MarkedRows[T](Rows[T]):
    """Rows of which several can be chosen. Marks outlast a change of filter."""

    BINDINGS: ClassVar = bind("mark", "mark_range", "mark_all")
    _range: tuple[int, dict[Hashable, T]] | None = None  # where it began, and what was marked before

    @property
    def chosen(self) -> list[T]:
        return list(self.marked.values() or self.items[self.cursor : self.cursor + 1])

    def show(self, items: Sequence[T], empty: str = "", cursor: int | None = None) -> None:
        self._range = None
        super().show(items, empty, cursor)

    def go(self, index: int, step: int = 1) -> None:
        super().go(index, step)
        if self._range:
            first, last = sorted((self._range[0], self.cursor))
            self.marked = self._range[1].copy()
            self._mark(self.items[first : last + 1])

    def unmark(self) -> None:
        self.marked, self._range = {}, None
        self._mark(())

    def action_mark(self) -> None:
        if (item := self.current) is not None:
            self._range = None
            self._mark([] if self.marked.pop(self.key(item), None) is not None else [item])
            self.action_down()

    def action_mark_range(self) -> None:
        self._range = None if self._range or not self.items else (self.cursor, self.marked)
        self.go(self.cursor)

    def action_mark_all(self) -> None:
        self._range = None
        self._mark(self.items)

    def _mark(self, items: Sequence[T]) -> None:
        self.marked.update(zip(map(self.key, items), items, strict=True))
        self.refresh()
        self.post_message(self.Moved())
