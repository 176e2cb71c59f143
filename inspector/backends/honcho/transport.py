"""Requests to one server. Nothing that may have had an effect is sent twice."""

import re
import threading
import time
import weakref
from collections.abc import Callable, Iterable, Iterator
from typing import Any
lazy import ssl
lazy from concurrent.futures import ThreadPoolExecutor

from inspector.backends.honcho.failures import explain, garbled, hung_up
from inspector.errors import Invalid, RateLimited
from inspector.model import Json
from inspector.text import storable
lazy from inspector.backends.honcho.sdk import HonchoError, HonchoHTTPClient, httpx

THREADS = 8
_KEPT_CLIENTS = 16
_WAITS = 2  # for a Retry-After of at most a quarter of the timeout
_PATIENT_WAITS, _PATIENT_SECONDS = 20, 60
_LOOPBACK = re.compile(r"(.+\.)?localhost\.?|127(\.\d+){3}|0\.0\.0\.0|::1?")

_clients: dict[tuple[str, str | None], HonchoHTTPClient] = {}
_connecting = threading.Lock()
_last_reply = threading.local()


class Transport:
    def __init__(self, url: str, key: str | None, timeout: float) -> None:
        self.server = re.sub(r"(^|(?<=//))[^/]*@|[?#].*", "", url).rstrip("/")
        self._url, self._key, self._timeout = url, key, timeout
        self._answered = False
        self._paused_until = 0.0

    def request[T](
        self,
        method: str,
        path: str,
        parse: Callable[[Any], T],
        body: Json | None = None,
        query: Json | None = None,
        *,
        harmless: bool = False,
        patient: bool = False,
    ) -> T:
        """A `harmless` request may be sent again. `patient` ones wait out a rate limit together."""
        client = self._client()
        waits, longest = (_PATIENT_WAITS, _PATIENT_SECONDS) if patient else (_WAITS, self._timeout / 4)
        may_be_stale = harmless and self._answered
        while True:
            while patient and (pause := self._paused_until - time.monotonic()) > 0:
                time.sleep(pause)
            try:
                reply = client.request(method, path, body=_clean(body), query=_clean(query), timeout=self._timeout)
                break
            except HonchoError as error:
                if may_be_stale and hung_up(error):
                    may_be_stale = False
                    continue
                failure = explain(error, self.server, self._key, self._timeout)
            if not (isinstance(failure, RateLimited) and waits and failure.retry_after <= longest):
                raise failure
            waits -= 1
            self._paused_until = max(self._paused_until, time.monotonic() + failure.retry_after)
            time.sleep(failure.retry_after)
        self._answered = True
        try:
            return parse(reply)
        except LookupError, TypeError, ValueError, AttributeError:
            raise garbled(self.server) from None

    def _client(self) -> HonchoHTTPClient:
        with _connecting:
            if (self._url, self._key) not in _clients:
                _clients[self._url, self._key] = self._connect()
                if len(_clients) > _KEPT_CLIENTS:
                    del _clients[next(iter(_clients))]
            return _clients[self._url, self._key]

    def _connect(self) -> HonchoHTTPClient:
        if self._key and not re.fullmatch("[!-~]+", self._key):
            raise Invalid(f"The API key for {self.server} holds a space or an unusual character. Copy it again.")
        try:
            url = httpx.URL(self._url)
            http = httpx.Client(
                # Loading the certificate authorities takes longer than a request, and plain HTTP needs none.
                verify=httpx.create_ssl_context() if url.scheme == "https" else ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT),
                trust_env=not _LOOPBACK.fullmatch(url.host),
                follow_redirects=False,
                limits=httpx.Limits(max_connections=None, max_keepalive_connections=256, keepalive_expiry=60),
                event_hooks={"response": [lambda reply: setattr(_last_reply, "status", reply.status_code)]},
            )
        except httpx.InvalidURL, ValueError, OSError, ImportError:
            raise Invalid(f"Can't use {self.server}. Check the URL, any proxy variable and SSL_CERT_FILE.") from None
        client = HonchoHTTPClient(base_url=self._url, api_key=self._key, max_retries=0, http_client=http)
        weakref.finalize(client, http.close).atexit = False  # only once no request is using it
        return client


def just_created() -> bool:
    """Whether this thread's last request made something new. The SDK passes on no status."""
    return bool(_last_reply.status == 201)


def side_by_side[T, R](work: Callable[[T], R], items: Iterable[T], *, finish: bool = False) -> Iterator[R]:
    """In order, working only a little ahead of the caller. With `finish`, nothing is still running after a failure."""
    items = list(items)
    if len(items) < 2:
        yield from map(work, items)
        return
    pool = ThreadPoolExecutor(THREADS)
    try:
        yield from pool.map(work, items, buffersize=2 * THREADS)
    finally:
        pool.shutdown(wait=finish, cancel_futures=True)


def _clean(value: Any) -> Any:
    match value:
        case str():
            return storable(value)
        case list() | tuple():
            return [_clean(item) for item in value]
        case dict():
            return {_clean(key): _clean(item) for key, item in value.items()}
    return value
