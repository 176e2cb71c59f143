"""Answering the host at once, while the work goes on in a process that the host does not wait for."""

import json
import os
import select
import signal
import time
from collections.abc import Callable
from contextlib import suppress
from typing import NoReturn

from inspector.model import Json

PATIENCE = 5  # seconds for all that is not waiting for memory
LIFETIME = 150  # seconds after which the system ends a worker, whatever it is doing


class Reply:
    """The worker's end of the pipe. A line is either a number of seconds to wait longer, or the answer."""

    def __init__(self, pipe: int) -> None:
        self._pipe = pipe
        self._sent = False

    def allow(self, seconds: float) -> None:
        self._write(seconds)

    def send(self, answer: Json) -> bool:
        """Only the first answer counts. False if nobody waits for this one."""
        taken, self._sent = self._write(answer), True
        return taken

    def _write(self, value: object) -> bool:
        with suppress(OSError):
            return not self._sent and bool(os.write(self._pipe, f"{json.dumps(value)}\n".encode()))
        return False


def answer_of(work: Callable[[Reply], None]) -> Json | None:
    """Fork, and return the worker's answer; None if it gives none in time. Call it before any thread is started."""
    ours, theirs = os.pipe()
    if not os.fork():
        _serve(work, theirs)
    os.close(theirs)
    deadline = time.monotonic() + PATIENCE
    with os.fdopen(ours, "rb", buffering=0) as pipe:
        received = b""
        while select.select([pipe], [], [], max(0, deadline - time.monotonic()))[0] and (more := pipe.read(1 << 16)):
            *lines, received = (received + more).split(b"\n")
            for value in map(json.loads, lines):
                if isinstance(value, dict):
                    return value
                deadline += value
    return None


def let_go(*descriptors: int) -> None:
    """The host waits for as long as any process holds one of its pipes."""
    nowhere = os.open(os.devnull, os.O_RDWR)
    for descriptor in descriptors:
        os.dup2(nowhere, descriptor)


def _serve(work: Callable[[Reply], None], pipe: int) -> NoReturn:
    try:
        os.setsid()
        signal.alarm(LIFETIME)
        pipe = os.dup2(pipe, 3)
        os.closerange(4, 1024)
        let_go(1, 2)
        work(Reply(pipe))
    finally:
        os._exit(0)
