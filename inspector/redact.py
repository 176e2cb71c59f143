"""Secrets in text, found by their shape or by what stands before them.

Every pattern starts at a fixed word and repeats only possessively or within a bound, so time is linear.
A pattern is compiled and run only for a text that holds one of its cue words.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from typing import NamedTuple

MARK = "[redacted]"


class Secret(NamedTuple):
    kind: str
    start: int
    end: int


class _Rule(NamedTuple):
    """The secret is the pattern's last matched group. `is_secret` can still turn a match down."""

    kind: str
    cues: tuple[str, ...]
    pattern: str
    is_secret: Callable[[re.Match[str], str], bool] = lambda found, value: True


_QUOTED = r"""(?:\\"([^"\\\n]{1,4096}+)\\"|"((?:[^"\\\n]|\\.){1,4096}+)"|'([^'\n]{1,4096}+)')"""
_ARGUMENT = rf"""(?:{_QUOTED}|([^\s"'`]++))"""
_PASSWORD = r"pass(?:word|wd|phrase|code)"
_NAME = (
    rf"(?:{_PASSWORD}|(?<=[_.-])(?:pass|pwd)|secret|token|credentials?"
    r"|(?:api|access|secret|private|signing|encryption|master|license|account|auth)[_-]?key|(?-i:_KEY)|key_base)"
)
_NAME_CUES = ("pass", "pwd", "secret", "token", "key", "credential")
_STAND_IN = re.compile(
    r"\$\{?[A-Za-z_]\w*\}?$|\$[({]|\{\{|\{\w*\}$|<.*>$|%\w+%$|[*x.•…]+$|(?i:true|false|null|none|nil|undefined)$"
)
_CODE = re.compile(r"[A-Za-z_][\w.]*[(\[]|[a-z_]+(?:\.[a-z_]+)+$|[=>:{(\[|]|~?/[\w.-]+/|https?://")
_WORDS = re.compile(r"[^\W\d_]+(?:['’/-][^\W\d_]+)*")


def _odd(value: str) -> bool:
    """Unlike a word of a sentence."""
    return len(value) >= 4 and (not _WORDS.fullmatch(value) or not (value[1:].islower() or value.isupper()))


def _quoted(found: re.Match[str]) -> bool:
    return found.lastindex != found.re.groups


def _assigned(found: re.Match[str], value: str) -> bool:
    """`NAME=x` and `name: "x"` assign. `name: x` may be a sentence, and `name = x` may be code."""
    name, sign = found["name"], found["sign"]
    if name.lower() == "token" and value.isdigit() and len(value) < 6:  # a count
        return False
    if _quoted(found):
        return True
    if _CODE.match(value) or value.lower().endswith(name.lower()):
        return name.isupper() and sign == "="
    if sign == "=" or _odd(value):
        return True
    ends_line = found.string[found.end() : found.end() + 1] in {"", "\n", "\r"}
    return ends_line and name.lower().startswith("pass") and value.lower() not in {"str", "string", *_STATES}


_STATES = frozenset(
    "required optional wrong incorrect invalid correct right weak strong secure insecure safe long short simple easy"
    " hard empty blank secret private unknown different same old new gone lost forgotten hidden known stolen broken"
    " reset set missing expiring working fine good bad ok okay important mandatory necessary here there what it that"
    " this too case-sensitive auto-generated random unique complex valid confidential written".split()
)


def _told(found: re.Match[str], value: str) -> bool:
    """After "password is": an odd word, or a plain one that ends the sentence and describes nothing."""
    if _quoted(found):
        return True
    if _CODE.match(value) or re.match(r"\d{1,2}\+?(?:-\w+)?$|1Password|LastPass|KeePass", value):
        return False
    last = re.match(r"[.!]?(?:$|[\r\n])|[.!] ", found.string[found.end() : found.end() + 2])
    plain = value.lower() in _STATES or value.endswith(("ed", "ble", "ly")) or not value.isascii()
    return _odd(value) or bool(last and len(value) >= 4 and not plain and found["name"].lower().startswith("pass"))


