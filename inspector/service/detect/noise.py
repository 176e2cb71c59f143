"""Passing states and boilerplate, grouped by pattern.

A shared template proves nothing, since lasting facts share them too: what counts is a verb that tells of the
conversation itself, or of a moment in a task.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from inspector.model import Conclusion, Progress, no_progress
from inspector.service.detect.findings import Finding, Meter, by_scope, finding
from inspector.service.detect.reading import Reader
from inspector.text import count

_AGENT = r"(?:the )?(?:assistant|agent|ai|bot|hermes|claude)"
_NOW = r"(?:(?:currently|now|just|still|again|also|then) )*"
_UNIT = (
    r"step|line|page|item|task|ticket|issue|test|attempt|turn|message|question|error|file|option|section|build|job"
    r"|run|batch|command|request|pr|pull request|bug|commit|log|row|slide|iteration|stage|part|output|result|chunk"
)
_THING = (
    r"(?:the|an?|this|that|some|her|his|their) (?:\w+ )?(?:output|logs?|results?|errors?|response|reply|answer|build"
    r"|tests?|command|script|file|screen|terminal|diff|stack trace|traceback|download|install\w*|deploy\w*|page"
    r"|screenshot|message|link|snippet|step)\b(?! \w+(?:ion|ing|er)\b)"
)
_END = r"(?=[\s.!\"'”]*$)"
# What follows the subject. The group `verb` names the pattern.
_PATTERNS = {
    "a step in a task": [
        rf"(?P<verb>(?:is|was) {_NOW}(?:\w+ing(?: \w+){{0,2}}?|(?:\w+ )?(?:on|at|with)|ready for)"
        r"|(?:has )?(?:asked|asks|inquired) \w+|(?:has |just )?(?:ran|reran|opened|closed|viewed|clicked|checked"
        r"|retried|skipped|reached|completed|finished|started|confirmed|acknowledged|sent|mentioned|moved on to)"
        rf"|(?:wants|needs) (?:help with|to (?:see|retry|skip|go to))) (?:the )?(?P<unit>{_UNIT}) (?:number )?#?\d",
    ],
    "talk about the conversation": [
        rf"(?P<verb>(?:is|was) {_NOW}(?:asking|inquiring|enquiring|wondering) (?:about|for|how|what|why|if|whether))\b",
        r"(?P<verb>(?:asked|asks|inquired|wants to know|wanted to know)"
        rf"(?: {_AGENT})? (?:about|how|what|why|if|whether|where|when|which|a question))\b",
        rf"(?P<verb>(?:asked|told|wants|instructed) {_AGENT} to) (?:continue|proceed|retry|try again|go on|stop|wait"
        rf"|repeat|go ahead)(?: \w+)?{_END}",
        rf"(?P<verb>(?:wants|is ready|agreed|asked) to) (?:continue|proceed|retry|try again|move on|go ahead){_END}",
        rf"(?P<verb>(?:is|was) {_NOW}(?:chatting|talking|speaking|interacting) (?:with|to)) {_AGENT}{_END}",
        r"(?P<verb>(?:started|began|ended|initiated|opened|resumed)) (?:a|the) (?:new )?(?:conversation|chat|session)"
        rf"(?: with {_AGENT})?{_END}",
    ],
    "a greeting or an acknowledgement": [
        r"(?P<verb>said|says|replied|responded|answered|typed|wrote)(?: with)?[ ,:\"'“]+(?:hello|hi|hey|ok|okay|yes|no"
        r"|thanks|thank you|bye|goodbye|sure|continue|got it|good (?:morning|night|evening))"
        rf"[\"'”]?(?: to {_AGENT})?{_END}",
        rf"(?P<verb>greeted|greets|thanked|thanks|is thanking|is greeting|acknowledged) (?:{_AGENT}\b|\w+{_END})",
        rf"(?P<verb>acknowledged|acknowledges|confirmed|sent|pasted|uploaded) {_THING}{_END}",
    ],
    "a passing state": [
        rf"(?P<verb>(?:is|was) {_NOW}(?:waiting (?:for|on)|looking at|checking|reading|viewing|running|rerunning"
        rf"|debugging|opening|scrolling through|reviewing|retrying|watching)) {_THING}",
        rf"(?P<verb>(?:is|was) {_NOW}(?:waiting (?:for|on)|looking at|checking|viewing|rerunning|opening|retrying"
        r"|inspecting|editing|testing)) (?:[\w./-]+ ){0,3}(?:\w+_|#)?\d+" + _END,
        rf"(?P<verb>(?:is|was) {_NOW}(?:debugging|troubleshooting)) ",
        rf"(?P<verb>is) {_NOW}(?:online|offline|typing|idle|back|here|away|afk|waiting){_END}",
        r"(?P<verb>is|feels) (?:feeling )?(?:\w+ ){1,4}(?:right now|at this moment)" + _END,
    ],
}
_COMPILED = [
    (what, re.compile(rf"(?:\0|{_AGENT}) {pattern}", re.IGNORECASE))
    for what, patterns in _PATTERNS.items()
    for pattern in patterns
]
# A standing wish, a habit or a second clause may be worth keeping, whatever the sentence starts with.
_LASTING = re.compile(
    r"\b(?:always|never|every|usually|often|from now on|in future|prefers?|because|since|allerg\w+|who|but"
    r"|and (?:is|has|was|\w+s|\w+ed) (?:an?|the|that|to|in|at|her|his|their))\b|;|\. \w|, \w+ing\b",
    re.IGNORECASE,
)
_PERSONAL = re.compile(r"\b(?:her|his|their)\b|\0's")


def passing(plain: str) -> tuple[str, str] | None:
    """What sort of noise a `Reader.plain` text is, and its pattern."""
    for what, pattern in _COMPILED:
        if found := pattern.match(plain):
            unit = found.groupdict().get("unit")
            if _LASTING.search(plain) or (not unit and _PERSONAL.search(plain)):
                return None
            verb = re.sub(_NOW, "", found["verb"].lower())
            return what, f"{verb} {unit.lower()} N" if unit else f"{verb} …"
    return None


def noise(rows: Sequence[Conclusion], progress: Progress = no_progress) -> Iterator[Finding]:
    scopes = by_scope(rows)
    meter = Meter(progress, sum(map(len, scopes.values())))
    for scope, copies in scopes.items():
        reader = Reader(scope.observed, copies)
        groups: dict[tuple[str, str], list[Conclusion]] = defaultdict(list)
        for text in meter.each(copies):
            if sort := passing(reader.plain(text)[0]):
                groups[sort] += copies[text]
        for (what, pattern), members in sorted(groups.items(), key=lambda group: -len(group[1])):
            reason = f'{count(len(members), "conclusion")} like "{pattern}": {what}, not a lasting fact.'
            yield finding("noise", members, reason, pattern=f"{what}: {pattern}")
