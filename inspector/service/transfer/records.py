"""One line of an export, as a record and back."""

import json
import re
from collections.abc import Collection
from functools import lru_cache
from typing import Any, NamedTuple

from inspector.backends.names import check_names
from inspector.codec import plain
from inspector.errors import Invalid
from inspector.model import (
    CONCLUSION_LEVELS,
    MAX_CONCLUSION_CHARS,
    MAX_MESSAGE_CHARS,
    Card,
    Conclusion,
    Json,
    Message,
    Peer,
    Session,
)
from inspector.service.transfer.dates import read_date
from inspector.text import clamp, count, storable

type Record = Peer | Session | Message | Conclusion | Card

VERSION = 1
MAX_LINE_CHARS = 10_000_000
MAX_ID_CHARS = 512
MAX_NESTING = 50
KINDS: dict[str, type[Record]] = {kind.__name__.lower(): kind for kind in (Peer, Session, Message, Conclusion, Card)}
# JSON allows these as they are, but they end a line for some readers, act on a terminal, or are not UTF-8.
_UNSAFE = re.compile("[\x7f-\x9f\u2028\u2029\ud800-\udfff]")


class Counts(NamedTuple):
    peers: int = 0
    sessions: int = 0
    messages: int = 0
    conclusions: int = 0
    cards: int = 0

    def __str__(self) -> str:
        return ", ".join(count(number, kind) for kind, number in zip(KINDS, self, strict=True) if number) or "nothing"


def as_line(record: Record | Json) -> str:
    line = _UNSAFE.sub(lambda found: f"\\u{ord(found[0]):04x}", json.dumps(plain(record), ensure_ascii=False))
    if len(line) >= MAX_LINE_CHARS:
        raise Invalid(f"{line[:80]}… has over {MAX_LINE_CHARS:,} characters, too many for an export. Shorten it.")
    return line + "\n"


def as_record(data: Json) -> Record:
    match choice(data, "type", KINDS):
        case "peer":
            return Peer(name(data, "id"), _metadata(data))
        case "session":
            peers = tuple(dict.fromkeys(map(_checked_name, _strings(data.get("peers") or [], "peers"))))
            return Session(name(data, "id"), peers, _metadata(data))
        case "message":
            content = _content(data, 0, MAX_MESSAGE_CHARS)
            return Message(_id(data), name(data, "session"), name(data, "peer"), content, _date(data), _metadata(data))
        case "conclusion":
            return Conclusion(
                _id(data),
                name(data, "observer"),
                name(data, "observed"),
                _content(data, 1, MAX_CONCLUSION_CHARS),
                choice(data, "level", CONCLUSION_LEVELS) if data.get("level") else "explicit",
                name(data, "session") if data.get("session") else None,
                _date(data),
            )
        case _:
            lines = tuple(map(storable, _strings(data.get("lines"), "lines")))
            return Card(name(data, "observer"), name(data, "observed"), lines)


def shown(value: object) -> str:
    return clamp(json.dumps(value), 60)


def name(data: Json, field: str) -> str:
    return _checked_name(_text(data, field))


def choice(data: Json, field: str, choices: Collection[str]) -> str:
    if (word := _text(data, field).strip().lower()) not in choices:
        raise Invalid(f"{shown(data[field])} is not a {field}. Use one of {', '.join(choices)}.")
    return word


@lru_cache(4096)
def _checked_name(text: str) -> str:
    check_names(text := text.strip())
    return text


def _text(data: Json, field: str) -> str:
    value = data.get(field)
    if isinstance(value, str):
        return value
    if value is None:
        raise Invalid(f'"{field}" is missing. Add it.')
    raise Invalid(f'"{field}" is {shown(value)}. Make it text, in quotes.')


def _strings(value: Any, field: str) -> list[str]:
    if not isinstance(value, list) or not all(isinstance(item, str) for item in value):
        raise Invalid(f'"{field}" is {shown(value)}. Make it a list of texts, like ["a", "b"].')
    return value


def _id(data: Json) -> str:
    value = data.get("id")
    text = "" if value is None else str(value) if type(value) is int else _text(data, "id").strip()
    if len(text) > MAX_ID_CHARS or not text.isprintable():
        raise Invalid(f"{shown(text)} can't be an id. Use up to {MAX_ID_CHARS} printable characters, or leave it out.")
    return text


def _content(data: Json, shortest: int, longest: int) -> str:
    text = _text(data, "content")
    if not shortest <= len(text) <= longest:
        raise Invalid(f'"content" has {len(text):,} characters. Give it {shortest} to {longest:,}.')
    return storable(text)


def _metadata(data: Json) -> Json | None:
    value = data.get("metadata")
    if not isinstance(value, dict | None):
        raise Invalid(f'"metadata" is {shown(value)}. Make it an object, like {{"key": "value"}}.')
    level = [value]
    for _ in range(MAX_NESTING if value else 0):
        inner = (item.values() if isinstance(item, dict) else item for item in level if isinstance(item, dict | list))
        if not (level := [*items for items in inner]):
            return value
    if value:
        raise Invalid(f'"metadata" has over {MAX_NESTING} levels. Simplify it.')
    return None


def _date(data: Json) -> str:
    value = data.get("created_at")
    return "" if value in (None, "") else read_date(value)
