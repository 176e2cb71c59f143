"""A MemoryProvider that passes Hermes's calls to honcho-inspector, which runs as a child process.

`honcho-inspector install hermes` copies this file. It runs on Hermes's Python, with the standard library only.
"""

from __future__ import annotations

import atexit
import hashlib
import itertools
import json
import logging
import os
import queue
import shutil
import subprocess
import sys
import threading
import time
import uuid
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from agent.memory_provider import MemoryProvider

Json = dict[str, Any]

INSTALLED = json.loads(Path(__file__).with_name("child.json").read_text(encoding="utf-8"))
START = 3  # seconds for the child to start
SLACK = 1  # on top of a wait that the child keeps itself
PREFETCH = 7.5  # Hermes throws away what takes 8 s
SAVE = 3
EXIT = 4
HUNG = 10  # a child that has been silent for so long after missing a deadline is replaced
STARTS, STARTS_WITHIN = 3, 10  # a child that keeps dying is left alone for a while
DOCTOR = "Run `honcho-inspector doctor`."

log = logging.getLogger(__name__)


class Call:
    """One request. A `durable` one is sent until a child answers it without an error."""

    _ids = itertools.count(1)

    def __init__(self, name: str, agent: Json, durable: bool, /, **arguments: Any) -> None:
        self.id, self.name, self.agent, self.arguments = next(self._ids), name, agent, arguments
        self.durable = durable
        self.sent = 0
        self.out = False  # the live child has it
        self.reply: Json = {}
        self.answered = threading.Event()

    def line(self) -> bytes:
        request = {"id": self.id, "call": self.name, "agent": self.agent, "again": self.sent > 1}
        return json.dumps({**request, "arguments": self.arguments}, default=str).encode() + b"\n"


class Child:
    """One serves all agents and profiles of this process."""

    def __init__(self) -> None:
        self.process: subprocess.Popen[Any] | None = None
        self._lines: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        self._calls: dict[int, Call] = {}
        self._lock = threading.RLock()
        self._starts: deque[float] = deque(maxlen=STARTS)
        self._silent_since: float | None = None
        self._starting = True
        self._stopped = False

    def send(self, call: Call | None = None) -> None:
        """Start the child if need be, and give it whatever it does not have yet. Never blocks."""
        with self._lock:
            if call:
                self._calls[call.id] = call
            trouble = "" if self.process else self._start()
            for each in [each for each in self._calls.values() if not each.out]:
                if trouble:
                    self._answer(each, {"error": f"honcho-inspector {trouble}. {DOCTOR}"})
                else:
                    each.out, each.sent = True, each.sent + 1
                    self._lines.put(each.line())

    def wait(self, call: Call, seconds: float, most: float = float("inf")) -> Json:
        began, seconds = time.monotonic(), max(seconds, 0)
        if not call.answered.wait(min(seconds, most)) and self._starting:
            call.answered.wait(min(START - seconds, most - seconds))
        with self._lock:
            if call.answered.is_set():
                return call.reply
            if not call.durable:
                self._calls.pop(call.id, None)
            self._silent_since = self._silent_since or began + seconds
            if self.process and time.monotonic() - self._silent_since > HUNG:
                self.process.kill()
        return {"error": f"honcho-inspector did not answer in time. {DOCTOR}"}

    def stop(self, seconds: float = EXIT) -> None:
        """With its stdin closed, the child sends what it can and ends."""
        with self._lock:
            if self._calls:
                self._starts.clear()
                self.send()
            self._stopped, process = True, self.process
            self._lines.put(b"")
        if process:
            with suppress(subprocess.TimeoutExpired):
                process.wait(seconds)

    def _start(self) -> str:
        """Returns what went wrong, if anything did."""
        if self._stopped or (len(self._starts) == STARTS and time.monotonic() - self._starts[0] < STARTS_WITHIN):
            return "keeps stopping"
        command = INSTALLED["command"]
        if not Path(command[0]).exists() and (moved := shutil.which("honcho-inspector")):
            command = [moved, "serve-hermes"]
        env = {name: value for name, value in os.environ.items() if not name.startswith("PYTHON")}
        pipes: Json = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        try:
            # In a session of its own, it does not get the Ctrl-C that interrupts a turn.
            self.process = subprocess.Popen(command, env=env, start_new_session=True, **pipes)
        except OSError as error:
            return f"can't be started ({error.strerror})"
        self._starts.append(time.monotonic())
        self._lines, self._silent_since, self._starting = queue.SimpleQueue(), None, True
        threading.Thread(target=self._write, args=(self.process.stdin, self._lines), daemon=True).start()
        threading.Thread(target=self._read, args=(self.process,), daemon=True).start()
        return ""

    @staticmethod
    def _write(pipe: Any, lines: queue.SimpleQueue[bytes]) -> None:
        with suppress(OSError), pipe:
            while line := lines.get():
                pipe.write(line)
                pipe.flush()

    def _read(self, process: Any) -> None:
        with process.stdout:
            for line in process.stdout:
                with suppress(ValueError, LookupError, TypeError), self._lock:  # anything else is not for us
                    reply = json.loads(line)
                    self._silent_since, self._starting = None, False
                    self._answer(self._calls[reply["id"]], reply)
        process.kill()
        process.wait()
        with self._lock:
            self.process = None
            self._lines.put(b"")
            for call in list(self._calls.values()):
                call.out = False
                if call.name == "tool":  # it has no key, so a second try could write twice
                    self._answer(call, {"error": "honcho-inspector stopped during this call. Check what it did."})
            if self._calls:
                self.send()

    def _answer(self, call: Call, reply: Json) -> None:
        call.reply, call.out = reply, False
        if not (call.durable and "error" in reply):
            del self._calls[call.id]
        call.answered.set()


