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
_SPOKEN = rf"""(?:{_QUOTED}|[`“‘]([^`”’\n]{{1,200}}+)[`”’]|((?:[^\s.,;?)"]|[.,;?)"](?=[^\s.,;?)"]))++))"""
_PASSWORD = r"pass(?:word|wd|phrase|code)"
_NAME = (
    rf"(?:{_PASSWORD}|(?<=[_.;-])(?:pass|pwd)|secret|token|credentials?"
    r"|(?:api|access|secret|private|signing|encryption|master|license|account|auth)[_-]?key|(?-i:_KEY)|key_base)"
)
_NAME_CUES = ("pass", "pwd", "secret", "token", "key", "credential")
_STAND_IN = re.compile(
    r"\$\{?[A-Za-z_]\w*\}?$|\$[({]|\{\{|\{\w*\}$|<.*>$|%\w+%$|[*x.•…]+$|(?i:true|false|null|none|nil|undefined)$"
)
_CODE = re.compile(r"[A-Za-z_][\w.]*[(\[]|[=>:{(\[|]|~?/[\w.-]+/|https?://")
_VARIABLE = re.compile(r"(?i)[a-z]*[_.][a-z_.]+|password|token|secret")
_STATE = re.compile(
    r"(?i)required|optional|wrong|(?:in)?(?:correct|valid|secure)|right|weak|strong|safe|long|short|simple|easy|hard"
    r"|empty|blank|private|(?:un)?known|different|same|gone|lost|forgotten|hidden|stolen|broken|reset|missing|fine"
    r"|good|okay|important|mandatory|necessary|t?here|what|that|this|case-sensitive|random|unique|complex|string"
    r"|confidential|secret|\w+(?:ed|ble|ly|ing)"
)
_ABOUT_PASSWORDS = re.compile(r"\d{1,2}\+?(?:-\w+)?$|1Password|LastPass|KeePass")
_WORDS = re.compile(r"[^\W\d_]+(?:['’/-][^\W\d_]+)*")


def _odd(value: str) -> bool:
    """Unlike a word of a sentence."""
    return len(value) >= 4 and (not _WORDS.fullmatch(value) or not (value[1:].islower() or value.isupper()))


def _quoted(found: re.Match[str]) -> bool:
    return found.lastindex != found.re.groups


def _assigned(found: re.Match[str], value: str) -> bool:
    """`NAME=x` and `name: "x"` assign. `name: x` may be a sentence, and `name = x` may be code."""
    name, sign, text = found["name"], found["sign"], found.string
    before, after = text[max(0, found.start() - 2) : found.start()], text[found.end() : found.end() + 1]
    if (name == "_KEY" and len(value) < 8) or (name.lower() == "token" and value.isdigit() and len(value) < 6):
        return False
    if _quoted(found) or (sign == "=" and name.isupper()):
        return True
    if _CODE.match(value) or (_VARIABLE.fullmatch(value) and (sign == " = " or after in {",", ")"})):
        return False
    if sign == "=" or _odd(value):
        return True
    in_sentence = before[:1].isalpha() and before.endswith(" ") and not name.lower().startswith("pass")
    return after in {"", "\n", "\r"} and len(value) >= 4 and not in_sentence and not _STATE.fullmatch(value)


def _told(found: re.Match[str], value: str) -> bool:
    """After "password is": an odd word, or a plain one that ends the sentence and describes nothing."""
    if _quoted(found):
        return True
    if _CODE.match(value) or _ABOUT_PASSWORDS.match(value):
        return False
    last = re.match(r"[.!]?(?:$|[\r\n])|[.!] ", found.string[found.end() : found.end() + 2])
    plain = _STATE.fullmatch(value) or not value.isascii()
    return _odd(value) or bool(last and len(value) >= 4 and not plain and found["name"].lower().startswith("pass"))


def _named(found: re.Match[str], value: str) -> bool:
    """Right after "password", with no verb between: only what can be nothing else."""
    return _quoted(found) or (len(value) >= 6 and not _CODE.match(value) and not _ABOUT_PASSWORDS.match(value))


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
        r" (?:is|was|(?:is |was |has been )?(?:set|changed|reset) to)(?: now| still)?:? ++" + _SPOKEN,
        _told,
    ),
    _Rule("told secret", ("pass",), rf"(?i)\b{_PASSWORD}(?: to)? (?=[^\s\d]{{0,40}}\d|[\"'`]){_SPOKEN}", _named),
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
