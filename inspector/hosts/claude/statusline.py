"""One line on a chat's memory, from the journal alone."""

from inspector.config.settings import Request
from inspector.errors import InspectorError
from inspector.hosts.claude.records import ROUTE, TROUBLE, Records
from inspector.journal.turns import TurnFilter
from inspector.model import Kind, Outcome, Turn
from inspector.text import clamp, count, one_line, visible

FAILURE_CHARS = 100
_FAILED = (Outcome.ERROR, Outcome.LATE, Outcome.BACKED_OFF)
_NOTHING = {Outcome.KNOWN: "nothing new", Outcome.TRIVIAL: "no recall", Outcome.OFF: "recall off"}


def statusline(request: Request, chat: str, failure_chars: int = FAILURE_CHARS) -> str:
    """With no chat named, on the latest."""
    try:
        parts, failure = _state(Records(request), chat)
    except InspectorError as error:
        parts, failure = ["honcho"], str(error)
    return visible(one_line(" · ".join([*parts, *([f"! {clamp(failure, failure_chars)}"] if failure else [])])))


def _state(records: Records, chat: str) -> tuple[list[str], str]:
    journal = records.journal
    if not journal.db.path.exists():
        return ["honcho", "no turn yet"], ""
    turn = next(journal.turns.each(TurnFilter(host="claude", conversation=chat or None), 1), None)
    route = records.get(ROUTE, chat)
    workspace = route["workspace"] if route else turn and turn.workspace
    backlog = journal.outbox.backlog()
    parts = [f"honcho {workspace or ''}", _told(turn) if turn else "no turn yet", f"outbox {backlog.waiting:,}"]
    parts += [f"{backlog.set_aside:,} refused"] if backlog.set_aside else []
    return parts, records.get(TROUBLE, chat) or (_failure(turn) if turn else "") or backlog.error


def _told(turn: Turn) -> str:
    when = f"turn {turn.turn}" if turn.turn else "start"
    if not turn.lines:
        return f"{when}: {_NOTHING.get(turn.base.outcome, 'nothing recalled')}"
    fixes = sum(line.kind is Kind.CORRECTION for line in turn.lines)
    told = [
        count(number, noun) for number, noun in ((len(turn.lines) - fixes, "line"), (fixes, "correction")) if number
    ]
    return f"{when}: {', '.join(told)}, {turn.tokens:,} tok"


def _failure(turn: Turn) -> str:
    if turn.base.outcome in _FAILED:
        return f"recall {turn.base.outcome.replace('_', ' ')}: {turn.base.reason}"
    failed = (part for part in (turn.call, turn.dialectic) if part and part.outcome is Outcome.ERROR)
    return next((f"dialectic error: {part.reason}" for part in failed), "")
