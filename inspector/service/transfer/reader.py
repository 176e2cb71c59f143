"""Reading an export a line at a time. A fault is named by its line."""

import json
import math
import re
from collections import Counter
from collections.abc import Container, Iterator
from contextlib import contextmanager
from pathlib import Path

from inspector.errors import Invalid
from inspector.model import Card, Json, Progress, no_progress
from inspector.service.transfer.records import (
    KINDS,
    MAX_LINE_CHARS,
    VERSION,
    Counts,
    Record,
    as_record,
    name,
    shown,
)

_NOT_UTF8 = re.compile("[\udc80-\udcff]")


class Export:
    """A file whose header has been read. Its records can be read any number of times while it stays as it is."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.ignored: set[str] = set()  # fields that the format does not have
        self.signature = self._signature()
        self._header, line = next(self._lines(no_progress), (0, ""))
        if not line:
            raise Invalid(f"{path} is empty. Name a file that `export` wrote.")
        try:
            self.workspace, self._promised = _header(_parse(line))
        except Invalid as error:
            raise self.fault(self._header, error) from None

    def fault(self, line: int, problem: object) -> Invalid:
        return Invalid(f"{self.path}, line {line}: {problem}")

    def records(self, progress: Progress = no_progress) -> Iterator[tuple[int, Record]]:
        """Each with its line's number. One that repeats an earlier one, id and all, comes once."""
        seen: dict[int, int] = {}
        found = Counter[type]()
        for number, record in self.at(None, progress):
            found[type(record)] += 1
            if identity := (record.scope if isinstance(record, Card) else record.id):
                key, whole = hash((type(record), identity)), hash(repr(record))
                if seen.get(key) == whole:
                    continue
                if seen.setdefault(key, whole) != whole:
                    noun = type(record).__name__.lower()
                    problem = f"an earlier line has the {noun} {shown(str(identity))} with other content."
                    raise self.fault(number, f"{problem} Keep one of them.")
            yield number, record
        for (word, kind), promised in zip(KINDS.items(), self._promised, strict=True):
            if found[kind] < promised:
                raise Invalid(
                    f"{self.path} is cut off: it has {found[kind]:,} of its {promised:,} {word} lines. Export or copy"
                    f' it again; or, if you removed lines yourself, delete "counts" from line {self._header}.'
                )

    def at(self, numbers: Container[int] | None, progress: Progress = no_progress) -> Iterator[tuple[int, Record]]:
        """The records on these lines, or on all."""
        self._check_unchanged()
        for number, line in self._lines(progress):
            if number > self._header and (numbers is None or number in numbers):
                try:
                    record = self._record(_parse(line))
                except Invalid as error:
                    raise self.fault(number, error) from None
                yield number, record
        self._check_unchanged()

    def _record(self, data: Json) -> Record:
        if data.get("type") == "export":
            raise Invalid("a second export starts here. Put each into a file of its own.")
        record = as_record(data)
        self.ignored.update(data.keys() - {"type", *record._fields})
        return record

    def _lines(self, progress: Progress) -> Iterator[tuple[int, str]]:
        with self._reading(), self.path.open(encoding="utf-8-sig", errors="surrogateescape") as file:
            done = 0
            for number, line in enumerate(iter(lambda: file.readline(MAX_LINE_CHARS + 1), ""), 1):
                if len(line) > MAX_LINE_CHARS:
                    raise self.fault(number, f"it has over {MAX_LINE_CHARS:,} characters. Put one record on a line.")
                done += len(line)
                if number % 1000 == 0:
                    progress(done, self.signature[0])
                if not line.isspace():
                    yield number, line

    def _signature(self) -> tuple[int, int]:
        with self._reading():
            status = self.path.stat()
        if not self.path.is_file():
            raise Invalid(f"{self.path} is a folder or a pipe. Name a file that `export` wrote.")
        return status.st_size, status.st_mtime_ns

    def _check_unchanged(self) -> None:
        if self._signature() != self.signature:
            raise Invalid(f"{self.path} changed while it was being read. Run the command again.")

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise Invalid(f"Can't read {self.path}: {error.strerror}. Check the path and its permissions.") from error


def workspace_of(path: Path) -> str:
    return Export(path).workspace


def is_export(path: Path) -> bool:
    """Whether it starts as one, so that a damaged or newer export gets the reader's message rather than a store's."""
    try:
        with path.open(encoding="utf-8-sig", errors="replace") as file:
            return file.read(4096).lstrip().startswith("{")
    except OSError:
        return False


def _finite(text: str) -> float:
    if not math.isfinite(number := float(text)):
        raise Invalid(f"JSON has no number {text[:20]}. Put it in quotes.")
    return number


_DECODER = json.JSONDecoder(parse_float=_finite, parse_constant=_finite)


def _parse(line: str) -> Json:
    if not line.isascii() and _NOT_UTF8.search(line):
        raise Invalid("it is not UTF-8 text, or is cut off. Name a whole export, saved as UTF-8.")
    try:
        data = _DECODER.decode(line)
    except json.JSONDecodeError as error:
        if not line.endswith("\n"):
            raise Invalid("it is not whole JSON, so the file seems cut off. Export or copy it again.") from None
        problem = f"{error.msg.removesuffix(' at')} at column {error.pos + 1}"
        raise Invalid(f"it is not JSON ({problem}). Put one whole record on each line.") from None
    except ValueError, RecursionError:
        raise Invalid("it is nested too deeply, or has too long a number. Simplify it.") from None
    if not isinstance(data, dict):
        raise Invalid(f"{shown(data)} is not a record. Put one JSON object on each line.")
    return {field.strip().lower(): value for field, value in data.items()}


def _header(data: Json) -> tuple[str, Counts]:
    if str(data.get("type")).strip().lower() != "export":
        raise Invalid('an export starts with {"type": "export", "version": 1, "workspace": "NAME"}. Add that line.')
    version = data.get("version")
    if not re.fullmatch(r"[1-9][0-9]{0,8}(\.[0-9]+)?", written := str(version).strip()):
        raise Invalid(f'"version" is {shown(version)}. Make it {VERSION}.')
    if float(written) > VERSION:
        raise Invalid(f"this export is of version {written}, newer than {VERSION}. Upgrade honcho-inspector.")
    counts = data.get("counts") or {}
    if not isinstance(counts, dict) or not all(type(number) is int for number in counts.values()):
        raise Invalid('"counts" must give a whole number for each kind. Correct it, or delete it.')
    return name(data, "workspace"), Counts(*(counts.get(kind, 0) for kind in Counts._fields))
