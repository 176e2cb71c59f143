"""The tools with which the agent reads and changes the settings."""

import json
from collections.abc import Mapping
from typing import Any

from inspector.config import directories
from inspector.config.checks import check, setting_name
from inspector.config.describe import describe
from inspector.config.edit import set_values
from inspector.config.layers import SERVER
from inspector.config.load import load
from inspector.config.settings import public
from inspector.errors import Invalid
from inspector.hosts.claude.chat import Chat, route_of
from inspector.hosts.claude.records import ROUTE, Records
from inspector.model import Json

_MOVES = (*SERVER, "workspace", "auto_isolate", "keep_pooled")
_CONFIRMED = (*_MOVES, "redact_patterns")
_OTHER_PROJECTS = ("sessions", "keep_pooled")

SCHEMAS: list[Json] = [
    {
        "name": "get_config",
        "description": "Read memory's settings in this chat, each with its origin. Keys are never shown.",
        "parameters": {"type": "object", "properties": {}},
    },
    {
        "name": "set_config",
        "description": "Change one of memory's settings for Claude Code, when the user asks for it. A change of server,"
        " workspace or redaction is only described at first; if the user agrees, call again with `confirm`.",
        "parameters": {
            "type": "object",
            "properties": {
                "name": {"type": "string", "description": "The setting, as get_config names it."},
                "value": {"description": "Its new value; null removes it from the inspector's own file."},
                "confirm": {"type": "boolean", "description": "Only on the second call, with the user's word."},
            },
            "required": ["name", "value"],
        },
    },
    {
        "name": "keep_pooled",
        "description": "Keep this project in the shared default workspace, and end the reminder about it."
        " Only when the user says so.",
        "parameters": {"type": "object", "properties": {}},
    },
]


class SettingTools:
    def __init__(self) -> None:
        self._proposed: tuple[str, object] | None = None

    def call(self, chat: Chat, tool: str, arguments: Mapping[str, Any]) -> Json:
        wanted = next(schema["parameters"] for schema in SCHEMAS if schema["name"] == tool)
        if not {*wanted.get("required", ())} <= arguments.keys() <= wanted["properties"].keys():
            raise Invalid(f"{tool} takes {', '.join(wanted['properties']) or 'no arguments'}.")
        if tool == "set_config":
            return self._set(chat, setting_name(str(arguments["name"])), arguments["value"], arguments.get("confirm"))
        return _keep_pooled(chat) if tool == "keep_pooled" else _read(chat)

    def _set(self, chat: Chat, name: str, value: object, confirm: object) -> Json:
        if name == "api_key":
            raise Invalid("A key does not belong in a chat. The user can set it with `honcho-inspector setup`.")
        value = None if value is None else check(name, value, "Not saved")
        if name == "environment" or (name in SERVER and not value):
            # Either would leave it to the defaults which server gets the environment's key.
            raise Invalid("To change the server, give the new one as base_url, or a file as store.")
        chat.service.check_writable()
        if name in _CONFIRMED and (confirm is not True or self._proposed != (name, value)):
            self._proposed = name, value
            return {"needs_confirmation": True, "result": _proposal(chat, name, value)}
        self._proposed = None
        request, conversation = chat.config.request, chat.identity.conversation
        set_values(request, {name: value}, "claude")
        config, records = load(request), Records(request)
        if config.place != chat.named and records.get(ROUTE, conversation):
            records.swap(ROUTE, conversation, route_of(config, conversation))
        now = describe(config)[name]
        if value is not None and "[hosts.claude]" not in now["origin"]:
            return {"result": f"Saved, but here {name} still comes from {now['origin']}.", name: now}
        return {"result": f"Saved {name}.", name: now}


def _read(chat: Chat) -> Json:
    settings = describe(chat.config)
    settings["session"]["value"] = chat.identity.session
    # A pattern may spell out the secret that it hides.
    settings["redact_patterns"]["value"] = f"{len(chat.config.settings.redact_patterns)} of the user's own"
    return {name: setting for name, setting in settings.items() if name not in _OTHER_PROJECTS}


def _proposal(chat: Chat, name: str, value: object) -> str:
    place = chat.config.place
    shown = public(value) if isinstance(value, str) else json.dumps(value)
    effect = "These patterns replace the present ones, so less may be hidden."
    if name in _MOVES:
        effect = (
            f"Memory is now in {place.workspace} on {place.server}. It stays there, and is no longer recalled in this"
            " chat or in new ones, unless a flag or a directory's route outranks the setting."
        )
    if name in SERVER:
        effect += " No stored key goes to the new server, and one under [hosts.claude] is removed."
    return f"Nothing is changed yet. {name} would become {shown}. {effect} If the user agrees, repeat with confirm."


def _keep_pooled(chat: Chat) -> Json:
    config = chat.config
    directory = directories.project(config.request.cwd.resolve())
    if config.route and config.route.kind not in ("uncovered", "pooled"):
        raise Invalid(f"Nothing was changed: {config.route.reason}. `honcho-inspector route` changes that.")
    directories.keep_pooled(config.request, directory)
    return {"result": f"{directory} stays in the workspace {chat.named.workspace}, with no more reminders."}
