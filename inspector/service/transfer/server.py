"""What a server asks of a long transfer: records that it will take, and patience."""

import time
from collections.abc import Callable

from inspector.errors import RateLimited
from inspector.model import Conclusion, Json, Message
from inspector.service.transfer.records import Record

MAX_TOKENS = 8192
METADATA_KEYS, METADATA_DEPTH = 100, 5
TRIES, LONGEST_WAIT = 20, 60


def patiently[**P, R](work: Callable[P, R]) -> Callable[P, R]:
    """`work`, waiting out rate limits. A request that was limited had no effect."""

    def patient(*args: P.args, **kwargs: P.kwargs) -> R:
        for _ in range(TRIES):
            try:
                return work(*args, **kwargs)
            except RateLimited as limited:
                if limited.retry_after > LONGEST_WAIT:
                    raise
                time.sleep(limited.retry_after)
        return work(*args, **kwargs)

    return patient


def refusal(record: Record) -> str:
    """Why Honcho would refuse a record that the local store takes, if it would."""
    if isinstance(record, Message | Conclusion) and "<|endoftext|>" in record.content:
        return "Honcho refuses text that holds <|endoftext|>. Change it."
    # Only the server can count tokens, but each word is at least one.
    if isinstance(record, Conclusion) and len(record.content.split()) > MAX_TOKENS:
        return f"Honcho refuses a conclusion of over {MAX_TOKENS:,} tokens. Shorten it."
    metadata = getattr(record, "metadata", None)
    if metadata and (len(metadata) > METADATA_KEYS or _depth(metadata) > METADATA_DEPTH):
        return f"Honcho refuses metadata of over {METADATA_KEYS} keys or {METADATA_DEPTH} levels. Simplify it."
    return ""


def _depth(metadata: Json) -> int:
    return 1 + max((_depth(value) for value in metadata.values() if isinstance(value, dict)), default=0)
