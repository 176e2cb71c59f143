"""A chat and its route, which stays as it was at the chat's start, wherever its directory moves."""

from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from inspector.config.identity import identify
from inspector.config.layers import is_url
from inspector.config.load import load
from inspector.config.settings import Config, Identity, Request
from inspector.hosts.claude.records import ROUTE, Records
from inspector.model import Json, Place
from inspector.service import Service

MAX_CONTEXT_CHARS = 10_000  # beyond this, the model gets a preview and a file name in place of the text
# A token is at most four characters, and the waits add up to less than a hook's timeout.
LIMITS = {
    "context_tokens": MAX_CONTEXT_CHARS // 4,
    "recall_wait": 15,
    "first_turn_base_wait": 15,
    "first_turn_dialectic_wait": 8,
}
_KEPT = "kept since the chat began"


class Chat(NamedTuple):
    service: Service
    identity: Identity
    named: Place  # where the settings would send a new chat in this one's directory

    @property
    def config(self) -> Config:
        return self.service.config


def route_of(config: Config, chat: str) -> Json:
    who = identify(config, chat)
    return {"cwd": str(config.request.cwd), **config.place._asdict(), "session": who.session, "ai": who.ai}


def open_chat(request: Request, chat: str, route: Json | None) -> Chat:
    """On the route that it has; with none, on the one that the settings give the request's directory."""
    config = load(replace(request, cwd=Path(route["cwd"])) if route else request)
    named = config.place
    if route:
        config = _kept(config, route)
    limited: Json = {name: min(getattr(config.settings, name), most) for name, most in LIMITS.items()}
    config = replace(config, settings=replace(config.settings, **limited))
    identity = identify(config, chat)
    if route and route["session"]:
        identity = identity._replace(session=route["session"])
    return Chat(Service(config, actor="claude"), identity, named)


def join_chat(request: Request, records: Records, chat: str, parent: str = "") -> Chat:
    """Open it, and fix its route if this is its first event. A fork stays where its parent is."""
    if route := records.get(ROUTE, chat):
        return open_chat(request, chat, route)
    inherited = records.get(ROUTE, parent) if parent else None
    opened = open_chat(request, chat, inherited and inherited | {"session": ""})
    route = route_of(opened.config, chat)
    return opened if (first := records.pin(ROUTE, chat, route)) == route else open_chat(request, chat, first)


def _kept(config: Config, route: Json) -> Config:
    """Only a flag outranks the route."""
    request, origins = config.request, dict(config.origins)
    settings = replace(config.settings, ai_peer=route["ai"])
    if (server := route["server"]) != config.server and not (request.url or request.store):
        url, key = server if is_url(server) else None, None
        if url:  # only a key that a file still binds to this server; the environment's is for the new one
            env = {name: value for name, value in request.env.items() if name != "HONCHO_API_KEY"}
            key = load(replace(request, url=url, env=env)).settings.api_key
        settings = replace(settings, base_url=url, store=None if url else server, api_key=key)
        origins |= dict.fromkeys(("base_url", "store", "api_key"), _KEPT)
    if route["workspace"] != settings.workspace and not request.workspace:
        settings, origins["workspace"] = replace(settings, workspace=route["workspace"]), _KEPT
    return replace(config, settings=settings, origins=origins)
