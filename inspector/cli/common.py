"""What every command shares: the global flags, output, confirmation and progress."""

import json
import os
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any
lazy import tempfile
lazy from datetime import datetime

import click

from inspector.errors import InspectorError
lazy from inspector.codec import plain
lazy from inspector.config.load import load
lazy from inspector.config.settings import Config, Request
lazy from inspector.model import Progress
lazy from inspector.service import Service
lazy from inspector.service.transfer.importer import open_offline
lazy from inspector.service.transfer.reader import is_export
lazy from inspector.text import visible

_FILE = click.Path(dir_okay=False, path_type=Path)
_FLAGS: dict[tuple[str, ...], dict[str, Any]] = {
    ("--store",): {"type": _FILE, "help": "A local store, or an export to open offline."},
    ("--url",): {"metavar": "URL", "help": "A Honcho server."},
    ("--workspace", "-w"): {"metavar": "NAME", "help": "The workspace. A sole one is implied."},
    ("--host",): {"type": click.Choice(["hermes", "claude"], case_sensitive=False), "help": "The agent to follow."},
    ("--config",): {"type": _FILE, "help": "Another config.toml."},
    ("--read-only",): {"is_flag": True, "help": "Refuse every change to memory."},
}


class Context:
    """One run of the command line."""

    def __init__(self) -> None:
        self.flags: dict[str, Any] = {}
        self.json = False
        self.yes = False

    @cached_property
    def request(self) -> Request:
        if "store" in self.flags and "url" in self.flags:
            raise click.UsageError("Give --store or --url, not both.")
        return Request(**self.flags)

    @cached_property
    def config(self) -> Config:
        return self.configured({})

    def configured(self, overrides: Mapping[str, object]) -> Config:
        config = load(self.request, overrides)
        if (store := self.request.store) and store.is_file() and not _is_sqlite(store) and is_export(store):
            folder = click.get_current_context().find_root().with_resource(tempfile.TemporaryDirectory())
            return open_offline(config, store, Path(folder))
        return config

    @cached_property
    def service(self) -> Service:
        return Service.open(self.config)

    def show(self, value: object, lines: Iterable[str] | Callable[[], Iterable[str]]) -> None:
        """The value with `--json`; else the lines, which must have been through `visible` or `paint`."""
        if self.json:
            print(json.dumps(plain(value)), flush=True)  # so that a failure to write is ours to report
        elif text := "\n".join(lines() if callable(lines) else lines):
            click.echo(text)

    def confirm(self, preview: Iterable[str], question: str) -> None:
        """Return only with the user's word."""
        if not self.yes:
            for line in preview:
                click.echo(line, err=True)
            if not (sys.stdin and sys.stdin.isatty()):
                raise InspectorError("Nothing was changed: there is no terminal to ask on. Add --yes to go ahead.")
            if not click.confirm(question, err=True):
                raise InspectorError("Nothing was changed.")


def _is_sqlite(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(6) == b"SQLite"


def _remember(context: click.Context, parameter: click.Parameter, value: object) -> None:
    if value is None or value is False:
        return
    if value == "":  # as from an unset variable; to fall back would open another memory
        raise click.BadParameter("It is empty. Give it a value or leave it out.")
    shared = context.find_root().ensure_object(Context)
    if parameter.name in ("json", "yes"):
        setattr(shared, parameter.name, True)
    else:
        shared.flags[str(parameter.name)] = value


def _option(*names: str, **settings: Any) -> click.Option:
    return click.Option(names, expose_value=False, callback=_remember, **settings)


def global_options(*, hidden: bool = False, short: bool = True) -> list[click.Option]:
    flags = [_option(*names[: 2 if short else 1], hidden=hidden, **settings) for names, settings in _FLAGS.items()]
    return [*flags, _option("--json", is_flag=True, help="Print one JSON value.")]


def command(
    name: str | None = None, *, writes: bool = False, ids: bool = False
) -> Callable[[Callable[..., None]], click.Command]:
    """A command that gets the `Context` first. Global flags work after it too.

    With `writes` it takes --yes. With `ids` an argument may start with "-", so it has no short options.
    """

    def decorate(function: Callable[..., None]) -> click.Command:
        settings = {"ignore_unknown_options": True, "help_option_names": ["--help"]} if ids else {}
        made = click.command(name, context_settings=settings)(click.pass_obj(function))
        made.params += global_options(hidden=True, short=not ids)
        made.params += [_option("--yes", is_flag=True, help="Don't ask.")] if writes else []
        return made

    return decorate


def paint(text: str, **style: Any) -> str:
    """Stored text, safe for a terminal and, unless NO_COLOR is set, styled."""
    return click.style(visible(text), **style) if style and not os.environ.get("NO_COLOR") else visible(text)


def local_time(created_at: str) -> str:
    return f"{datetime.fromisoformat(created_at).astimezone():%Y-%m-%d %H:%M}"


def note(text: str) -> None:
    """Not data, so it goes to stderr."""
    if text:
        click.echo(visible(text), err=True)


def columns(rows: Sequence[Sequence[str]]) -> Iterator[str]:
    """Cells lined up, on one line a row; the last column runs free."""
    widths = [max(map(len, column)) for column in list(zip(*rows, strict=True))[:-1]]
    for *cells, last in rows:
        yield visible(" ".join("  ".join([*map(str.ljust, cells, widths, strict=True), last]).splitlines())).rstrip()


@contextmanager
def progress(label: str) -> Iterator[Progress]:
    """Shown on stderr once the work has taken a moment: in place on a terminal, else as a line now and then."""
    live = sys.stderr and sys.stderr.isatty()
    due, shown = time.monotonic() + (0.3 if live else 1), False

    def report(done: int, total: int) -> None:
        nonlocal due, shown
        if time.monotonic() >= due:
            due, shown = time.monotonic() + (0.1 if live else 2), True
            text = f"{label}: {done:,} of {total:,} ({done / total:.0%})" if total else f"{label}: {done:,}"
            click.echo(f"\r{text}\x1b[K" if live else text, err=True, nl=not live)

    try:
        yield report
    finally:
        if shown and live:
            click.echo("\r\x1b[K", err=True, nl=False)
