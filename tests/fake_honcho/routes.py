"""The API's routes. A handler takes a `Call` and the names in its path, and returns (status, body)."""

import math
import re
from dataclasses import dataclass
from urllib.parse import unquote

from . import checks
from .checks import ApiError
from .filters import select
from .state import NO_FLAGS, Member, State, Workspace
from .text import count_tokens, markdown, nearest

VERSION = "3.0.12"
REASONING_LEVELS = ("minimal", "low", "medium", "high", "max")
WORKSPACE = "/v3/workspaces/{workspace}"
PEER = WORKSPACE + "/peers/{peer}"
SESSION = WORKSPACE + "/sessions/{session}"
ROUTES = []


@dataclass
class Call:
    fake: object
    state: State
    query: dict
    body: dict | list
    workspace: str | None

    @property
    def space(self) -> Workspace:
        return self.state.peek(self.workspace)

    @property
    def filters(self):
        return self.body.get("filters") or {}

    def flag(self, name):
        return self.query.get(name, "").lower() == "true"


def route(method, template):
    def register(handler):
        ROUTES.append((method, re.compile(re.sub(r"\{(\w+)\}", r"(?P<\1>[^/]+)", template)), handler))
        return handler

    return register


def dispatch(fake, state, request):
    found = {method: (handler, hit) for method, pattern, handler in ROUTES if (hit := pattern.fullmatch(request.path))}
    if request.method not in found:
        raise ApiError(405, "Method Not Allowed") if found else ApiError(404, "Not Found")
    handler, hit = found[request.method]
    names = {key: unquote(value) for key, value in hit.groupdict().items()}
    call = Call(fake, state, request.query, request.body or {}, names.pop("workspace", None))
    if fake.keys and request.path.startswith("/v3/"):
        authorize(call, handler, request.headers.get("Authorization", "").removeprefix("Bearer").strip())
    return handler(call, **names)


def authorize(call, handler, key):
    # Always 401, never 403, so the status doesn't tell a wrong key from a narrow one.
    if key not in call.fake.keys:
        raise ApiError(401, "Invalid JWT" if key else "No access token provided")
    scope = call.fake.keys[key]
    if scope is None:
        return
    if handler is list_workspaces:
        raise ApiError(401, "Resource requires admin privileges")
    if scope != (call.workspace or call.body.get("id")):
        creates = handler in {create_workspace, create_peer, create_session}
        raise ApiError(401, "Unauthorized access to resource" if creates else "JWT not permissioned for this resource")


def page(call, rows, *, reverse=False, unstable_ties=False):
    number = checks.number(call.query, "page", 1, high=math.inf, where="query")
    size = checks.number(call.query, "size", 50, where="query")
    order = range(len(rows))[:: -1 if reverse else 1]
    offset = (number - 1) * size
    items = [rows[index] for index in order[offset : offset + size]]
    if unstable_ties and offset and items:
        # The real sort has no tie-break. Here every tie that crosses a page edge repeats one row and loses one.
        previous = rows[order[offset - 1]]
        if tied := sum(row["created_at"] == previous["created_at"] for row in items):
            items[:tied] = [previous, *items[: tied - 1]]
    return 200, {"items": items, "total": len(rows), "page": number, "size": size, "pages": math.ceil(len(rows) / size)}


def listing(call, rows, model):
    return page(call, select(rows, call.filters, model), reverse=call.flag("reverse"))


@route("GET", "/health")
def health(_call):
    return 200, {"status": "ok"}


@route("GET", "/openapi.json")
def openapi(_call):
    return 200, {"openapi": "3.1.0", "info": {"title": "Honcho API", "version": VERSION}, "paths": {}}


# Workspaces


@route("POST", "/v3/workspaces")
def create_workspace(call):
    name, metadata = checks.name(call.body), checks.metadata(call.body)
    if name in call.state.workspaces:
        return 200, call.state.workspaces[name].row
    row = call.state.ensure_workspace(name).row
    row.update(metadata=metadata or {}, configuration=call.body.get("configuration") or {})
    return 201, row


