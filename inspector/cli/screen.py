"""Opening the terminal app, on the user's memory or on the demo's."""

import os
import sys
import threading
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
lazy import itertools
lazy import tempfile

import click

from inspector.cli.common import Context, command
from inspector.errors import InspectorError
lazy from inspector.config.settings import Config
lazy from inspector.diagnose import demo as script
lazy from inspector.diagnose.stock.reader import StockReader
lazy from inspector.journal import Journal
lazy from inspector.tui.app import Inspector

DEMO = "Demo on invented data. To connect your own agent: honcho-inspector setup"
OFFLINE = "An export, offline and read-only. To change it: honcho-inspector import FILE"
STOCK_LOOKS = 25  # short ones, for a stock plugin's first turn, before choosing the demo


def open_app(context: Context) -> None:
    _need_terminal()
    config = context.config
    if _has_nothing(config):
        _open_demo(context)
    else:
        _run(config, OFFLINE if config.offline else "")


@command()
def demo(context: Context) -> None:
    """Try the app on invented data, with a scripted conversation."""
    if context.json:
        played = script.play(script.create(_scratch()), threading.Event(), pace=0)
        context.show(list(itertools.islice(played, len(script.SCRIPT) + 1)), [])
    else:
        _need_terminal()
        _open_demo(context)


def _need_terminal() -> None:
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise InspectorError("The app needs a terminal. In a script, use a command: --help lists them.")


def _has_nothing(config: Config) -> bool:
    named = config.host or config.settings.base_url or {"store", "workspace"} & config.origins.keys()
    if named or Path(config.server).exists():
        return False
    journal = Journal(config.journal)
    reader = StockReader(config.request, journal)
    for _ in range(STOCK_LOOKS):
        all_read = reader.catch_up(0.02)
        if config.journal.exists() and journal.turns.ids(limit=1):
            return False
        if all_read:
            break
    return True


def _scratch() -> Path:
    folder = tempfile.TemporaryDirectory(prefix="honcho-inspector-", ignore_cleanup_errors=True)
    return Path(click.get_current_context().find_root().with_resource(folder))


def _open_demo(context: Context) -> None:
    config, stop = script.create(_scratch()), threading.Event()

    def play() -> None:
        with suppress(InspectorError):  # its folder goes when the app ends
            for _ in script.play(config, stop):
                pass

    threading.Thread(target=play, daemon=True).start()
    click.get_current_context().find_root().call_on_close(stop.set)
    shown = replace(config, request=replace(config.request, read_only=context.request.read_only))
    _run(shown, DEMO)


def _run(config: Config, banner: str = "") -> None:
    app = Inspector(config, banner)
    sys.setswitchinterval(0.001)  # so that a key need not wait 5 ms at a time for a busy thread
    app.run()
    click.get_current_context().find_root().close()
    sys.stdout.flush()
    sys.stderr.flush()
    # A normal exit would wait for thread pools, and so for any request that hangs. Every write is in the journal.
    os._exit(app.return_code or 0)
