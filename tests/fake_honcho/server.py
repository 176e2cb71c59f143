"""The HTTP side, and the controls that tests use."""

import copy
import json
import re
import socket
import threading
from contextlib import suppress
from dataclasses import dataclass
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from socketserver import TCPServer
from urllib.parse import parse_qsl

from .checks import ApiError, timestamp
from .routes import dispatch
from .state import State
from .text import count_tokens

HTML_PAGE = b"<!doctype html><html><body><h1>Sign in to continue</h1></body></html>"


@dataclass
class Request:
    method: str
    path: str
    query: dict  # name -> text
    body: object  # parsed JSON, or None
    headers: Message  # names ignore case


@dataclass
class Fault:
    path_regex: str
    status: int | str | None = 503
    method: str | None = None
    times: int | None = None
    skip: int = 0
    after_write: bool = False
    delay: float = 0
    headers: dict | None = None
    body: object = None

    def strikes(self, request):
        if self.times == 0 or self.method not in {None, request.method} or not re.search(self.path_regex, request.path):
            return False
        if self.skip:
            self.skip -= 1
            return False
        if self.times:
            self.times -= 1
        return True


class FakeHoncho:
    """A loopback Honcho server: `with FakeHoncho() as server: Honcho(base_url=server.url)`."""

    def __init__(self):
        self.requests = []
        self.keys = {}  # key -> its workspace, or None for an admin key; empty turns auth off
        self.answer = "A fixed answer."  # text, None, or a function of the request body
        self.queue = {"pending": 0, "in_progress": 0, "completed": 0}
        self.reject_filters = set()  # filter keys that search refuses, as another server version might
        self._state = State()
        self._lock = threading.RLock()
        self._faults = []
        self._released = threading.Event()
        self._listener = None
        self._port = 0

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()

    @property
    def url(self):
        return f"http://127.0.0.1:{self._port}"

    def start(self):
        """Listen; after `stop`, on the same port and with the same data."""
        if not self._listener:
            self._listener = Listener(self, self._port)
            self._port = self._listener.server_address[1]

    def stop(self):
        """Refuse new connections and drop the open ones."""
        if self._listener:
            self._listener.stop()
            self._listener = None
            self._release()

    def fail(
        self,
        path_regex,
        status=503,
        method=None,
        times=None,
        skip=0,
        after_write=False,
        delay=0,
        headers=None,
        body=None,
    ):
        """Spoil requests whose path contains a match: `times` of them (None: all), after letting `skip` through.

        `status` is an HTTP status, None (only wait `delay` seconds), "drop" (close with no reply), "html" (a web
        page with status 200) or "half" (half a body). With `after_write` the request takes effect first.
        `body` is bytes, text or something to send as JSON.
        """
        with self._lock:
            method = method and method.upper()
            self._faults.append(Fault(path_regex, status, method, times, skip, after_write, delay, headers, body))

    def heal(self):
        """Remove all faults and cut short the delays under way."""
        with self._lock:
            self._faults.clear()
            self._release()

    def _release(self):
        with self._lock:
            self._released.set()
            self._released = threading.Event()

    def set_summary(self, workspace, session, text):
        """Give a session a short summary that covers its messages so far."""
        with self._lock:
            found = self._state.ensure_session(workspace, session)
            messages = self._state.peek(workspace).messages_in(session)
            found.summary = {
                "content": text,
                "message_id": messages[-1]["id"] if messages else "",
                "summary_type": "honcho_chat_summary_short",
                "created_at": self._state.now().isoformat(),
                "token_count": count_tokens(text),
            }

    def seed_conclusions(self, workspace, rows):
        """Store conclusions unchecked, creating what they name, and return their ids.

        A row without `created_at` is newer than the one before it; give rows the same value to make a tie.
        """
        with self._lock:
            state, stored = self._state, []
            for row in rows:
                state.ensure_peer(workspace, row["observer"])
                state.ensure_peer(workspace, row["observed"])
                if session := row.get("session"):
                    state.ensure_session(workspace, session)
                when, level = timestamp(row.get("created_at") or state.now()), row.get("level") or "explicit"
                fields = row["observer"], row["observed"], row["content"]
                stored.append(state.new_conclusion(*fields, session=session, when=when, level=level))
            state.ensure_workspace(workspace).conclusions.add(stored)
            return [row["id"] for row in stored]

    def snapshot(self):
        """A copy of everything stored, to compare with a later one."""
        with self._lock:
            return copy.deepcopy({name: space.contents() for name, space in self._state.workspaces.items()})

    def messages(self, workspace):
        """Every message in the order added, as the API shows it plus its `configuration`."""
        with self._lock:
            return json.loads(encode(self._state.peek(workspace).messages))

    def receive(self, request):
        """Record a request. Returns its fault, if any, and the event that ends a delay."""
        with self._lock:
            self.requests.append(request)
            return next((fault for fault in self._faults if fault.strikes(request)), None), self._released

    def perform(self, request):
        with self._lock:
            try:
                status, body = dispatch(self, self._state, request)
            except ApiError as error:
                status, body = error.status, {"detail": error.detail}
            if not callable(body):
                return status, b"" if status == 204 else encode(body)
        return status, encode(body())


