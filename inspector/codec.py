"""Records as JSON, for `--json`, exports and the journal."""

import json
from dataclasses import fields, is_dataclass
from typing import Any

from inspector.model import (
    Call,
    Card,
    Conclusion,
    Json,
    Kind,
    Layer,
    Line,
    Message,
    Omission,
    Outcome,
    Peer,
    Session,
    Turn,
)

_TYPES = {Peer: "peer", Session: "session", Message: "message", Conclusion: "conclusion", Card: "card"}


def plain(value: Any) -> Any:
    """Any record, or collection of records, as lists and dicts. Records of memory carry their export `type`."""
    if name := _TYPES.get(type(value)):
        record = {"type": name, **value._asdict()}
        if not record.get("metadata", True):
            del record["metadata"]
        return record
    if isinstance(value, str | int | float | None):
        return value
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    if hasattr(value, "_asdict"):
        return plain(value._asdict())
    if is_dataclass(value):
        return {field.name: plain(getattr(value, field.name)) for field in fields(value)}
    return [plain(item) for item in value]


def dumps(value: object) -> str:
    return json.dumps(plain(value), separators=(",", ":"))


def read_line(data: Json) -> Line:
    omission = Omission(data["omission"]) if data["omission"] else None
    return Line(**data)._replace(kind=Kind(data["kind"]), omission=omission)


def read_turn(data: Json) -> Turn:
    def told(name: str) -> Json:
        return {**data[name], "outcome": Outcome(data[name]["outcome"])}

    parts: Json = {
        "base": Layer(**told("base")),
        "dialectic": Layer(**told("dialectic")),
        "call": data["call"] and Call(**told("call")),
        "lines": [read_line(line) for line in data["lines"]],
        "left_out": [read_line(line) for line in data["left_out"]],
    }
    return Turn(**data | parts)
