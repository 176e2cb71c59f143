"""Every setting, and what they resolve to for one host."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Literal, NamedTuple

from inspector.model import MAX_MESSAGE_CHARS, MAX_QUESTION_CHARS, Level, Observing, Place, Scope

HOSTED = "https://api.honcho.dev"
ENVIRONMENTS = {"production": HOSTED, "local": "http://localhost:8000"}

# A range is written as the keys of a pydantic-core schema, which checks.py fills in.
type Host = Literal["hermes", "claude"]
type Positive = Annotated[int, {"ge": 1}]
type Count = Annotated[int, {"ge": 0}]
type Seconds = Annotated[float, {"ge": 0, "le": 3600}]
type Timeout = Annotated[float, {"gt": 0, "le": 3600}]
type Depth = Annotated[int, {"ge": 1, "le": 3}]
type RecallLimit = Annotated[int, {"ge": 1, "le": 50}]
type Distance = Annotated[float, {"gt": 0, "le": 1}]
type QuestionChars = Annotated[int, {"ge": 1, "le": MAX_QUESTION_CHARS}]
type MessageChars = Annotated[int, {"ge": 100, "le": MAX_MESSAGE_CHARS}]
type MemoryMode = Literal["hybrid", "honcho", "local"]
type Strategy = Literal["per-directory", "per-repo", "per-session", "global", "git-branch", "chat-instance"]
type Observation = dict[Literal["user", "ai"], dict[Literal["observe_me", "observe_others"], bool]]


def public(server: str) -> str:
    """Without the user and password that a URL may hold."""
    scheme, slashes, rest = server.partition("://")
    host, slash, path = rest.partition("/")
    return scheme + slashes + host.rpartition("@")[2] + slash + path


@dataclass(frozen=True, slots=True)
class Settings:
    """By their TOML names. config.example.toml explains each."""

    enabled: bool = True
    base_url: str | None = None
    api_key: str | None = field(default=None, repr=False)
    environment: Literal["production", "local"] | None = None
    store: str | None = None
    timeout: Timeout = 30
    workspace: str | None = None
    peer_name: str | None = None
    ai_peer: str | None = None
    pin_user_peer: bool = False
    user_peer_aliases: dict[str, str] = field(default_factory=dict)
    runtime_peer_prefix: str = ""
    session_strategy: Strategy = "per-directory"
    session_peer_prefix: bool = False
    sessions: dict[str, str] = field(default_factory=dict)
    default_host: str | None = None
    auto_isolate: bool = False
    keep_pooled: tuple[str, ...] = ()

    recall_mode: Literal["hybrid", "context", "tools"] = "hybrid"
    init_on_session_start: bool = False
    observation_mode: Literal["unified", "directional"] = "unified"
    observation: Observation = field(default_factory=dict)
    memory_mode: MemoryMode = "hybrid"
    peer_memory_modes: dict[str, MemoryMode] = field(default_factory=dict)

    save_messages: bool = True
    write_frequency: Literal["async", "turn", "session"] | Positive = "async"
    message_max_chars: MessageChars = MAX_MESSAGE_CHARS
    save_tool_use: bool = False
    save_git_events: bool = False
    redact_patterns: tuple[str, ...] = ()

    context_tokens: Count = 800
    injection_frequency: Literal["every-turn", "first-turn"] = "every-turn"
    context_cadence: Positive = 1
    recall_limit: RecallLimit = 5
    recall_distance: Distance = 0.8
    recall_wait: Seconds = 1
    first_turn_base_wait: Seconds = 3

    dialectic_cadence: Count = 1  # 0 turns the dialectic off
    dialectic_depth: Depth = 1
    dialectic_depth_levels: tuple[Level, ...] = ()
    dialectic_reasoning_level: Level = "low"
    dialectic_dynamic: bool = True
    reasoning_heuristic: bool = True
    reasoning_level_cap: Level = "high"
    dialectic_max_chars: Positive = 600
    dialectic_max_input_chars: QuestionChars = MAX_QUESTION_CHARS
    first_turn_dialectic_wait: Seconds = 0
    query_rewrite: bool = False

    embedding_model: str = "sentence-transformers/all-MiniLM-L6-v2"
    entailment_model: str = "cross-encoder/nli-deberta-v3-small"
    keep_turns: Positive = 200_000
    theme: str = "inspector-dark"
    keys: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class Request:
    """The flags, and where we were started. Whoever holds one can resolve the same settings again."""

    store: Path | None = None
    url: str | None = None
    workspace: str | None = None
    host: Host | None = None
    config: Path | None = None
    read_only: bool = False
    cwd: Path = field(default_factory=Path.cwd)
    hermes_home: Path | None = None
    profile: str | None = None  # of Hermes
    env: Mapping[str, str] = field(default_factory=lambda: os.environ, repr=False, compare=False)


class Route(NamedTuple):
    """How a directory came by its Claude Code workspace."""

    kind: Literal["directory", "rule", "isolated", "pooled", "uncovered"]
    reason: str


@dataclass(frozen=True, slots=True)
class Config:
    """A request, resolved. Exactly one of `settings.base_url` and `settings.store` is set."""

    request: Request
    host: Host | None  # None when we follow no agent
    settings: Settings
    origins: Mapping[str, str]  # by TOML name; a missing name has its default
    journal: Path
    user_observing: Observing = Observing(observe_me=True, observe_others=False)  # noqa: RUF009
    ai_observing: Observing = Observing(observe_me=False, observe_others=True)  # noqa: RUF009
    ai_is_observer: bool = False  # whether the agent reads and writes its own view of the user
    route: Route | None = None  # for Claude Code only
    why_host: str = ""
    warnings: tuple[str, ...] = ()  # a key that is not sent, a value that was passed over
    offline: bool = False  # the store is a throw-away copy of an export

    @property
    def server(self) -> str:
        """Fit to print and to record."""
        return public(self.settings.base_url or "") or self.settings.store or ""

    @property
    def place(self) -> Place:
        return Place(self.server, self.settings.workspace or "")


class Identity(NamedTuple):
    """Who talks to whom in one conversation, and in which session."""

    host: str
    conversation: str
    session: str
    user: str
    ai: str
    observer: str
    confined: bool = False  # a gateway's user, who may see nothing of anyone else's
    owner: bool = True  # the user is the one whose machine this is
    why: str = ""  # how the user peer was chosen

    @property
    def scope(self) -> Scope:
        return Scope(self.observer, self.user)