@route("POST", "/v3/workspaces/list")
def list_workspaces(call):
    return listing(call, [space.row for space in call.state.workspaces.values()], "Workspace")


@route("GET", WORKSPACE + "/queue/status")
def queue_status(call):
    counts = {f"{key}_work_units": call.fake.queue.get(key, 0) for key in ("pending", "in_progress", "completed")}
    return 200, {"total_work_units": sum(counts.values()), **counts, "sessions": None}


# Peers


@route("POST", WORKSPACE + "/peers")
def create_peer(call):
    name, metadata = checks.name(call.body), checks.metadata(call.body)
    status = 200 if name in call.space.peers else 201
    row = call.state.ensure_peer(call.workspace, name)
    if metadata is not None:
        row["metadata"] = metadata
    if call.body.get("configuration") is not None:
        row["configuration"] = call.body["configuration"]
    return status, row


@route("POST", WORKSPACE + "/peers/list")
def list_peers(call):
    return listing(call, call.space.peers.values(), "Peer")


@route("POST", PEER + "/sessions")
def peer_sessions(call, peer):
    # Sessions that the peer has left count too.
    return listing(call, [each.row for each in call.space.sessions.values() if peer in each.members], "Session")


@route("GET", PEER + "/card")
def get_card(call, peer):
    return 200, {"peer_card": call.space.card(peer, call.query.get("target", peer))}


@route("PUT", PEER + "/card")
def set_card(call, peer):
    lines = checks.without_nul(checks.required(call.body, "peer_card"))
    if not isinstance(lines, list):
        raise checks.invalid("list_type", ("body", "peer_card"), "Input should be a valid list", lines)
    call.state.ensure_peer(call.workspace, peer)
    call.space.cards[peer, call.query.get("target", peer)] = lines
    return 200, {"peer_card": lines}


@route("POST", PEER + "/chat")
def chat(call, peer):
    checks.string(call.body, "query", shortest=1, longest=10_000)
    if (level := call.body.get("reasoning_level", "low")) not in REASONING_LEVELS:
        message = "Input should be 'minimal', 'low', 'medium', 'high' or 'max'"
        raise checks.invalid("literal_error", ("body", "reasoning_level"), message, level)
    call.state.ensure_peer(call.workspace, peer)
    call.space.peer(call.body.get("target") or peer)
    if session := call.body.get("session_id"):
        call.space.session(session)
    answer = call.fake.answer
    # Deferred until the state is unlocked: a test's callable may block or call back into the server.
    return 200, lambda: {"content": (answer(call.body) if callable(answer) else answer) or None}