CHILD = Child()
atexit.register(CHILD.stop)
_down: set[str] = set()  # the profiles whose user has been told that memory is gone
_last: dict[str, str] = {}  # by conversation: the end of the last text that a turn was told


def _hermes_has(name: str) -> Any:
    """A variable of the code that called the memory manager, or None. A provider is given no other way to it."""
    frame = sys._getframe(2).f_back
    return frame.f_locals.get(name) if frame and frame.f_globals.get("__name__", "").startswith("agent.") else None


def _bookmark(call: Call, reply: object) -> None:
    """Note where Hermes's history has a turn, for a later child. The text stays out: it is not redacted yet."""
    terms, key = INSTALLED["bookmarks"], call.arguments["key"]
    mark = {"key": key, "agent": call.agent, "at": time.time()}
    mark |= {"prompt": _fingerprint(call.arguments["prompt"]), "reply": _fingerprint(reply)}
    mark["variables"] = {name: _fingerprint(os.environ.get(name, "")) for name in terms["variables"]}
    draft = Path(call.agent["hermes_home"], terms["folder"], key)
    with suppress(OSError):  # on a full disk, the call is still kept for as long as Hermes runs
        draft.parent.mkdir(0o700, exist_ok=True)
        draft.write_text(json.dumps(mark, default=str))
        draft.replace(draft.with_suffix(".json"))


def _fingerprint(text: object) -> str:
    return hashlib.sha256(str(text).encode("utf-8", "replace")).hexdigest()


