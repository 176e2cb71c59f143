"""Adding, editing, deleting and moving. Each call is one change in `history`, which `undo` takes back."""

from collections.abc import Collection, Mapping, Sequence

from inspector.errors import Conflict, Invalid
from inspector.journal.changes import Change, Step
from inspector.model import CARD_LINES, MAX_CONCLUSION_CHARS, Card, Conclusion, Progress, Scope, no_progress
from inspector.service.core import FEW, Service
from inspector.service.steps import alone, carry_out
from inspector.text import digest, storable

MAX_CARD_CHARS = 100_000


def add(service: Service, scope: Scope, text: str) -> Conclusion:
    with alone(service, adding=True):
        service.check_peers(*scope)
        return _first_new(carry_out(service, "add", [Step(None, Conclusion("", *scope, _checked(text)))]))


def edit(service: Service, rows: Sequence[Conclusion], text: str) -> Conclusion:
    """Give a conclusion, and any copies listed after it, a new text. Returns the first as it now is."""
    text = _checked(text)
    steps = [Step(row, _reworded(row, text)) for row in rows if row.content != text]
    with alone(service):
        _check_alive(service, rows)
        return _first_new(carry_out(service, "edit", steps)) if steps else rows[0]


def delete(
    service: Service,
    rows: Collection[Conclusion],
    progress: Progress = no_progress,
    twins: Mapping[str, str] | None = None,
) -> Change:
    """`twins` maps a duplicate's id to the one that stays, so that no agent is told the statement was wrong."""
    with alone(service):
        rows = _still_there(service, rows)
        twins = _exact_twins(service, rows) if twins is None else twins
        return carry_out(service, "delete", [Step(row, None, twin=twins.get(row.id)) for row in rows], progress)


def merge(service: Service, rows: Sequence[Conclusion], text: str) -> Conclusion:
    """Replace several conclusions of one scope by one new text."""
    first, *rest = rows
    steps = [Step(first, _reworded(first, _checked(text))), *(Step(row, None, twin=first.id) for row in rest)]
    with alone(service):
        _check_alive(service, rows)
        return _first_new(carry_out(service, "merge", steps))


def move(
    service: Service,
    rows: Collection[Conclusion],
    observer: str | None,
    observed: str | None,
    progress: Progress = no_progress,
) -> Change:
    """Put conclusions into another scope. Where only `observed` is named, a peer's view of itself stays one."""
    service.check_peers(observer, observed)

    def moved(row: Conclusion) -> Conclusion:
        about = observed or row.observed
        by = observer or (about if row.observer == row.observed else row.observer)
        return row._replace(id="", observer=by, observed=about)

    with alone(service):
        steps = [Step(row, new) for row in _still_there(service, rows) if (new := moved(row)).scope != row.scope]
        if not steps:
            raise Invalid("These conclusions are in that scope already. Name another observer or peer.")
        return carry_out(service, "move", steps, progress)


def set_card(service: Service, opened: Card, lines: Sequence[str]) -> Card:
    """Replace a card, if it still is the one that was `opened`. Blank lines are dropped."""
    card = opened._replace(lines=tuple(storable(line) for line in lines if line.strip()))
    # A card that is over the limit already may still be corrected.
    if len(card.lines) > max(CARD_LINES, len(opened.lines)):
        raise Invalid(f"The card has {len(card.lines)} lines, and Honcho keeps {CARD_LINES}. Merge or remove some.")
    if sum(map(len, card.lines)) > max(MAX_CARD_CHARS, sum(map(len, opened.lines))):
        raise Invalid(f"The card has over {MAX_CARD_CHARS:,} characters. Shorten it.")
    with alone(service):
        service.check_peers(*card.scope)
        check_unchanged(service, opened)
        if card != opened:
            carry_out(service, "card", [Step(opened, card)])
    return card


def check_unchanged(service: Service, opened: Card) -> None:
    if service.card(opened.scope) != opened:
        raise Conflict(f"The card of {opened.scope} changed meanwhile, so nothing was saved. Open it again.")


def _checked(text: str) -> str:
    if not text.strip():
        raise Invalid("The text is empty. To remove a conclusion, delete it.")
    if len(text) > MAX_CONCLUSION_CHARS:
        raise Invalid(f"The text has {len(text):,} characters. Shorten it to {MAX_CONCLUSION_CHARS:,}.")
    return storable(text)


def _check_alive(service: Service, rows: Collection[Conclusion]) -> None:
    if gone := {row.id for row in rows} - {row.id for row in service.find([row.id for row in rows])}:
        raise Conflict(f"Conclusion {min(gone)} was changed or deleted meanwhile, so nothing was saved. Refresh.")


def _still_there(service: Service, rows: Collection[Conclusion]) -> list[Conclusion]:
    """A row that is gone already must not go on record, or an undo would bring it back a second time."""
    alive = {row.id for row in service.find([row.id for row in rows])}
    if not alive:
        raise Conflict("That was changed or deleted meanwhile, so nothing was done. Refresh.")
    return list({row.id: row for row in rows if row.id in alive}.values())


def _reworded(row: Conclusion, text: str) -> Conclusion:
    return Conclusion("", *row.scope, text, session=row.session)


def _first_new(change: Change) -> Conclusion:
    new = change.steps[0].new
    assert isinstance(new, Conclusion)
    return new


def _exact_twins(service: Service, rows: Collection[Conclusion]) -> dict[str, str]:
    # A twin matters most where an agent was told the line, and to look for all of them can mean a whole listing.
    going = {row.id for row in rows}
    if service.derives and len(rows) > FEW:
        told = service.journal.turns.injections(service.place)
        rows = [row for row in rows if row.id in told]
    staying = {(row.scope, digest(row.content)): row.id for row in service.alike(rows) if row.id not in going}
    return {row.id: twin for row in rows if (twin := staying.get((row.scope, digest(row.content))))}
