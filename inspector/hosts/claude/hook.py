"""One hook event, turned into calls of the provider. All of it runs in the detached worker."""

import os
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from hashlib import blake2b
from itertools import islice
from pathlib import Path

from inspector.config import paths
from inspector.config.git import repository
from inspector.config.settings import Request, public
from inspector.errors import InspectorError, Invalid
from inspector.hosts.claude import records as topics
from inspector.hosts.claude.chat import Chat, join_chat
from inspector.hosts.claude.detach import Reply, let_go
from inspector.hosts.claude.event import Event, read_event
from inspector.hosts.claude.records import Records
from inspector.hosts.parking import Parking
from inspector.model import Json, Turn
from inspector.redact import redact
from inspector.text import clamp, one_line, visible
lazy from inspector.diagnose.stock.claude_lines import entry
lazy from inspector.hosts.claude import work
lazy from inspector.provider.capture import Capture
lazy from inspector.provider.conversation import Conversation
lazy from inspector.provider.courier import Courier

RETRY = 2  # seconds: an upload that is due later than this is left to a later hook
REMINDER = (
    "This folder shares the workspace {} with others. Run `honcho-inspector route` with --isolate,"
    " --to WORKSPACE --tree or --keep-pooled, or ask Claude to keep it pooled (keep_pooled)."
)
_TELLING = ("SessionStart", "UserPromptSubmit")


def message(*notices: str) -> Json:
    """What the user is shown, and the model is not."""
    lines = [f"{paths.APP}: {visible(clamp(one_line(notice), 1000))}" for notice in notices if notice]
    return {"systemMessage": "\n".join(lines[:8])} if lines else {}


def run(request: Request, host_process: int, reply: Reply) -> None:
    try:
        event = read_event()
        let_go(0)
        name = event["hook_event_name"]
        # A subagent's prompts and replies are not the user's conversation, but its work is the agent's.
        if name in _HANDLERS and event["session_id"] and (not event["agent_id"] or name == "PostToolUse"):
            Hook(request, event, host_process, reply).handle()
    except Exception as error:
        reply.send(message(_words(error)))
    reply.send({})


