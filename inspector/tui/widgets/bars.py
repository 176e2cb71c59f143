"""The status bar above every screen and the key bar below it."""

from pathlib import Path

from textual.content import Content
from textual.widget import Widget

from inspector.tui.desk import Desk
from inspector.tui.look import BAD, BOLD, DIM, GOOD, HEADING, WARN, cell, plain, row
from inspector.tui.widgets.text import clickable


class StatusBar(Widget):
    def __init__(self, desk: Desk) -> None:
        super().__init__()
        self.desk = desk

    def on_mount(self) -> None:
        self.desk.status.subscribe(self, lambda _: self.refresh(), immediate=True)

    def render(self) -> Content:
        desk, width = self.desk, self.size.width
        config, health = desk.service.config, desk.health
        server = config.server.partition("://")[2] or Path(config.server).name
        if desk.error or (health and health.error):
            state = plain(f"✗ {server}", BAD)
        else:
            state = plain("○" if desk.waiting.endswith("…") else "●", GOOD) + plain(f" {server}")
        notes = [plain("read-only", WARN)] if config.request.read_only else []
        if config.host:
            notes.append(plain(f"follows {config.host}", DIM))
        if health and health.queue:
            notes.append(plain(f"deriver {health.queue.pending + health.queue.in_progress:,} queued", DIM))
        stuck = f", {desk.set_aside:,} set aside" if desk.set_aside else ""
        notes.append(plain(f"outbox {desk.outbox:,}{stuck}", WARN if desk.outbox or stuck else DIM))
        left = row(state, plain(config.place.workspace), plain(str(desk.scope or ""), BOLD), gap=" · ")
        while notes and left.cell_length + row(*notes, gap=" · ").cell_length + 2 > width:
            notes.pop()
        right = row(*notes, gap=" · ")
        if left.cell_length + right.cell_length + 22 <= width:
            left = plain("honcho-inspector   ", HEADING) + left
        if left.cell_length > width:  # whose memory this is matters most
            left = cell(state.plain, 14, BAD if desk.error else "") + cell(f"· {desk.scope or ''}", width - 14, BOLD)
        return left + " " * (width - left.cell_length - right.cell_length) + right


class KeyBar(Widget):
    """The keys that work here, the nearest first. Help always keeps its place."""

    def __init__(self, desk: Desk) -> None:
        super().__init__()
        self.desk = desk
        self.auto_links = False

    def on_mount(self) -> None:
        self.screen.bindings_updated_signal.subscribe(self, lambda _: self.refresh(), immediate=True)

    def render(self) -> Content:
        hints: dict[str, Content] = {}
        typing = (focused := self.screen.focused) is not None and focused.check_consume_key("a", "a")
        for key, (_, binding, enabled, _) in self.screen.active_bindings.items():
            name = plain(self.app.get_key_display(binding), HEADING)
            if binding.id and binding.description and enabled and not (typing and len(name) == 1):
                hints.setdefault(binding.id, clickable(name + plain(f" {binding.description}", DIM), f"press({key!r})"))
        last = [hints.pop(name) for name in ("back", "help") if name in hints]
        shown = list(hints.values())
        while shown and row(*shown, *last, gap="  ").cell_length > self.size.width:
            shown.pop()
        return row(*shown, *last, gap="  ")

    def action_press(self, key: str) -> None:
        self.app.simulate_key(key)