def _has_digit(found: re.Match[str], value: str) -> bool:
    return any(map(str.isdigit, value)) or sum(map(str.isupper, value)) > 3


_KEYS = {
    "sk-": r"sk-[\w-]{16,}+",
    "hch-": r"hch-[\w-]{12,}+",
    "k_live_": r"[sr]k_live_\w{10,}+",
    "k_test_": r"[sr]k_test_\w{10,}+",
    "whsec_": r"whsec_\w{16,}+",
    **{f"gh{kind}_": rf"gh{kind}_\w{{20,}}+" for kind in "pousr"},
    "github_pat_": r"github_pat_\w{20,}+",
    "glpat-": r"glpat-[\w-]{16,}+",
    "xox": r"xox[a-z]-[\w-]{10,}+",
    "xapp-": r"xapp-\d-[\w-]{10,}+",
    "akia": r"AKIA[A-Z0-9]{16}\b",
    "asia": r"ASIA[A-Z0-9]{16}\b",
    "aiza": r"AIza[\w-]{30,}+",
    "ya29.": r"ya29\.[\w-]{20,}+",
    "gocspx-": r"GOCSPX-[\w-]{20,}+",
    "pypi-": r"pypi-AgE[\w-]{20,}+",
    "sg.": r"SG\.[\w-]{16,}+\.[\w-]{16,}+",
    "tskey-": r"tskey-[\w-]{20,}+",
    "age-secret-key-": r"AGE-SECRET-KEY-\w{20,}+",
    ":aa": r"(?:bot)?\d{8,10}:AA[\w-]{30,}+",
    **{cue: cue + r"[A-Za-z0-9]{30,}+" for cue in ("hf_", "npm_", "gsk_", "xai-", "pplx-", "dop_v1_", "shpat_")},
}
_RULES = (
    *[_Rule("API key", (cue,), rf"(?a)(?<![\w-])({shape})", _has_digit) for cue, shape in _KEYS.items()],
    _Rule("JWT", ("eyj",), r"(?a)(?<![\w-])(eyJ[\w-]{8,}+\.[\w-]{8,}+\.[\w-]*+)"),
    _Rule(
        "private key",
        ("private key",),
        # A block that was cut off ends with its last line of base64.
        r"(-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY[A-Z ]{0,6}-----"
        r"(?:(?:[^-]|-(?!----))*+-----END [A-Z0-9 ]{1,50}-----|(?:(?:\s|\\[rn])*+[A-Za-z0-9+/=]{16,}+)*+))",
    ),
    _Rule("URL credentials", ("://",), r"""://[^\s/:"']*+:([^\s/"']{1,512})@[\w\[]"""),
    _Rule("URL credentials", ("://",), r"://([A-Za-z0-9_-]{24,}+)@", _has_digit),
    _Rule("webhook", ("hooks",), r"(?:hooks\.slack\.com/services|discord\.com/api/webhooks)/([\w/-]{20,}+)"),
    _Rule(
        "authorization header",
        ("authorization",),
        r"""(?i)authorization\\?["']?[ \t]*+[:=][ \t]*+\\?["']?(?P<scheme>(?:bearer|basic|token|bot|apikey) ++)?+"""
        r"([\w.~+/=:-]++)",
        lambda found, value: bool(found["scheme"]) or (len(value) >= 12 and _odd(value)),
    ),
    _Rule("authorization header", ("bearer ",), r"(?ai)\bbearer ++([\w.~+/=-]{16,}+)", _has_digit),
    _Rule(
        "assigned secret",
        _NAME_CUES,
        rf"""(?i)(?P<name>{_NAME})\\?["']?\]?(?P<sign>[ \t]{{0,40}}(?::=|=>|[:=])[ \t]{{0,40}})"""
        rf"""(?:{_QUOTED}|["']?((?:[^\s"'`,;&)}}]|[,;&)}}](?![\s"',;&)}}]|$|[\w.-]{{1,40}}=))++))""",
        _assigned,
    ),
    _Rule("password flag", ("--",), rf"(?i)(?<!\S)--(?!no-|ask-)[a-z-]{{0,30}}?{_NAME} ++(?![-<|&>]){_ARGUMENT}"),
    _Rule("password flag", ("mysql", "mariadb"), rf"\b(?:mysql|mariadb)[^\n|;&]{{0,200}}? -p{_ARGUMENT}"),
    _Rule(
        "password flag",
        ("sshpass", " login ", "redis-cli"),
        rf"\b(?:sshpass -p *+|(?:docker|podman|az) login[^\n|;&]{{0,200}}? -p ++|redis-cli[^\n|;&]{{0,200}}? -a ++)"
        rf"{_ARGUMENT}",
    ),
    _Rule(
        "password flag",
        ("curl",),
        r"""\bcurl\b[^|;]{0,300}? (?:-[a-zA-Z]{0,4}u|--(?:proxy-)?user)[ =]?"""
        r"""(?:"[^\s:"]{0,99}:([^"\n]{1,512})"|'[^\s:']{0,99}:([^'\n]{1,512})'|[^\s:"']{0,99}:([^\s"'`]++))""",
    ),
    _Rule(
        "told secret",
        ("pass", "pin ", "key ", "token ", "secret "),
        rf"(?i)\b(?P<name>{_PASSWORD}|pin(?: code| number)?|(?:api|access|secret|license) key|token|client secret)"
        r"(?: (?:for|to|of|on|at)(?: [^\s,;]{1,60}+){1,4}?)??"
        r" (?:is|was|(?:is |was |has been )?(?:set|changed|reset) to|to(?= \S{0,40}\d))(?: now| still)?:? ++"
        rf"""(?:{_QUOTED}|[`“‘]([^`”’\n]{{1,200}}+)[`”’]|((?:[^\s.,;?)"]|[.,;?)"](?=[^\s.,;?)"]))++))""",
        _told,
    ),
)


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern)


