"""Honcho's replies as records. A reply of another shape raises, and the transport puts that into words."""

from collections.abc import Callable
from datetime import datetime
from typing import Any, NamedTuple

from inspector.model import Conclusion, Json, Message, Peer, Queue, Session, stamp


class Page[T](NamedTuple):
    items: list[T]
    total: int


def of[T](kind: type[T], value: Any) -> T:
    if not isinstance(value, kind):
        raise TypeError(kind)
    return value


def each[T](parse: Callable[[Any], T]) -> Callable[[Any], list[T]]:
    return lambda reply: [parse(item) for item in of(list, reply)]


def page[T](parse: Callable[[Any], T]) -> Callable[[Any], Page[T]]:
    return lambda reply: Page(each(parse)(reply["items"]), of(int, reply["total"]))


def name(row: Json) -> str:
    return of(str, row["id"])


def peer(row: Json) -> Peer:
    return Peer(name(row), _metadata(row))


def session(row: Json) -> Session:
    return Session(name(row), (), _metadata(row))


def message(row: Json) -> Message:
    session, peer, content = (of(str, row[field]) for field in ("session_id", "peer_id", "content"))
    return Message(name(row), session, peer, content, _created_at(row), _metadata(row))


def conclusion(row: Json) -> Conclusion:
    observer, observed, content = (of(str, row[field]) for field in ("observer_id", "observed_id", "content"))
    level, session = of(str, row.get("level") or "explicit"), of(str, row.get("session_id") or "")
    return Conclusion(name(row), observer, observed, content, level, session or None, _created_at(row))


def card(reply: Json) -> tuple[str, ...]:
    return tuple(of(str, line) for line in of(list, reply["peer_card"] or []))


def summary(reply: Json) -> str:
    """The newer of the short and the long one."""
    found = [each for each in (reply["short_summary"], reply["long_summary"]) if each]
    return of(str, max(found, key=_created_at)["content"]) if found else ""


def answer(reply: Json) -> str:
    return of(str, reply["content"] or "")


def queue(reply: Json) -> Queue:
    return Queue(*(of(int, reply[f"{field}_work_units"]) for field in Queue._fields))


def nothing(reply: object) -> None:
    of(type(None), reply)


def _metadata(row: Json) -> Json | None:
    return of(dict, row.get("metadata") or {}) or None


def _created_at(row: Json) -> str:
    return stamp(datetime.fromisoformat(row["created_at"]))
