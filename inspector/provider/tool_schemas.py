"""What the model is told about the five tools, and the check of its arguments against that."""

from collections.abc import Mapping
from typing import Any

from inspector.config.settings import Settings
from inspector.errors import Invalid
from inspector.model import CARD_LINES, LEVELS, Json
from inspector.text import clamp

SEARCH_TOKENS = 800
MAX_SEARCH_TOKENS = 2000
_TYPES: dict[str, type] = {"string": str, "integer": int, "boolean": bool, "array": list}


def _tool(name: str, description: str, required: tuple[str, ...] = (), **properties: Json) -> Json:
    properties["peer"] = _text('Whom it is about: "user" (the default), "ai", or the id of a known peer.')
    parameters = {"type": "object", "properties": properties, "required": list(required)}
    return {"name": name, "description": description, "parameters": parameters}


def _text(description: str) -> Json:
    return {"type": "string", "description": description}


def schemas(settings: Settings) -> list[Json]:
    """Each as `{"name", "description", "parameters"}`. None in `context` mode."""
    if settings.recall_mode == "context":
        return []
    level = _text("Higher is slower and costs more. `minimal` cuts off an answer that has several facts.")
    return [
        _tool(
            "honcho_profile",
            "Read or replace a peer's card, the short list of key facts. The cheapest tool: no query, no LLM."
            " For a single fact, honcho_conclude is better.",
            card={
                "type": "array",
                "items": {"type": "string"},
                "description": f"The whole new card, at most {CARD_LINES} lines. Leave it out to read the card.",
            },
        ),
        _tool(
            "honcho_search",
            "Find what was really said, across sessions, as ranked [author · session] snippets. No LLM."
            " For facts drawn from it, use honcho_conclude with `list`; for a judgement, honcho_reasoning.",
            ("query",),
            query=_text("What to look for."),
            max_tokens={
                "type": "integer",
                "description": f"The size of the result: {SEARCH_TOKENS} by default, at most {MAX_SEARCH_TOKENS}.",
            },
        ),
        _tool(
            "honcho_reasoning",
            "Have memory's own LLM work out an answer about a peer. The only tool that uses an LLM: slow and costly."
            " To look something up, honcho_search or honcho_profile is better.",
            ("query",),
            query=_text("The question."),
            **({"reasoning_level": level | {"enum": list(LEVELS)}} if settings.dialectic_dynamic else {}),
        ),
        _tool(
            "honcho_context",
            "A fixed snapshot of this session: its summary, the card, the newest facts and the last messages."
            " It takes no query; to find something in particular, use honcho_search.",
        ),
        _tool(
            "honcho_conclude",
            "Save a lasting fact about a peer, list facts with their ids, or delete one by id. Give exactly one of"
            " `conclusion`, `list` and `delete_id`. The user can see and undo each change."
            " For the few key facts, honcho_profile is better.",
            conclusion=_text("One fact about the peer, as a full sentence."),
            list={"type": "boolean", "description": "List the newest facts, or those nearest to `query`."},
            query=_text("Only with `list`."),
            delete_id=_text("An id from `list`."),
        ),
    ]


def checked(settings: Settings, name: str, arguments: Mapping[str, Any]) -> Json:
    """The arguments that were really given. Models fill unused ones with null, "", [] or false."""
    schema = next((tool["parameters"] for tool in schemas(settings) if tool["name"] == name), None)
    if schema is None:
        raise Invalid(f"There is no tool {clamp(name, 60)!r} in recall mode {settings.recall_mode}.")
    given = {}
    for key, value in arguments.items():
        if value is None or value is False or (value in ("", []) and key not in schema["required"]):
            continue
        if not (wanted := schema["properties"].get(key)):
            raise Invalid(f"{name} has no parameter {clamp(key, 60)!r}. It takes: {', '.join(schema['properties'])}.")
        if wanted["type"] == "integer" and str(value).isdecimal():
            value = int(str(value)[:9])
        items = value if isinstance(value, list) else []
        if type(value) is not _TYPES[wanted["type"]] or not all(isinstance(item, str) for item in items):
            raise Invalid(f"`{key}` must be of type {wanted['type']}{' of strings' if 'items' in wanted else ''}.")
        if value not in wanted.get("enum", [value]):
            raise Invalid(f"`{key}` must be one of: {', '.join(wanted['enum'])}.")
        given[key] = value
    if missing := [key for key in schema["required"] if key not in given]:
        raise Invalid(f"{name} needs `{missing[0]}`.")
    return given