def encode(body):
    return json.dumps(body, default=lambda moment: moment.isoformat().replace("+00:00", "Z")).encode()


class Listener(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self, fake, port):
        super().__init__(("127.0.0.1", port), Handler)
        self.fake = fake
        self.stopped = False
        self._connections = set()
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def server_bind(self):
        # HTTPServer's own version looks up the host name, which can take seconds.
        TCPServer.server_bind(self)

    def process_request(self, request, client_address):
        self._connections.add(request)
        super().process_request(request, client_address)

    def shutdown_request(self, request):
        self._connections.discard(request)
        super().shutdown_request(request)

    def stop(self):
        self.stopped = True
        self.shutdown()
        self.server_close()
        for connection in self._connections.copy():
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def handle(self):
        with suppress(ConnectionError):  # clients time out and hang up on purpose
            super().handle()

    def serve(self):
        length = int(self.headers.get("Content-Length", 0))
        raw = self.rfile.read(length)
        if len(raw) < length:
            raise ConnectionAbortedError
        path, _, query = self.path.partition("?")
        request = Request(self.command, path, dict(parse_qsl(query)), json.loads(raw) if raw else None, self.headers)
        fault, released = self.server.fake.receive(request)
        if fault:
            self.misbehave(request, fault, released)
        else:
            self.reply(*self.server.fake.perform(request))

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = serve

    def misbehave(self, request, fault, released):
        done = self.server.fake.perform(request) if fault.after_write else None
        released.wait(fault.delay)
        if self.server.stopped or fault.status == "drop":
            self.close_connection = True
        elif fault.status is None:
            self.reply(*(done or self.server.fake.perform(request)), fault.headers)
        elif fault.status == "html":
            self.reply(200, fault_body(fault, HTML_PAGE), {"Content-Type": "text/html"} | (fault.headers or {}))
        elif fault.status == "half":
            body = fault_body(fault, (done and done[1]) or encode({"items": [], "total": 0}))
            self.reply(200, body[: len(body) // 2], {"Content-Length": len(body)} | (fault.headers or {}))
            self.close_connection = True
        else:
            self.reply(fault.status, fault_body(fault, encode({"detail": "Injected failure"})), fault.headers)

    def reply(self, status, body, headers=None):
        self.send_response(status)
        given = {name.title(): value for name, value in (headers or {}).items()}
        for name, value in ({"Content-Type": "application/json", "Content-Length": len(body)} | given).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)


def fault_body(fault, default):
    match fault.body:
        case None:
            return default
        case bytes():
            return fault.body
        case str():
            return fault.body.encode()
    return encode(fault.body)
