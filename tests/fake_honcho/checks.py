"""Error replies, and the input limits that cause them."""

import re
from datetime import UTC, datetime

from .text import count_tokens

NAME_PATTERN = "^[a-zA-Z0-9_-]+$"
END_OF_TEXT = "<|endoftext|>"


class ApiError(Exception):
    def __init__(self, status, detail):
        super().__init__(detail)
        self.status = status
        self.detail = detail


def invalid(kind, loc, message, value):
    """A schema error. It echoes the input, so a client that prints it prints the user's text."""
    return ApiError(422, [{"type": kind, "loc": list(loc), "msg": message, "input": value}])


def required(data, key, loc=("body",)):
    if key not in data:
        raise invalid("missing", (*loc, key), "Field required", data)
    return data[key]


def string(data, key, loc=("body",), *, shortest=0, longest=None):
    value, loc = required(data, key, loc), (*loc, key)
    if not isinstance(value, str):
        raise invalid("string_type", loc, "Input should be a valid string", value)
    if re.search(r"[\ud800-\udfff]", value):
        # JSON can carry half of a surrogate pair, and the real server crashes on it.
        raise ApiError(500, "An unexpected error occurred")
    if len(value) < shortest:
        raise invalid("string_too_short", loc, f"String should have at least {shortest} character", value)
    if longest and len(value) > longest:
        raise invalid("string_too_long", loc, f"String should have at most {longest} characters", value)
    return without_nul(value)


def name(body):
    string(body, "id", shortest=1, longest=512)
    if not re.fullmatch(NAME_PATTERN, body["id"]):
        message = f"String should match pattern '{NAME_PATTERN}'"
        raise invalid("string_pattern_mismatch", ("body", "id"), message, body["id"])
    return body["id"]


def number(data, key, default, *, low=1, high=100, where="body"):
    value = data.get(key)
    if value is None:
        return default
    if float(value) < low:
        raise invalid("greater_than_equal", (where, key), f"Input should be greater than or equal to {low}", value)
    if float(value) > high:
        raise invalid("less_than_equal", (where, key), f"Input should be less than or equal to {high}", value)
    return type(low)(value)


def batch(body, key):
    """Each item of a batch, with its location for error replies."""
    items, loc = required(body, key), ("body", key)
    if not items:
        raise invalid("too_short", loc, "List should have at least 1 item after validation, not 0", items)
    if len(items) > 100:
        raise invalid("too_long", loc, f"List should have at most 100 items after validation, not {len(items)}", items)
    return [(item, (*loc, index)) for index, item in enumerate(items)]


def content(item, loc, *, shortest, longest, max_tokens=None):
    text = string(item, "content", loc, shortest=shortest, longest=longest)
    if END_OF_TEXT in text:
        message = f"Value error, Encountered text corresponding to disallowed special token '{END_OF_TEXT}'."
        raise invalid("value_error", loc, message, item)
    if max_tokens and (tokens := count_tokens(text)) > max_tokens:
        message = f"Value error, Content exceeds maximum embedding token limit of {max_tokens} (got {tokens} tokens)"
        raise invalid("value_error", loc, message, item)
    return text


def search_query(body):
    text = string(body, "query")
    # The real server blames the length for the special token too.
    if END_OF_TEXT in text or count_tokens(text) > 8192:
        raise ApiError(422, "Query exceeds maximum token limit of 8192.")
    return text


def metadata(data, loc=("body",)):
    value, loc = data.get("metadata"), (*loc, "metadata")
    if value and len(value) > 100:
        raise invalid("value_error", loc, "Value error, Metadata exceeds maximum of 100 top-level keys", value)
    if _depth(value) > 5:
        raise invalid("value_error", loc, "Value error, Metadata nesting exceeds maximum depth of 5", value)
    return without_nul(value)


def _depth(value):
    return 1 + max(map(_depth, value.values()), default=0) if isinstance(value, dict) else 0


def without_nul(value):
    match value:
        case str():
            return value.replace("\0", "")
        case list():
            return [without_nul(item) for item in value]
        case dict():
            return {without_nul(key): without_nul(item) for key, item in value.items()}
    return value


def timestamp(value):
    """A UTC datetime from a datetime or ISO text; no zone means UTC."""
    moment = value if isinstance(value, datetime) else datetime.fromisoformat(value)
    return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
