"""Stored text, made fit to show, to compare, to count and to quote."""

import re
lazy import hashlib

_BIDI = [0x061C, 0x200E, 0x200F, 0x2028, 0x2029, *range(0x202A, 0x202F), *range(0x2066, 0x206A)]
_CONTROLS = "".join(map(chr, [*range(9), *range(11, 32), *range(0x7F, 0xA0), *_BIDI]))
_HIDDEN = re.compile(f"[{_CONTROLS}\ud800-\udfff]")
_UNSTORABLE = re.compile("[\0\ud800-\udfff]")
_TAG = re.compile(r"<(?=\s*/|[A-Za-z|!?]|\s*(?i:memory-context))")
WORD = re.compile(r"\w+")


def visible(text: str) -> str:
    """Spell out what would act on a terminal. Newlines and tabs stay."""
    return _HIDDEN.sub(lambda found: ascii(found[0])[1:-1], text)


def one_line(text: str) -> str:
    return " ".join(text.split())


def storable(text: str) -> str:
    """Replace what neither UTF-8 nor Postgres can hold."""
    return _UNSTORABLE.sub("\ufffd", text)


def inert(text: str) -> str:
    """One line that can open or close no tag of a prompt."""
    return _TAG.sub("‹", visible(one_line(text)))


def clamp(text: str, chars: int) -> str:
    """At most `chars` characters, cut at a word where there is one."""
    if len(text) <= chars:
        return text
    head = text[:chars]
    cut = head.rfind(" ")
    return head[: cut if cut > chars // 2 else chars - 1].rstrip() + "…" if chars else ""


def tokens(text: str) -> int:
    """An estimate: four ASCII characters a token, and one for every two or three bytes of any other character."""
    plain = len(text.encode("ascii", "ignore"))
    other = len(text) - plain
    other_bytes = len(text.encode("utf-8", "replace")) - plain
    return -(-plain // 4) + max(other, -(-other_bytes * 2 // 5))


def clamp_tokens(text: str, most: int) -> str:
    """At most `most` tokens, cut at a word where there is one."""
    short = clamp(text, 4 * most)
    while (estimate := tokens(short)) > most:
        short = clamp(text, min(len(short) - 1, len(short) * most // estimate))
    return short


def digest(text: str) -> str:
    """Equal for texts that differ only in letter case, spacing or a final full stop."""
    plain = one_line(text).casefold().rstrip(".。")
    return hashlib.blake2b(plain.encode("utf-8", "replace"), digest_size=12).hexdigest()


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
