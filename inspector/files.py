"""Saving a file so that a reader sees the old one or the new one, never half."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO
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
