"""Every key, by the id that `keys` in config.toml remaps. Bindings, help, palette and docs are made from this."""

from collections.abc import Mapping
from typing import NamedTuple

from textual.binding import Binding, BindingType


class Key(NamedTuple):
    keys: str
    does: str


SECTIONS = {
    "Move": {
        "down": Key("j,down", "Next row"),
        "up": Key("k,up", "Previous row"),
        "next_match": Key("n", "Next match, and round to the first"),
        "previous_match": Key("N", "Previous match"),
        "top": Key("g,home", "First row"),
        "bottom": Key("G,end", "Last row"),
        "half_down": Key("ctrl+d", "Half a page down"),
        "half_up": Key("ctrl+u", "Half a page up"),
        "page_down": Key("ctrl+f,pagedown", "A page down"),
        "page_up": Key("ctrl+b,pageup", "A page up"),
        "open": Key("enter", "Open"),
        "back": Key("escape", "Go back, clear or cancel"),
        "filter": Key("/", "Filter, or type a query"),
        "next_choice": Key("right,ctrl+t", "Next review kind or reasoning level"),
        "previous_choice": Key("left", "Previous review kind or reasoning level"),
    },
    "Panes": {
        "workspaces": Key("1", "Workspaces and peers"),
        "card": Key("2", "Card"),
        "conclusions": Key("3", "Conclusions"),
        "search": Key("4", "Search messages"),
        "timeline": Key("5", "Timeline"),
        "review": Key("6", "Review"),
        "ask": Key("7", "Ask the dialectic"),
        "jump": Key("ctrl+o", "Jump to a pane, also from a field or page"),
        "next_pane": Key("tab,l", "Next pane"),
        "previous_pane": Key("shift+tab,h", "Previous pane"),
        "next_tab": Key("]", "Next tab"),
        "previous_tab": Key("[", "Previous tab"),
        "grow": Key("+", "Fill the screen with this pane, or stop"),
        "shrink": Key("_", "Show all panes"),
    },
    "Change": {
        "add": Key("a", "Add a conclusion"),
        "edit": Key("e", "Edit; in Review, merge by editing"),
        "edit_outside": Key("E", "Edit in $EDITOR"),
        "save": Key("ctrl+s", "Save or confirm"),
        "delete": Key("d", "Delete"),
        "delete_id": Key("D", "Delete by a pasted id"),
        "purge": Key("P", "Purge: delete, and wipe from the journal"),
        "move": Key("m", "Move elsewhere; in Review, join peers"),
        "mark": Key("space", "Mark or unmark"),
        "mark_range": Key("v", "Start or end marking a range"),
        "mark_all": Key("*", "Mark all that match"),
        "copy": Key("y", "Copy the id or text"),
        "keep_best": Key("b", "Keep the best of a finding"),
        "dismiss": Key("x", "Dismiss a finding for good"),
        "undo": Key("u,z", "Undo"),
        "history": Key("H", "History of changes"),
        "finish": Key("f", "Finish an interrupted change"),
    },
    "Turns": {
        "why": Key("W", "Why was this turn not told that?"),
        "preview": Key("p", "Preview what a prompt would be told"),
        "what_if": Key("i", "What if: replay under other settings"),
        "cost": Key("c", "Cost of this conversation"),
        "wrap": Key("w", "Wrap: the whole of a turn's text"),
        "follow": Key("s", "Follow new turns, or stop"),
        "times": Key("t", "Show or hide times"),
    },
    "App": {
        "refresh": Key("r,R,ctrl+r", "Refresh"),
        "doctor": Key("!", "Doctor: check the set-up"),
        "host": Key("S", "Switch host: Hermes or Claude Code"),
        "route": Key("O", "Route a directory to a workspace"),
        "export": Key("X", "Export this workspace"),
        "theme": Key("T", "Light or dark theme"),
        "commands": Key(":,ctrl+p", "Command palette"),
        "help": Key("?", "Help"),
        "quit": Key("q", "Quit"),
    },
}
PANES = ("workspaces", "card", "conclusions", "search", "timeline", "review", "ask")
KEYS = {name: key for section in SECTIONS.values() for name, key in section.items()}


def bind(*names: str, on: str = "", **labels: str) -> list[BindingType]:
    """Bindings to the actions of the same names, prefixed by `on`. One with a label shows in the key bar."""
    return [
        Binding(KEYS[name].keys, on + name, label, show=bool(label), id=name)
        for name, label in (labels | dict.fromkeys(names, "")).items()
    ]


def spelled(remapped: Mapping[str, str]) -> dict[str, list[str]]:
    """Each id's keys, as a person would write them."""
    lists = {name: (remapped.get(name) or key.keys).split(",") for name, key in KEYS.items()}
    return {name: [key.strip().replace("escape", "esc") for key in keys] for name, keys in lists.items()}
