"""Small widgets that show or take text."""

from collections.abc import Sequence
from typing import ClassVar

from textual.containers import VerticalScroll
from textual.content import Content
from textual.message import Message
from textual.style import Style
from textual.widget import Widget
from textual.widgets import Input, Static

from inspector.text import visible
from inspector.tui.keys import bind
from inspector.tui.look import BLANK, DIM, HEADING, plain, row
from inspector.tui.widgets.rows import MOVES


def clickable(content: Content, action: str) -> Content:
    return content.stylize(Style.from_meta({"@click": action}))


class Note(Static):
    """Text that takes no room while there is none."""

    def __init__(self, content: Content = BLANK, classes: str = "") -> None:
        super().__init__(content, markup=False, classes=classes)
        self.display = bool(content)

    def show(self, content: Content = BLANK) -> None:
        if content or self.display:
            self.display = bool(content)
            self.update(content)


class Detail(Static):
    """A strip of fixed height under a list, about the row under the cursor."""

    def show(self, content: Content = BLANK, title: str = "") -> None:
        self.border_title = plain(title and f" {title} ")
        self.update(content, layout=False)


class Reader(VerticalScroll, inherit_bindings=False):
    """Long text that scrolls by the keys of a list."""

    BINDINGS: ClassVar = bind(*MOVES)

    def __init__(self, content: Content = BLANK) -> None:
        self._text = Static(content, markup=False)
        super().__init__(self._text)

    def show(self, content: Content) -> None:
        self._text.update(content)

    def _by(self, rows: float) -> None:
        self.scroll_relative(y=rows, animate=False)

    def action_down(self) -> None:
        self._by(1)

    def action_up(self) -> None:
        self._by(-1)

    def action_top(self) -> None:
        self._by(-self.virtual_size.height)

    def action_bottom(self) -> None:
        self._by(self.virtual_size.height)

    def action_half_down(self) -> None:
        self._by(self.size.height / 2)

    def action_half_up(self) -> None:
        self._by(-self.size.height / 2)

    def action_page_down(self) -> None:
        self._by(self.size.height)

    def action_page_up(self) -> None:
        self._by(-self.size.height)


class Field(Input):
    """One line to type in."""

    def __init__(self, placeholder: str = "", value: str = "") -> None:
        super().__init__(visible(value), placeholder, compact=True, select_on_focus=False)
        self.cursor_blink = False

    def validate_value(self, value: str) -> str:
        return visible(value)


class Choice[T: str](Widget):
    """One of a few words, side by side. Where they don't fit, the first ones give way."""

    class Changed(Message):
        pass

    def __init__(self, options: Sequence[T], value: T, label: str = "") -> None:
        super().__init__()
        self.options, self.value, self._label = options, value, label
        self.auto_links = False

    def render(self) -> Content:
        at = self.options.index(self.value)
        words = [
            clickable(plain(f"‹{word}›", HEADING) if n == at else plain(f" {word} ", DIM), f"pick({n})")
            for n, word in enumerate(self.options)
        ]
        first = next((n for n in range(at) if sum(map(len, words[n : at + 2])) < self.size.width), at)
        return row(plain(self._label, DIM), *words[first:], gap="")

    def step(self, by: int) -> None:
        self.action_pick((self.options.index(self.value) + by) % len(self.options))

    def action_pick(self, index: int) -> None:
        self.value = self.options[index]
        self.refresh()
        self.post_message(self.Changed())
