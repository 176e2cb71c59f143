"""A failed request as an `InspectorError`: whether it may have had an effect, and what to do next."""

import json
import math
import re
from typing import Any

from inspector.errors import (
    Denied,
    InspectorError,
    Invalid,
    NotFound,
    RateLimited,
    TimedOut,
    Unanswered,
    Unavailable,
    Unsure,
)
from inspector.text import clamp, one_line, visible
lazy from inspector.backends.honcho.sdk import HonchoError, httpx

# Any web server answers 404. Only these are Honcho's word that a name is unknown.
_UNKNOWN_NAME = re.compile(r"(Workspace|Peer|Session|Document|Conclusion)\b.*not found", re.DOTALL)


def explain(error: HonchoError, server: str, key: str | None, timeout: float) -> InspectorError:
    if not error.status:
        return _no_reply(error.__cause__, server, timeout)
    detail = _detail(error.message)
    detail = visible(clamp(one_line(detail.replace(key, "[key]") if key else detail), 160)).rstrip(".")
    match status := error.status:
        case 401 | 403 if key:
            return Denied(f"{server} refused the API key ({status}). Check the key, and that it is for this workspace.")
        case 401 | 403:
            return Denied(f"{server} needs an API key ({status}). Set one with `honcho-inspector setup`.")
        case 404 if _UNKNOWN_NAME.match(detail):
            return NotFound(f"{server} says: {detail}. Check the name.")
        case 400 | 413 | 422:
            return Invalid(f"{server} refused the request ({status}): {detail}. Change the input and try again.")
        case 429:
            asked = getattr(error, "retry_after", None)
            wait = max(0, asked) if asked is not None and math.isfinite(asked) else 1
            return RateLimited(f"{server} is limiting requests (429). Try again in {math.ceil(wait)} s.", wait)
        case 408 | 409:
            return Unavailable(f"{server} was too busy for the request ({status}). Try again.")
        case 500 | 503:
            return Unsure(f"{server} failed ({status}). Try again, or look at the server's log.")
        case _ if status > 501:
            return Unanswered(f"The gateway to {server} got no answer ({status}). Check that Honcho is running.")
        case _ if status < 400:
            return Unavailable(f"{server} redirects elsewhere ({status}). Set the URL that it leads to, often https.")
    return Unavailable(f"{server} does not answer as Honcho 3 does ({status}). Check the URL, and leave out any /v3.")


def garbled(server: str) -> Unanswered:
    return Unanswered(f"{server} sent a reply that is not Honcho's. Check the URL, and any proxy or sign-in page.")


def hung_up(error: HonchoError) -> bool:
    """Whether the connection closed before any reply, as one that was kept open for too long does."""
    cause = error.__cause__
    return isinstance(cause, httpx.ReadError | httpx.WriteError) or "without sending a response" in str(cause)


def _no_reply(cause: BaseException | None, server: str, timeout: float) -> InspectorError:
    match cause:
        case httpx.ConnectError() if "CERTIFICATE_VERIFY_FAILED" in str(cause):
            return Unavailable(f"The certificate of {server} is not trusted. Name its authority in SSL_CERT_FILE.")
        case httpx.ConnectError() | httpx.ConnectTimeout() | httpx.PoolTimeout() | httpx.ProxyError():
            return Unavailable(f"Can't connect to {server}. Check the URL, and that Honcho is running.")
        case httpx.TimeoutException():
            return TimedOut(f"{server} did not answer within {timeout:g} s. Try again, or raise the timeout.")
        case httpx.InvalidURL() | httpx.UnsupportedProtocol():
            return Invalid(f"{server} is not a usable URL. Write it like http://localhost:8000.")
        case json.JSONDecodeError() | UnicodeDecodeError() | httpx.DecodingError():
            return garbled(server)
        case ValueError() | TypeError():
            return Invalid(f"The request to {server} holds a value that JSON can't carry. Check the metadata.")
    return Unanswered(f"The connection to {server} broke before its reply was complete. Try again.")


def _detail(detail: Any) -> str:
    """A schema error echoes the whole input, so only its field and its rule are kept."""
    match detail:
        case str():
            return detail
        case [{"loc": [*_, field], "msg": str(rule)}, *_]:
            return f"{field}: {rule}" if isinstance(field, str) else rule
    return "no reason given"
