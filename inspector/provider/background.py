"""Work that no turn waits for."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import Future


class Background:
    """Daemon threads, so that a hung request never holds up the host's exit."""

    def __init__(self) -> None:
        self._threads = list[threading.Thread]()
        self._lock = threading.Lock()

    def run[R](self, work: Callable[[], R]) -> Future[R]:
        future = Future[R]()

        def attempt() -> None:
            try:
                result = work()
            except Exception as error:
                future.set_exception(error)
            else:
                future.set_result(result)

        thread = threading.Thread(target=attempt, daemon=True)
        with self._lock:
            thread.start()
            self._threads = [*(other for other in self._threads if other.is_alive()), thread]
        return future

    def wait(self, seconds: float) -> bool:
        """True if all is done in that time."""
        deadline = time.monotonic() + seconds
        while alive := [thread for thread in self._threads if thread.is_alive()]:
            if (left := deadline - time.monotonic()) <= 0:
                return False
            alive[0].join(left)
        return True
