"""The child process: JSON lines in, JSON lines out, for every agent of one Hermes process."""

import gc
import json
import os
import threading
import time
from collections import deque
from collections.abc import Callable, Hashable
from contextlib import suppress
from functools import partial
from itertools import chain
from pathlib import Path
from typing import BinaryIO, NoReturn

from inspector.config.settings import Request
from inspector.errors import InspectorError, Invalid
from inspector.hosts.hermes.agent import Agent
from inspector.hosts.hermes.bookmarks import Bookmarks
from inspector.hosts.parking import Parking
from inspector.model import Json
from inspector.provider.background import Background
from inspector.provider.courier import Courier
from inspector.service import Service
from inspector.text import one_line, visible

DRAIN = 3  # seconds from the end of stdin to our own
IDLE = 3600
MOST_AGENTS = 512
# One conversation's calls keep their order within each of these queues. Tools wait for nothing.
_QUEUES = {
    **dict.fromkeys(("start", "opening", "turn", "missed", "compacted", "rewound"), "recall"),
    **dict.fromkeys(("save", "flush"), "save"),
    "mirror": "mirror",
    "tool": None,
}


class Queues:
    """Work with the same key runs in order. A key has a thread only while it has work."""

    def __init__(self) -> None:
        self._waiting: dict[Hashable, deque[Callable[[], None]]] = {}
        self._lock = threading.Lock()
        self.background = Background()

    def run(self, key: Hashable, work: Callable[[], None]) -> None:
        with self._lock:
            if key not in self._waiting:
                self._waiting[key] = deque()
                self.background.run(lambda: self._empty(key))
            self._waiting[key].append(work)

    def _empty(self, key: Hashable) -> None:
        while True:
            with self._lock:
                if not self._waiting[key]:
                    del self._waiting[key]
                    return
                work = self._waiting[key].popleft()
            work()


class Server:
    """Each request describes its agent in full, so a new child carries on where a dead one stopped."""

    def __init__(self, replies: BinaryIO) -> None:
        self.agents: dict[str, tuple[Agent, float]] = {}  # with when each was last used, oldest first
        self._replies = replies
        self._saves, self._others = Queues(), Queues()
        self._courier: Courier | None = None
        self._lock, self._replying = threading.RLock(), threading.Lock()

    def take(self, line: bytes) -> None:
        with suppress(ValueError, LookupError, TypeError):  # such as half a line from a Hermes that was killed
            request = json.loads(line)
            name, about = _QUEUES[request["call"]], request["agent"]
            key = (name, about["hermes_home"], about["conversation"]) if name else request["id"]
            (self._saves if name == "save" else self._others).run(key, partial(self._answer, request))

    def close(self, seconds: float) -> None:
        deadline = time.monotonic() + seconds
        self._saves.background.wait(seconds / 2)
        with self._lock:
            agents = [agent for agent, _ in self.agents.values()]
        for agent in agents:
            agent.flush()
        if self._courier:
            self._courier.close(max(deadline - time.monotonic(), seconds / 3))
        self._others.background.wait(deadline - time.monotonic())

    def _answer(self, request: Json) -> None:
        reply: Json = {"id": request["id"]}
        try:
            reply["result"] = self._handle(request)
        except InspectorError as error:
            reply["error"] = visible(one_line(str(error)))
        except Exception as error:  # its text might hold a prompt or a key
            reply["error"] = f"honcho-inspector failed with {type(error).__name__}. Run `honcho-inspector doctor`."
        with self._replying, suppress(OSError):
            self._replies.write(json.dumps(reply).encode() + b"\n")
            self._replies.flush()

    def _handle(self, request: Json) -> Json | None:
        about, call, arguments = request["agent"], request["call"], request["arguments"]
        try:
            agent = self._agent(about, anew=call == "start")
        except Invalid:
            if call == "save":  # the plugin's bookmark is of no use to a Hermes that keeps no history
                _parking(about).put(about=about, **arguments)
            raise
        if call == "start":
            self._saves.run(about["hermes_home"], partial(self._catch_up, about))
        result = agent.handle(request)
        if call == "save":
            Bookmarks(Path(about["hermes_home"])).remove(arguments["key"])
            if request["again"]:
                _parking(about).remove(arguments["key"])
        return result

    def _catch_up(self, starting: Json) -> None:
        """Save the turns that this profile could not save before."""
        bookmarks = Bookmarks(Path(starting["hermes_home"]))
        with suppress(Exception):  # they stay for the next start
            for about, said in chain(_parking(starting).waiting(), bookmarks.waiting(os.environ)):
                self._handle({"agent": about, "call": "save", "arguments": said, "again": True})

    def _agent(self, about: Json, anew: bool) -> Agent:
        """An agent's state is in the journal, so one that was dropped here is just made again."""
        key = json.dumps(about, sort_keys=True)
        known = None if anew else self.agents.get(key)
        agent = known[0] if known else Agent(about, self._carrier)
        with self._lock:
            if (last := self.agents.pop(key, None)) and not anew:
                agent = last[0]  # another queue may have made one meanwhile
            now = time.monotonic()
            for other, (idle, used) in list(self.agents.items()):
                if len(self.agents) < MOST_AGENTS and now - used < IDLE:
                    break
                del self.agents[other]
                self._saves.run(other, idle.flush)
            self.agents[key] = agent, now
        return agent

    def _carrier(self, service: Service) -> Courier:
        """All profiles share one journal, and so one courier."""
        with self._lock:
            self._courier = self._courier or Courier(service).start()
            return self._courier


def _parking(about: Json) -> Parking:
    home = about["hermes_home"]
    return Parking(Request(host="hermes", hermes_home=Path(home), cwd=Path(about["cwd"])), home)


def serve() -> NoReturn:
    # The pipes move out of reach of stray prints and of any program that we start.
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    replies.write(b"\n")  # ends whatever was printed before
    gc.freeze()
    gc.set_threshold(100_000)  # the SDK is still to be imported, while the first turn waits
    gc.enable()
    server = Server(replies)
    for line in requests:
        server.take(line)
    server.close(DRAIN)
    os._exit(0)  # a hung request must not keep us