_CUED = [(cue, rule) for rule in _RULES for cue in rule.cues]


def _matches(text: str, extra: Sequence[str]) -> Iterator[Secret]:
    lower = text.lower()
    for rule in dict.fromkeys([rule for cue, rule in _CUED if cue in lower]):
        for found in _compiled(rule.pattern).finditer(text):
            start, end = found.span(found.lastindex or 0)
            value = text[start:end]
            if not value.startswith(MARK) and not _STAND_IN.match(value) and rule.is_secret(found, value):
                yield Secret(rule.kind, start, end)
    for pattern in extra:
        start = 0
        for piece in text.split(MARK):  # a user's pattern may match the mark itself
            for found in _compiled(pattern).finditer(piece):
                if found[0]:
                    yield Secret("your pattern", start + found.start(), start + found.end())
            start += len(piece) + len(MARK)


def secrets(text: str, extra: Sequence[str] = ()) -> list[Secret]:
    """Where the secrets are, in order, with overlaps joined. `extra` holds the user's own regular expressions."""
    joined: list[Secret] = []
    for secret in sorted(_matches(text, extra), key=lambda secret: secret.start):
        if joined and secret.start <= joined[-1].end:
            joined[-1] = joined[-1]._replace(end=max(secret.end, joined[-1].end))
        else:
            joined.append(secret)
    return joined


def redact(text: str, extra: Sequence[str] = ()) -> str:
    """The text with each secret, and nothing else, replaced by `[redacted]`."""
    kept, position = [], 0
    for secret in secrets(text, extra):
        kept.append(text[position : secret.start])
        position = secret.end
    return MARK.join([*kept, text[position:]])
