"""Session and peer names, spelled as each host's stock plugin spells them so that existing memory carries on."""

import re
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from inspector.config import paths
from inspector.config.git import repository
from inspector.config.names import DEFAULT_USER, SHORT, dashed, digest, hashed, slug, valid
from inspector.config.settings import Config, Identity, Settings

# The headings of Hermes's own template and of the examples in its manual
_NO_NAME = r"(?i)(?:hermes agent )?persona|personality|identity"


class _User(NamedTuple):
    peer: str
    why: str
    owner: bool = True


def _peer(name: str) -> str:
    return valid(dashed(name), name)


def _mapped(config: Config, *directories: Path) -> str | None:
    request = config.request
    named = {paths.absolute(request, path): name for path, name in config.settings.sessions.items()}
    return next((named[directory] for directory in directories if directory in named), None)


def _hermes_session(config: Config, conversation: str, title: str) -> str:
    settings, cwd = config.settings, config.request.cwd.resolve()
    strategy = settings.session_strategy
    prefix = f"{settings.peer_name}-" if settings.session_peer_prefix and settings.peer_name else ""
    if strategy in {"per-session", "chat-instance"} and conversation:
        return prefix + conversation
    if mapped := _mapped(config, cwd):
        return mapped
    if slug(title):
        return prefix + slug(title)
    if strategy == "global":
        return settings.workspace or "hermes"
    repo = repository(cwd) if strategy in {"per-repo", "git-branch"} else None
    if repo and strategy == "git-branch":
        return f"{prefix}{repo.root.name}-{repo.branch}"
    return prefix + (repo.root if repo else cwd).name


def _claude_session(config: Config, conversation: str) -> str:
    settings, cwd = config.settings, config.request.cwd.resolve()
    strategy, repo = settings.session_strategy, repository(cwd)
    directory = repo.main if repo and (repo.main != repo.root or strategy == "per-repo") else cwd
    if strategy == "per-directory" and (mapped := _mapped(config, cwd, directory)):
        return mapped
    if strategy == "global":
        return settings.workspace or "claude_code"
    if strategy == "per-session" and conversation:
        return conversation
    parts = [settings.peer_name] if settings.session_peer_prefix and settings.peer_name else []
    parts += ["chat", conversation] if strategy == "chat-instance" and conversation else [directory.name]
    parts += [repo.branch] if strategy == "git-branch" and repo else []
    # The plugin is JavaScript, where a character past U+FFFF counts as two.
    return re.sub("[\U00010000-\U0010ffff]", "--", "-".join(parts).lower())


def _gateway_session(key: str) -> str:
    name = slug(key)
    return name if 0 < len(name) <= SHORT else hashed(name, key)


def _user(settings: Settings, ids: list[str], taken: set[str], session_key: str) -> _User:
    owner = _peer(settings.peer_name) if settings.peer_name else None
    if owner and not ids:
        return _User(owner, "peer_name")
    if owner and settings.pin_user_peer:
        return _User(owner, "peer_name, pinned by pin_user_peer")
    if not ids:
        chat = session_key.replace(":", "-", 1) if ":" in session_key else f"default-{session_key}"
        return _User(_peer(f"user-{chat}"), "named after the session, since peer_name is not set")
    for user_id in ids:
        if alias := settings.user_peer_aliases.get(user_id):
            return _User(_peer(alias), f"the alias of user id {user_id}", _peer(alias) == owner)
    name = settings.runtime_peer_prefix + ids[0]
    peer = _peer(name)
    if settings.runtime_peer_prefix:
        clashes = peer != name or peer in {owner, *map(_peer, settings.user_peer_aliases.values())}
    else:  # stock would give two people one peer if their ids differ only outside ASCII
        clashes = not name.isascii()
    if clashes or peer in taken:
        peer = f"{peer[:400]}-{digest(name)}"
    return _User(peer, f"the gateway's user id {ids[0]}, neither pinned nor aliased", owner=False)


def identify(
    config: Config,
    conversation: str = "",
    *,
    title: str | None = None,
    gateway_session_key: str | None = None,
    user_id: object = None,
    user_id_alt: object = None,
    ai_peer: str | None = None,
) -> Identity:
    """`ai_peer` takes the place of the default AI peer, never of one that a setting names."""
    settings = config.settings
    ai = _peer(("ai_peer" not in config.origins and ai_peer) or settings.ai_peer or "hermes")
    if gateway_session_key:
        key = _gateway_session(gateway_session_key)
    elif config.host == "claude":
        key = _claude_session(config, conversation)
    else:
        key = _hermes_session(config, conversation, title or "")
    key = key or hashed("root", str(config.request.cwd))
    ids = [text for value in (user_id, user_id_alt) if value is not None and (text := str(value).strip())]
    taken = {ai}
    if (ids or gateway_session_key) and settings.peer_name == DEFAULT_USER and "peer_name" not in config.origins:
        # That is whoever sits at the terminal, and nobody in a gateway's chat.
        settings, taken = replace(settings, peer_name=None), {ai, DEFAULT_USER}
    user = _user(settings, ids, taken, key)
    if not user.owner and not gateway_session_key and not (conversation and key.endswith(conversation)):
        key += f"-{user.peer}"  # or strangers would share a session, and its summary
    return Identity(
        config.host or "hermes",
        conversation,
        _peer(key),
        user.peer,
        ai,
        ai if config.ai_is_observer else user.peer,
        confined=bool(ids),
        owner=user.owner,
        why=user.why,
    )


def soul_name(hermes_home: Path) -> str | None:
    """The AI's name in SOUL.md, as a peer id: `name:` in its front matter, or else its first heading."""
    text = (paths.read(hermes_home / "SOUL.md", "replace") or "").lstrip()
    front = re.match(r"(?s)---[ \t]*\n(.*?\n)??---", text)
    body = re.sub(r"(?s)<!--.*?(?:-->|\Z)|```.*?(?:```|\Z)", "", text[front.end() if front else 0 :])
    for part, pattern in ((front and front[1], r"(?mi)^name *:(.*)"), (body, r"(?m)^ {0,3}#{1,6}[ \t](.*)")):
        found = re.search(pattern, part or "")
        name = re.sub(r"(?i)^\W*soul(?:\.md\b|\W*$)\W*", "", found[1] if found else "")  # the file's title is no name
        if (name := name.partition(" #")[0].strip(" \t\"'*_`")) and not re.fullmatch(_NO_NAME, name):
            lettered = slug(name) if not any(c.isalpha() and not c.isascii() for c in name) else ""
            return valid(lettered or name)
    return None
