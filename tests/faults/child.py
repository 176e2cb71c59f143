"""The real command in a process of its own, which can be killed at any step or given too little room.

Children are forked from a server that has the imports done, since a test starts dozens.
"""

import multiprocessing
import os
import re
import resource
import signal
import sqlite3
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

import httpx

from inspector.cli.root import main

FORKS = multiprocessing.get_context("forkserver")
_LOADED = (
    "cli.history cli.card cli.turns cli.transfer config.load config.checks backends.local backends.honcho.sdk"
    " backends.honcho service.history service.transfer.importer diagnose.replay diagnose.timeline"
)
FORKS.set_forkserver_preload([__name__, *(f"inspector.{name}" for name in _LOADED.split())])


class Result(NamedTuple):
    code: int
    out: bytes
    err: str


class Child:
    """Starts at once. With `die_at`, it gets SIGKILL just before its so-manieth step that lasts."""

    def __init__(self, world, *arguments, **options):
        self._folder = tempfile.TemporaryDirectory()
        argv = [*world.flags, *map(str, arguments)]
        self.process = FORKS.Process(target=_run, args=(argv, dict(os.environ), self._folder.name), kwargs=options)
        self.process.start()

    def result(self):
        self.process.join(60)
        self.process.kill()
        with self._folder as folder:
            out, err = (Path(folder, name).read_bytes() for name in ("out", "err"))
        assert not re.search(b"Traceback|Exception ignored|Error: unexpected", err), err.decode()
        return Result(self.process.exitcode, out, err.decode())


def run(world, *arguments, **options):
    return Child(world, *arguments, **options).result()


def together(world, *commands):
    """All let go at the same moment."""
    gate = FORKS.Barrier(len(commands))
    return [child.result() for child in [Child(world, *command, gate=gate) for command in commands]]


def _run(argv, environment, folder, die_at=None, steps=("COMMIT", "VACUUM", "PRAGMA wal_"), limits=(), gate=None):
    os.environ.clear()
    os.environ.update(environment)
    for number, name in enumerate(("out", "err"), 1):
        os.dup2(os.open(Path(folder, name), os.O_WRONLY | os.O_CREAT), number)
    for limit, most in limits:
        resource.setrlimit(limit, (most, most))
    if die_at is not None:
        _arm(die_at, steps)
    if gate:
        gate.wait()
    sys.argv = ["honcho-inspector", *argv]
    main()


def _arm(die_at, statements):
    countdown = iter(range(die_at, -(10**6), -1))
    connect, send = sqlite3.connect, httpx.Client.send

    def step():
        if next(countdown) == 0:
            os.kill(os.getpid(), signal.SIGKILL)

    def traced(*arguments, **options):
        connection = connect(*arguments, **options)
        connection.set_trace_callback(lambda sql: sql.strip().startswith(statements) and step())
        return connection

    def sending(client, request, **options):
        if request.method != "GET" and not request.url.path.endswith(("/list", "/search")):
            step()
        return send(client, request, **options)

    sqlite3.connect, httpx.Client.send = traced, sending
