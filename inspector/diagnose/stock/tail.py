"""Following a file of JSON lines that another program appends to."""

import json
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from pathlib import Path
from typing import Any, BinaryIO

from inspector.errors import Invalid
from inspector.model import Json

POSITIONS = "stock_positions"  # the topic of the notes that say how far each record was read
STEP = 256 * 1024
LONGEST = 32 * 1024 * 1024  # a longer line is passed over
LATEST_TIME = 2**33


@contextmanager
def opened(path: str) -> Iterator[BinaryIO]:
    if Path(path).exists() and not Path(path).is_file():  # opening a pipe would wait for ever
        raise Invalid(f"Can't read {path}: it is not a file.")
    with Path(path).open("rb", buffering=STEP) as file:
        yield file


def fingerprint(file: BinaryIO, offset: int) -> int:
    """Of what comes before `offset`: it differs once the file was cut, replaced or rewritten."""
    file.seek(0)
    head = file.read(min(offset, 1024))
    file.seek(max(0, offset - 1024))
    return zlib.crc32(head + file.read(min(offset, 1024)))


def line_start(file: BinaryIO, offset: int) -> int:
    """The first one at or after `offset`."""
    file.seek(max(0, offset - 1))
    while offset > 0 and (part := file.readline(STEP)) and not part.endswith(b"\n"):
        pass
    return file.tell()


def lines(file: BinaryIO, offset: int, size: int = STEP) -> Iterator[tuple[bytes, int, int]]:
    """About `size` bytes of lines, each with its start and end. A half-written last one is left for later."""
    stop = offset + size
    file.seek(offset)
    while offset < stop and (line := file.readline(LONGEST)):
        end = offset + len(line)
        if not line.endswith(b"\n"):
            if len(line) == LONGEST:
                line, end = b"", line_start(file, end)
            elif not parsed(line):
                return
        yield line, offset, end
        offset = end


def parsed(line: bytes) -> Json:
    """Empty for anything but a JSON object."""
    with suppress(ValueError, RecursionError):
        return as_object(json.loads(line.decode("utf-8-sig", "replace")))
    return {}


def as_object(value: Any) -> Json:
    return value if isinstance(value, dict) else {}


def as_text(value: Any) -> str:
    """A string, or the text parts of a message."""
    if isinstance(value, list):
        parts = (part.get("text") if isinstance(part, dict) else part for part in value)
        return "\n".join(part for part in parts if isinstance(part, str))
    return value if isinstance(value, str) else ""


def as_time(value: Any) -> float | None:
    """Seconds since the epoch. A date with no zone is local."""
    with suppress(ValueError, OverflowError, OSError):
        at = datetime.fromisoformat(value).timestamp() if isinstance(value, str) else value
        if isinstance(at, int | float) and 0 <= at < LATEST_TIME:
            return float(at)
    return None
