"""Work off the UI thread. The threads are daemons, not Textual's workers, so a hung request can't hold up quitting."""

import gc
import threading
from collections.abc import Callable, Sized
from contextlib import suppress
from contextvars import copy_context

from textual.dom import DOMNode

from inspector.errors import InspectorError

type Failed = Callable[[InspectorError], object]

JOB = "job"  # the name of every job's thread
MANY = 10_000  # records


class Superseded(Exception):
    """Nobody waits for this run any more."""


class Run:
    """One start of a job. Once it is cancelled, nothing that it sends arrives."""

    def __init__(self, owner: DOMNode) -> None:
        self._owner, self._app = owner, owner.app
        self.cancelled = threading.Event()

    def send[*A](self, callback: Callable[[*A], object], *arguments: *A) -> None:
        """Call back on the UI thread. Raises in a cancelled run, which ends the work."""
        if self.cancelled.is_set() or not self._owner.is_running:
            raise Superseded

        def deliver() -> None:
            if not self.cancelled.is_set() and self._owner.is_running:
                callback(*arguments)

        try:
            self._app.call_later(deliver)
        except RuntimeError as closed:  # the event loop
            raise Superseded from closed


class Job:
    """One kind of work of one widget. Starting it again drops the earlier run's answer and error."""

    def __init__(self, owner: DOMNode) -> None:
        self._owner = owner
        self._run: Run | None = None

    @property
    def running(self) -> bool:
        return self._run is not None

    def start[T](self, work: Callable[[Run], T], done: Callable[[T], object], failed: Failed, delay: float = 0) -> None:
        """With a `delay`, starts that follow each other quickly do the work once."""
        self.cancel()
        run = self._run = Run(self._owner)

        def finish[R](callback: Callable[[R], object], result: R) -> None:
            self._run = None
            callback(result)

        def attempt() -> None:
            if not run.cancelled.wait(delay):
                try:
                    result = work(run)
                except Superseded:
                    raise
                except Exception as error:
                    problem = explain(error)
                    run.send(lambda: finish(failed, problem))
                else:
                    run.send(lambda: finish(done, result))

        _spawn(attempt, JOB)

    def cancel(self) -> None:
        if self._run:
            self._run.cancelled.set()
        self._run = None


def poll[T](owner: DOMNode, seconds: float, work: Callable[[], T], done: Callable[[T], object], failed: Failed) -> Run:
    """Repeat `work` on one thread until cancelled, and report each answer or error that differs from the last."""
    run = Run(owner)

    def repeat() -> None:
        last: object = run
        while True:
            try:
                result = work()
            except Exception as error:
                if last != (last := str(error)):
                    run.send(failed, explain(error))
            else:
                if last != (last := result):
                    run.send(done, result)
            if run.cancelled.wait(seconds) or not owner.is_running:
                return

    _spawn(repeat, "poll")
    return run


def spare_the_collector(records: Sized) -> None:
    """Its walk over 100,000 records stalls a key for 100 ms. They hold no cycles, so they are freed all the same."""
    if len(records) > MANY:
        gc.freeze()


def explain(error: Exception) -> InspectorError:
    if isinstance(error, InspectorError):
        return error
    if isinstance(error, OSError):
        return InspectorError(f"Can't use {error.filename or 'a file'}: {error.strerror}.")
    return InspectorError(f"Unexpected {type(error).__name__}: {error}. Try again, and please report it.")


def _spawn(work: Callable[[], None], name: str) -> None:
    def quietly() -> None:
        with suppress(Superseded):
            work()

    threading.Thread(target=quietly, name=name, daemon=True, context=copy_context()).start()
