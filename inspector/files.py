"""Files that other processes use too: saving one whole, and locking one."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO
lazy import fcntl
lazy import os
lazy import shutil
lazy import tempfile


@contextmanager
def replacing(path: Path) -> Iterator[TextIO]:
    """Write by rename, through a symlink. A new file is its owner's alone; an old one keeps its mode."""
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.NamedTemporaryFile(
        "w", encoding="utf-8", newline="", dir=path.parent, prefix=f".{path.name}.", delete_on_close=False
    ) as draft:
        yield draft.file  # type: ignore[misc]
        draft.flush()
        os.fsync(draft.fileno())
        draft.close()
        if path.exists():
            shutil.copymode(path, draft.name)
        Path(draft.name).replace(path)


@contextmanager
def locked(path: Path, wait: float = 0, *, shared: bool = False) -> Iterator[bool]:
    """Whether the lock was had in time. It holds against threads too, and ends with its process."""
    deadline = time.monotonic() + wait
    with os.fdopen(os.open(path, os.O_RDONLY | os.O_CREAT, 0o600), "rb") as file:
        while True:
            try:
                fcntl.flock(file, (fcntl.LOCK_SH if shared else fcntl.LOCK_EX) | fcntl.LOCK_NB)
                had = True
            except BlockingIOError:
                had = False
            if had or time.monotonic() >= deadline:
                break
            time.sleep(0.005)
        yield had