class Hook:
    def __init__(self, request: Request, event: Event, host_process: int, reply: Reply) -> None:
        self._event, self._reply = event, reply
        self._name, self._id = event["hook_event_name"], event["session_id"]
        project, cwd = request.env.get("CLAUDE_PROJECT_DIR"), event["cwd"]
        # By any later event, and by /clear, the agent may have changed directory.
        launched = self._name == "SessionStart" and event["source"] not in ("clear", "compact")
        self._request = replace(request, cwd=request.cwd / ((cwd or project if launched else project or cwd) or ""))
        self._window = topics.window(request.env.get("CLAUDE_PID") or host_process, request.cwd / (project or cwd))
        self._records = Records(request)
        self._parent = ""
        self._known = False

    def handle(self) -> None:
        if self._name in ("PreCompact", "SessionEnd"):  # the host shows nothing of theirs, and may be closing
            self._reply.send({})
        try:
            if self._name == "SessionStart":
                self._take_over()
            if not self._chat.config.settings.enabled:
                return
            self._save_parked()
            _HANDLERS[self._name](self)
        except Exception as error:
            kept = isinstance(error, Invalid) and self._park()
            self._report(f"Memory is off, and this chat is not being saved{' yet' if kept else ''}: {_words(error)}")
        else:
            self._finish()

    @cached_property
    def _chat(self) -> Chat:
        return join_chat(self._request, self._records, self._id, self._parent)

    @cached_property
    def _conversation(self) -> Conversation:
        settings = self._chat.config.settings
        wait = max(settings.recall_wait, settings.first_turn_base_wait) + settings.first_turn_dialectic_wait
        self._reply.allow(wait)
        return Conversation(self._chat.service, self._chat.identity)

    @cached_property
    def _courier(self) -> Courier:
        return Courier(self._chat.service)

    @cached_property
    def _capture(self) -> Capture:
        return Capture(self._chat.service, self._chat.identity, self._courier, gather=0)

    @cached_property
    def _said(self) -> Json:
        """The prompt or the reply, with its key. A prompt has several replies if another hook makes the agent go on."""
        event, prompting = self._event, self._name == "UserPromptSubmit"
        turn = (
            event["prompt_id"] or (not prompting and self._records.get(topics.PROMPT, self._id)) or os.urandom(16).hex()
        )
        if prompting:
            self._records.swap(topics.PROMPT, self._id, turn)
            return {"key": _key(turn, event["prompt"]), "prompt": event["prompt"], "reply": ""}
        return {
            "key": _key(turn, event["last_assistant_message"]),
            "prompt": "",
            "reply": event["last_assistant_message"],
        }

    @cached_property
    def _parking(self) -> Parking:
        """Only the same flags in the same directory are sure to mean the same memory."""
        request = self._request
        flags = request.store, public(request.url or ""), request.workspace, request.config
        return Parking(request, " ".join(map(str, (request.cwd, *flags))))

    def session_start(self) -> None:
        source, config, conversation = self._event["source"], self._chat.config, self._conversation
        notices = list[str]()
        if source == "compact":
            conversation.compacted()
        else:
            notices += config.warnings
            if config.route and config.route.kind == "uncovered" and not config.request.workspace:
                notices.append(REMINDER.format(config.place.workspace))
        conversation.start(self._parent or None)
        # The host replays what a resumed or forked chat was told.
        self._tell(None if self._known and source in ("resume", "fork") else conversation.opening(), *notices)
        self._records.tidy(self._id)
        if config.settings.save_git_events:
            self._note_commit()

    def prompt(self) -> None:
        self._capture.exchange(**self._said)
        self._tell(self._conversation.turn(self._event["prompt"]))

    def stop(self) -> None:
        self._capture.exchange(**self._said)

    def tool_used(self) -> None:
        if note := work.tool_note(self._chat.service, self._event):
            self._capture.note(self._event["tool_use_id"] or os.urandom(16).hex(), note.text, note.kind)

    def hand_over(self) -> None:
        self._capture.flush()

    def _park(self) -> bool:
        if self._name in ("UserPromptSubmit", "Stop"):
            return self._parking.put(about={"chat": self._id}, **self._said)
        return self._parking.safe()

    def _save_parked(self) -> None:
        for about, said in self._parking.waiting():
            chat = join_chat(self._request, self._records, about["chat"])
            if Capture(chat.service, chat.identity, self._courier, gather=0).exchange(**said):
                self._parking.remove(said["key"])

    def _take_over(self) -> None:
        """This is now the chat that its Claude Code shows, which the MCP server has no other way to learn."""
        source = self._event["source"]
        before = self._records.get(topics.CURRENT, self._window)
        if source == "fork":
            self._parent = self._forked_from() or (before["chat"] if before else "")
        self._known = any(self._records.get(topics.ROUTE, chat) for chat in (self._id, self._parent) if chat)
        if source != "compact":
            self._records.swap(topics.CURRENT, self._window, {"chat": self._id, "source": source})

    def _forked_from(self) -> str:
        with suppress(OSError), Path(self._event["transcript_path"]).open("rb") as transcript:
            chats = (found.conversation for found in map(entry, islice(transcript, 50)) if found)
            return next((chat for chat in chats if chat and chat != self._id), "")
        return ""

    def _note_commit(self) -> None:
        repo = repository(self._chat.config.request.cwd)
        if repo and (commit := work.last_commit(repo.root)):
            now = self._chat.service.redacted(f"{repo.branch} at {commit}")
            if self._records.swap(topics.COMMIT, ascii(repo.root), _key(now)) not in (None, _key(now)):
                text = clamp(f"[git] The repository is now on {now}", work.NOTE_CHARS)
                self._capture.note(_key(now), text, "git")

    def _tell(self, turn: Turn | None, *notices: str) -> None:
        chat, records = self._chat, self._records
        news = [turn.notice if turn else "", *notices]
        if records.swap(topics.TROUBLE, self._id, None):
            news.insert(0, "Memory is on again.")
        elsewhere = list(chat.named) if chat.named != chat.config.place else None
        if records.swap(topics.MOVED, self._id, elsewhere) != elsewhere and elsewhere:
            place, named = chat.config.place, chat.named
            news.append(
                f"This chat keeps the workspace {place.workspace} on {place.server}."
                f" A new chat here gets {named.workspace} on {named.server}."
            )
        # Without its records every hook would find the same news, so after the first time there is none.
        failure = records.failure or self._conversation.trouble
        told = records.mark_broken(bool(failure))
        if failure and told and self._name != "SessionStart":
            news = []
        elif failure and failure not in "".join(news):
            news.append(f"Memory can't keep its records: {failure}")
        elif told and not failure:
            news.append("Memory keeps its records again.")
        answer = message(*news)
        if turn and turn.injected:
            answer["hookSpecificOutput"] = {"hookEventName": self._name, "additionalContext": turn.injected}
        if not self._reply.send(answer) and turn and turn.injected:
            self._conversation.undelivered(turn, "the hook was cancelled or took too long")

    def _report(self, trouble: str) -> None:
        """Once, unless the journal can't remember that the user was told."""
        if self._name in _TELLING or self._name == "Stop":
            told = self._records.swap(topics.TROUBLE, self._id, trouble) == trouble
            self._reply.send({} if told else message(trouble))

    def _finish(self) -> None:
        """What was begun goes on for as long as a request may take, but not through an outage."""
        self._reply.send({})
        timeout = self._chat.config.settings.timeout
        began = time.monotonic()
        self._courier.close(timeout + RETRY, patience=RETRY)
        if self._name in _TELLING:
            self._conversation.wait(began + 2 * timeout - time.monotonic())


_HANDLERS: dict[str, Callable[[Hook], None]] = {
    "SessionStart": Hook.session_start,
    "UserPromptSubmit": Hook.prompt,
    "Stop": Hook.stop,
    "PostToolUse": Hook.tool_used,
    "PreCompact": Hook.hand_over,
    "SessionEnd": Hook.hand_over,
}
EVENTS = tuple(_HANDLERS)


def _key(*parts: str) -> str:
    return blake2b(ascii(parts).encode(), digest_size=16).hexdigest()


def _words(error: Exception) -> str:
    return redact(str(error) if isinstance(error, InspectorError) else f"{error!r}. Run `honcho-inspector doctor`.")
