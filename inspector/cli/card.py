"""Showing and replacing a card."""

import click

from inspector.cli.browse import observer_option
from inspector.cli.common import Context, command, note, paint
from inspector.errors import Invalid
from inspector.model import CARD_LINES
lazy from inspector.service import edits


@command(writes=True)
@click.argument("peer", required=False)
@observer_option
@click.option(
    "--set",
    "file",
    metavar="FILE",
    help="Replace it by this file's lines; - reads standard input.",
)
def card(context: Context, peer: str | None, observer: str | None, file: str | None) -> None:
    """Show or replace a peer's card."""
    service = context.service
    shown = service.card(service.scope(peer, observer))
    if file is not None:
        opened, shown = shown, edits.set_card(service, shown, _lines(file))
        if opened.lines and not shown.lines:
            note("The file is empty, so the card is now empty too. `undo` takes that back.")
    context.show(shown, map(paint, shown.lines))
    if len(shown.lines) >= CARD_LINES:
        note(f"The card is full ({len(shown.lines)}/{CARD_LINES}): Honcho loses what it adds. Remove a few lines.")
    elif not context.json:
        note(f"{len(shown.lines)}/{CARD_LINES} lines on the card of {shown.scope}.")
    if not shown.lines and not file:
        for other in service.cards(shown.observed):
            note(f"There is a card of {other.scope}: add --observer {other.observer}.")


def _lines(name: str) -> list[str]:
    try:
        with click.open_file(name, encoding="utf-8-sig") as file:
            text = file.read(edits.MAX_CARD_CHARS + 1)
    except UnicodeDecodeError as error:
        raise Invalid(f"{file.name} is not UTF-8 text. Save it as UTF-8.") from error
    if len(text) > edits.MAX_CARD_CHARS:
        raise Invalid(f"{file.name} has over {edits.MAX_CARD_CHARS:,} characters, too many for a card. Shorten it.")
    if "\0" in text:
        raise Invalid(f"{file.name} holds NUL bytes, as UTF-16 does. Save it as UTF-8.")
    return [line.strip() for line in text.split("\n")]
