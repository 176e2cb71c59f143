"""One value, checked against its annotation in `Settings`.

The schema goes straight to pydantic's core: a `TypeAdapter` would take a large part of a hook's whole time to import.
No message quotes the value, which may be a key in the wrong place.
"""

import re
from collections.abc import Iterable
from dataclasses import fields
from functools import cache
from typing import Annotated, Any, Literal, TypeAliasType, Union, get_args, get_origin
lazy import difflib
lazy import json
lazy from urllib.parse import urlsplit

lazy from pydantic_core import SchemaValidator, ValidationError

from inspector.config.names import is_valid
from inspector.config.settings import Settings
from inspector.errors import Invalid
from inspector.model import Json

NAMES = tuple(field.name for field in fields(Settings))
RENAMED = {
    "request_timeout": "timeout",
    "pin_peer_name": "pin_user_peer",
    "reasoning_level": "dialectic_reasoning_level",
    "capture_tool_observations": "save_tool_use",
    "capture_git_observations": "save_git_events",
}
_ALIASES = {
    "recall_mode": {"auto": "hybrid"},
    "observation_mode": {"shared": "unified", "separate": "directional", "cross": "directional"},
}
_PLAIN: dict[object, Json] = {
    bool: {"type": "bool"},
    int: {"type": "int"},
    float: {"type": "float", "allow_inf_nan": False},
    str: {"type": "str", "strip_whitespace": True, "coerce_numbers_to_str": True},
}


def snake(name: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])|-", "_", name.strip()).lower()


def setting_name(key: str) -> str:
    """The TOML name for any spelling of a setting."""
    return RENAMED.get(snake(key), snake(key))


def unknown(key: str, known: Iterable[str], where: str) -> Invalid:
    close = difflib.get_close_matches(setting_name(key), list(known), 1)
    advice = f"Did you mean {close[0]}?" if close else "Remove it; config.example.toml lists every key."
    return Invalid(f"{where}: unknown key {key[:60]!r}. {advice}")


def _schema(hint: Any) -> Json:
    origin, args = get_origin(hint), get_args(hint)
    if isinstance(hint, TypeAliasType):
        return _schema(hint.__value__)
    if origin is Annotated:
        return {**_schema(args[0]), **args[1]}
    if origin is Literal:
        return {"type": "literal", "expected": list(args)}
    if origin is Union:
        choices = [_schema(arg) for arg in args if arg is not type(None)]
        return {"type": "union", "choices": choices} if choices[1:] else choices[0]
    if origin is tuple:
        return {"type": "tuple", "items_schema": [_schema(args[0])], "variadic_item_index": 0}
    if origin is dict:
        return {"type": "dict", "keys_schema": _schema(args[0]), "values_schema": _schema(args[1])}
    return _PLAIN[hint]


@cache
def schema(name: str) -> Json:
    return _schema(Settings.__annotations__[name])


def _tidy(value: object, shape: Json) -> object:
    """As a person types it: a choice in any letter case, a list or a map as one string."""
    kind = shape["type"]
    if isinstance(value, bool) and kind != "bool":
        raise ValueError("it is not a switch, so true and false mean nothing here")
    if isinstance(value, str) and kind in {"tuple", "dict"}:
        if re.match(r'\s*(\{|\[\s*["\]])', value):
            value = json.loads(value)
        elif kind == "tuple":
            value = value.split(",") if shape["items_schema"][0]["type"] == "literal" else [value]
    if isinstance(value, list | tuple) and kind == "tuple":
        return [_tidy(item, shape["items_schema"][0]) for item in value if item != ""]
    if isinstance(value, dict) and kind == "dict":
        spell = snake if shape["keys_schema"]["type"] == "literal" else str
        return {
            spell(key): _tidy(item, shape["values_schema"]) for key, item in value.items() if item not in (None, "")
        }
    return value.strip().lower() if isinstance(value, str) and kind != "str" else value


def server_url(text: str) -> str:
    """The one spelling of a server: no trailing slash, and no version, which the SDK adds."""
    try:
        url = urlsplit(text)
        usable = url.scheme in {"http", "https"} and url.hostname and url.port != 0
    except ValueError:
        usable = False
    if not usable or re.search(r"[\s?#]", text) or not text.isprintable():
        raise ValueError("it should be a URL such as http://localhost:8000")
    login, at, host = url.netloc.rpartition("@")
    host = host.lower().removesuffix(":443" if url.scheme == "https" else ":80")
    return f"{url.scheme}://{login}{at}{host}{re.sub(r'/v\d+$', '', url.path.rstrip('/'))}"


def convert(name: str, value: object) -> Any:
    """The value as `Settings` holds it. A `ValueError` says what it should be."""
    value = _tidy(value, schema(name))
    if isinstance(value, str):
        value = _ALIASES.get(name, {}).get(value, value)
    try:
        result = SchemaValidator(schema(name)).validate_python(value)
    except ValidationError as error:
        reasons = dict.fromkeys(problem["msg"].replace("Input", "it") for problem in error.errors())
        raise ValueError(", or ".join(reasons)) from None
    if name == "base_url" and result:
        return server_url(result)
    if name == "api_key" and not re.fullmatch(r"[!-~]*", result):
        raise ValueError("it should be the key alone, with no space or accent in it")
    if name == "redact_patterns":
        for number, pattern in enumerate(result, 1):
            try:
                re.compile(pattern)
            except (re.PatternError, OverflowError) as error:
                raise ValueError(f"pattern {number} should be a Python regular expression ({error})") from None
    return result


def check(name: str, value: object, where: str) -> Any:
    """`convert` for what the user tells us directly, where nothing is passed over."""
    if name not in NAMES:
        raise unknown(name, NAMES, where)
    try:
        result = convert(name, value)
    except ValueError as error:
        raise Invalid(f"{where}: bad value for {name}: {error}.") from None
    if name == "workspace" and result and not is_valid(result):
        raise Invalid(f"{where}: bad value for workspace: it should hold only letters, digits, _ and -.")
    return result