class Inspector(MemoryProvider):  # type: ignore[misc]
    name = "honcho-inspector"

    def __init__(self) -> None:
        self._agent: Json = {}
        self._start: Call | None = None
        self._waited = False
        self._terms: Json = {"tools": INSTALLED["tools"], "waits": INSTALLED["waits"]}
        self._terminal: Callable[[str], None] | None = None
        self._chat: Callable[[str], None] | None = None
        self._first = True
        self._compaction = ""  # "begun", then "told"

    def is_available(self) -> bool:
        return True

    def initialize(self, session_id: str, **given: Any) -> None:
        self._terminal, self._chat = given.get("warning_callback"), getattr(_hermes_has("agent"), "_emit_warning", None)
        names = "hermes_home agent_identity agent_context platform session_title gateway_session_key user_id"
        self._agent = {name: given.get(name) for name in [*names.split(), "user_id_alt"]} | {"cwd": str(Path.cwd())}
        self._begin(session_id)

    def get_tool_schemas(self) -> list[Json]:
        """Hermes fixes its routing before `initialize`, so until then all tools are listed."""
        CHILD.send()
        self._settle()
        return list(self._terms["tools"])

    def system_prompt_block(self) -> str:
        if self._compaction == "begun":
            self._compacted()
        return self._recall("opening")

    def on_turn_start(self, turn_number: int, message: str, **_: Any) -> None:
        self._compaction = ""  # one that was begun came to nothing
        # Hermes does not say when /retry or a gateway's /undo drops turns. They go from the end, so one look tells.
        history, last = _hermes_has("messages"), _last.get(self._agent["conversation"])
        if last and history is not None and not any(last in str(each.get("api_content")) for each in reversed(history)):
            self._forget("rewound")

    def prefetch(self, query: str, *, session_id: str = "") -> str:
        if text := self._recall("turn", prompt=query):
            _last[self._agent["conversation"]] = text[-200:]
        return text

    def sync_turn(
        self, user_content: str, assistant_content: str, *, session_id: str = "", messages: list[Json] | None = None
    ) -> None:
        agent = self._agent | {"conversation": session_id or self._agent["conversation"]}
        call = Call("save", agent, True, key=uuid.uuid4().hex, prompt=user_content, reply=assistant_content)
        replies = (each.get("content") for each in reversed(messages or []) if each.get("role") == "assistant")
        stored = next(replies, assistant_content)  # Hermes may add to a reply after it has stored it
        CHILD.send(call)
        if "error" in CHILD.wait(call, SAVE):
            _bookmark(call, stored)

    def handle_tool_call(self, tool_name: str, args: Json, **_: Any) -> str:
        reply = CHILD.wait(self._send("tool", False, name=tool_name, given=args), self._terms["waits"]["tool"])
        return json.dumps(reply.get("result") or {"error": reply["error"]}, ensure_ascii=False)

    def on_memory_write(self, action: str, target: str, content: str, metadata: Json | None = None) -> None:
        self._send("mirror", action=action, target=target, text=content, old=(metadata or {}).get("old_text", ""))

    def on_pre_compress(self, messages: list[Json]) -> str:
        self._compaction = "begun"
        return ""

    def on_session_switch(self, new_session_id: str, *, rewound: bool = False, reason: str = "", **_: Any) -> None:
        if reason == "compression" and self._compaction != "told":
            self._compacted()
        self._compaction, old = "", self._agent["conversation"]
        if rewound:
            self._forget("rewound")
        elif new_session_id != old:
            self._send("flush")
            goes_on = reason in ("branch", "compression")
            self._agent = self._agent | ({} if goes_on else {"session_title": None})
            self._begin(new_session_id, old if goes_on else None)
            if goes_on and old in _last:
                _last[new_session_id] = _last[old]

    def shutdown(self) -> None:
        if self._agent:
            CHILD.wait(self._send("flush"), SLACK)

    def _send(self, name: str, durable: bool = True, /, **arguments: Any) -> Call:
        call = Call(name, self._agent, durable, **arguments)
        CHILD.send(call)
        return call

    def _begin(self, conversation: str, parent: str | None = None) -> None:
        self._agent, self._first = self._agent | {"conversation": conversation}, True
        self._start, self._waited = self._send("start", parent=parent), False

    def _compacted(self) -> None:
        self._compaction = "told"
        self._forget("compacted")

    def _forget(self, how: str) -> None:
        _last.pop(self._agent["conversation"], None)
        self._send(how)

    def _warn(self, notice: str) -> None:
        (self._terminal or log.warning)(notice)
        if self._chat and not self._terminal:  # whoever is in a gateway's chat is shown no path or address
            self._chat(notice.partition(":")[0].rstrip(".") + ".")

    def _settle(self) -> None:
        """Learn from the child which tools the settings offer, and how long each call may take."""
        if self._start and not self._waited:
            self._waited = True
            CHILD.wait(self._start, START)
        if self._start:
            self._terms = self._start.reply.get("result", self._terms)

    def _recall(self, name: str, **arguments: str) -> str:
        call, began = self._send(name, False, **arguments), time.monotonic()
        self._settle()
        wait = self._terms["waits"]["first" if self._first or name == "opening" else "later"]
        self._first, spent = self._first and name == "opening", time.monotonic() - began
        reply = CHILD.wait(call, wait + SLACK - spent, PREFETCH - spent)
        home = str(self._agent["hermes_home"])
        if error := reply.get("error"):
            self._send("missed", of=call.id, reason=error, **arguments)
            if home not in _down:
                _down.add(home)
                self._warn(f"Memory is unavailable: {error}")
            return ""
        notice = reply["result"]["notice"] or ("Memory is available again." if home in _down else "")
        _down.discard(home)
        if notice:
            self._warn(notice)
        return str(reply["result"]["text"])


def register(ctx: Any) -> None:
    ctx.register_memory_provider(Inspector())