def representation(call, options, observer, observed, *, session=None, default_limit=100):
    """A sample of one pair's conclusions: those nearest the query first, then the newest."""
    where = "body" if options is call.body else "query"
    limit = checks.number(options, "max_conclusions", default_limit, where=where)
    top_k = checks.number(options, "search_top_k", limit // 3, where=where)
    distance = checks.number(options, "search_max_distance", None, low=0.0, high=1, where=where)
    rows = pair(call, observer, observed, {"session_id": session or "*"})
    matched = nearest(rows, options["search_query"], min(top_k, limit), distance) if options.get("search_query") else []
    newest = rows[::-1][: limit - len(matched)]
    return markdown({row["id"]: row for row in matched + newest}.values())


def pair(call, observer, observed, filters):
    """One pair's conclusions. Unlike in a listing, "*" is only a name that no peer has."""
    rows = call.space.conclusions.matching(filters)
    return [row for row in rows if row["observer_id"] == observer and row["observed_id"] == observed]


@route("POST", PEER + "/representation")
def get_representation(call, peer):
    target, session = call.body.get("target") or peer, call.body.get("session_id")
    return 200, {"representation": representation(call, call.body, peer, target, session=session, default_limit=25)}


@route("GET", PEER + "/context")
def peer_context(call, peer):
    target = call.query.get("target", peer)
    text = representation(call, call.query, peer, target)
    return 200, {
        "peer_id": peer,
        "target_id": target,
        "representation": text,
        "peer_card": call.space.card(peer, target),
    }


# Sessions


@route("POST", WORKSPACE + "/sessions")
def create_session(call):
    name, metadata = checks.name(call.body), checks.metadata(call.body)
    status = 200 if name in call.space.sessions else 201
    row = call.state.ensure_session(call.workspace, name, call.body.get("peers")).row
    if metadata is not None:
        row["metadata"] = metadata
    row["configuration"] |= call.body.get("configuration") or {}
    return status, row


@route("POST", WORKSPACE + "/sessions/list")
def list_sessions(call):
    return listing(call, [session.row for session in call.space.sessions.values()], "Session")


@route("DELETE", SESSION)
def delete_session(call, session):
    # The real server removes the messages and conclusions a little later.
    space = call.space
    space.session(session)
    del space.sessions[session]
    space.messages = [message for message in space.messages if message["session_id"] != session]
    for row in space.conclusions.matching({"session_id": session}):
        space.conclusions.remove(row["id"])
    return 202, {"message": "Session deleted successfully"}


@route("GET", SESSION + "/peers")
def session_peers(call, session):
    found = call.space.sessions.get(session)
    return page(call, [call.space.peers[name] for name in found.current()] if found else [])


@route("POST", SESSION + "/peers")
def add_peers(call, session):
    return 200, call.state.ensure_session(call.workspace, session, call.body).row


@route("DELETE", SESSION + "/peers")
def remove_peers(call, session):
    found = call.space.session(session)
    for name, member in found.current().items():
        if name in call.body:
            member.left_at = call.state.now()
    return 200, found.row


@route("GET", SESSION + "/peers/{peer}/config")
def get_peer_config(call, session, peer):
    call.space.peer(peer)
    found = call.space.sessions.get(session)
    if not found or peer not in found.members:
        raise ApiError(404, f"Session peer {peer} not found in session {session} in workspace {call.workspace}")
    return 200, found.members[peer].flags


@route("PUT", SESSION + "/peers/{peer}/config")
def set_peer_config(call, session, peer):
    found = call.space.session(session)
    call.space.peer(peer)
    found.check_observers({peer: call.body})
    # This makes a member of a peer that was none.
    member = found.members.setdefault(peer, Member(dict(NO_FLAGS), call.state.now()))
    member.flags |= {key: value for key, value in call.body.items() if value is not None}
    return 204, None


def summary(call, session):
    found = call.space.sessions.get(session)
    return found.summary if found else None


@route("GET", SESSION + "/summaries")
def summaries(call, session):
    return 200, {"id": session, "short_summary": summary(call, session), "long_summary": None}


@route("GET", SESSION + "/context")
def session_context(call, session):
    budget = checks.number(call.query, "tokens", 100_000, low=0, high=100_000, where="query")
    target, observer = call.query.get("peer_target"), call.query.get("peer_perspective")
    if observer and not target:
        raise ApiError(422, "peer_target must be provided if peer_perspective is provided")
    text = card = None
    if target:
        only = session if call.flag("limit_to_session") else None
        text = representation(call, call.query, observer or target, target, session=only)
        card = None if only else call.space.card(observer or target, target)
    brief = None if call.query.get("summary", "").lower() == "false" else summary(call, session)
    messages = []
    for message in reversed(call.space.messages_in(session)):
        budget -= message["token_count"]
        if budget < 0:
            break
        messages.append(public(message))
        if brief and message["id"] == brief["message_id"]:
            break  # the summary stands for everything earlier
    messages.reverse()
    return 200, {"id": session, "messages": messages, "summary": brief, "peer_representation": text, "peer_card": card}


# Messages


def public(message):
    return {key: value for key, value in message.items() if key != "configuration"}


@route("POST", SESSION + "/messages")
def add_messages(call, session):
    rows = []
    for item, loc in checks.batch(call.body, "messages"):
        text = checks.content(item, loc, shortest=0, longest=25_000)
        rows.append(
            {
                "id": call.state.new_id(),
                "content": text,
                "peer_id": checks.string(item, "peer_id", loc),
                "session_id": session,
                "workspace_id": call.workspace,
                "metadata": checks.metadata(item, loc) or {},
                "configuration": item.get("configuration"),
                "created_at": item.get("created_at") and checks.timestamp(item["created_at"]),
                "token_count": count_tokens(text),
            }
        )
    # Writing joins the author again, which hides its earlier messages from `peer_perspective`.
    call.state.ensure_session(call.workspace, session, {row["peer_id"]: {} for row in rows})
    now = call.state.now()
    for row in rows:
        row["created_at"] = row["created_at"] or now
    call.space.messages.extend(rows)
    return 201, [public(row) for row in rows]


@route("POST", SESSION + "/messages/list")
def list_messages(call, session):
    status, body = listing(call, call.space.messages_in(session), "Message")
    return status, body | {"items": [public(row) for row in body["items"]]}


@route("POST", WORKSPACE + "/search")
@route("POST", PEER + "/search")
@route("POST", SESSION + "/search")
def search(call, peer=None, session=None):
    limit, query = checks.number(call.body, "limit", 10), checks.search_query(call.body)
    if rejected := sorted(filter_keys(call.filters) & set(call.fake.reject_filters)):
        raise ApiError(422, f"Column '{rejected[0]}' is not allowed to be filtered on or does not exist on Message")
    filters = call.filters | {key: name for key, name in (("peer_id", peer), ("session_id", session)) if name}
    viewer = filters.pop("peer_perspective", None)
    rows = select(call.space.messages, filters, "Message")
    if viewer:
        seats = {name: each.members.get(viewer) for name, each in call.space.sessions.items()}
        rows = [row for row in rows if (member := seats[row["session_id"]]) and member.saw(row)]
    # The real search blends in a substring match, though it does not always rank that first.
    ranked = sorted(nearest(rows, query, None), key=lambda row: query.lower() not in row["content"].lower())
    return 200, [public(row) for row in ranked[:limit]]


def filter_keys(filters):
    nested = (part for key in ("AND", "OR", "NOT") if isinstance(filters.get(key), list) for part in filters[key])
    return set(filters).union(*map(filter_keys, nested))


# Conclusions


@route("POST", WORKSPACE + "/conclusions")
def create_conclusions(call):
    # One timestamp for the batch; a level or a time in the request is ignored.
    now = call.state.now()
    rows = [
        call.state.new_conclusion(
            checks.string(item, "observer_id", loc),
            checks.string(item, "observed_id", loc),
            checks.content(item, loc, shortest=1, longest=65_535, max_tokens=8192),
            session=item.get("session_id"),
            when=now,
        )
        for item, loc in checks.batch(call.body, "conclusions")
    ]
    for row in rows:
        if row["session_id"] is not None:
            call.space.session(row["session_id"])
        call.space.peer(row["observer_id"])
        call.space.peer(row["observed_id"])
    call.space.conclusions.add(rows)
    return 201, rows


@route("POST", WORKSPACE + "/conclusions/list")
def list_conclusions(call):
    return page(
        call, call.space.conclusions.matching(call.filters), reverse=not call.flag("reverse"), unstable_ties=True
    )


@route("POST", WORKSPACE + "/conclusions/query")
def query_conclusions(call):
    top_k = checks.number(call.body, "top_k", 10)
    distance = checks.number(call.body, "distance", None, low=0.0, high=1)
    observer, observed = (call.filters.get(key) or call.filters.get(f"{key}_id") for key in ("observer", "observed"))
    if not (observer and observed):
        raise ApiError(422, "observer and observed must be specified for semantic search.")
    return 200, nearest(pair(call, observer, observed, call.filters), checks.search_query(call.body), top_k, distance)


@route("DELETE", WORKSPACE + "/conclusions/{conclusion_id}")
def delete_conclusion(call, conclusion_id):
    if not call.space.conclusions.remove(conclusion_id):
        raise ApiError(404, f"Document {conclusion_id} not found or does not belong to workspace {call.workspace}")
    return 204, None
