"""Lines of an export."""

DATE = "2026-05-08T13:56:00Z"
HEADER = {"type": "export", "version": 1, "workspace": "demo"}
START = [
    HEADER,
    {"type": "peer", "id": "ada", "metadata": {"team": "blue"}},
    {"type": "peer", "id": "hermes"},
    {"type": "session", "id": "s1", "peers": ["ada", "hermes"], "metadata": {"topic": "moving"}},
]


def message(content="I moved", **fields):
    return {"type": "message", "session": "s1", "peer": "ada", "content": content, "created_at": DATE} | fields


def conclusion(content="Ada moved", **fields):
    row = {"type": "conclusion", "observer": "ada", "observed": "ada", "content": content}
    return row | {"level": "explicit", "session": "s1", "created_at": DATE} | fields


def card(*lines, **fields):
    return {"type": "card", "observer": "ada", "observed": "ada", "lines": list(lines)} | fields


SMALL = [
    *START,
    message(id="m1", metadata={"via": "chat"}),
    message("Où ça? 東京", id="m2", peer="hermes"),
    conclusion(id="c1"),
    conclusion("Ada likes change", id="c2", level="inductive", session=None, observer="hermes"),
    card("Name: Ada"),
]
LARGE = [
    *START,
    *(message(f"message {number}") for number in range(350)),
    *(conclusion(f"fact {number}") for number in range(350)),
]


def said(service, session="s1"):
    return [row.content for row in service.messages(session)]


def concluded(service):
    return sorted(row.content for row in service.conclusions())
