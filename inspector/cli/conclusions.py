"""Listing, adding, editing, deleting and moving conclusions."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import click

from inspector.cli.browse import limit_option, observer_option
from inspector.cli.common import Context, columns, command, global_options, note, progress
from inspector.errors import NotFound
from inspector.model import CONCLUSION_LEVELS, Conclusion, Where
lazy from inspector.service import edits, purge
lazy from inspector.service.core import newest_first
lazy from inspector.service.selection import Selection, moment
lazy from inspector.text import clamp, count, one_line

SAMPLE = 20
_copies = click.option("--copies", is_flag=True, help="Also other observers' copies of the same statement.")
_about = click.option("--about", metavar="PEER", help="In place of ids: all about this peer that match the filters.")
_FILTERS = (
    click.option("--observer", metavar="PEER", help="Only this observer's."),
    click.option("--contains", metavar="TEXT", help="Only with this text, in any letter case."),
    click.option("--level", type=click.Choice(CONCLUSION_LEVELS, case_sensitive=False), help="Only of this level."),
    click.option("--session", metavar="NAME", help="Only from this session."),
    click.option("--older-than", metavar="AGE", help="Such as 30d, or a date."),
    click.option("--newer-than", metavar="AGE", help="Such as 12h, or a date."),
    click.option("--never-injected", is_flag=True, help="Only those that no recorded turn was told."),
)


def _filters(function: Callable[..., None]) -> Callable[..., None]:
    for option in reversed(_FILTERS):
        function = option(function)
    return function


@click.group(params=global_options(hidden=True))
def conclusions() -> None:
    """List, add, edit, delete and move conclusions."""


@command("list")
@click.argument("peer", required=False)
@_filters
@click.option("--query", metavar="TEXT", help="Rank by meaning.")
@limit_option
def list_(context: Context, peer: str | None, query: str | None, limit: int | None, **filters: Any) -> None:
    """List what is held about a peer, by every observer, newest first."""
    service = context.service
    peer = service.peer() if peer is None else peer
    if query is None:
        rows = _matching(context, peer, filters, limit)
    else:
        selection = _selection(peer, filters)
        narrowed = any(value for name, value in filters.items() if name != "observer")
        rows = service.nearest(peer, query, filters["observer"], None if narrowed else limit)
        rows = selection.pick(rows, _told(context, selection))[:limit]
    context.show(rows, lambda: table(rows))
    if not rows and query:
        note("Nothing is near that. It may still be stored: --contains looks through all the text.")
    elif not rows and not context.json:
        note("No conclusion matches.")


@command(writes=True)
@click.argument("peer")
@click.argument("text")
@observer_option
def add(context: Context, peer: str, text: str, observer: str | None) -> None:
    """Add a conclusion about a peer."""
    row = edits.add(context.service, context.service.scope(peer, observer), text)
    context.show(row, table([row]))


@command(writes=True, ids=True)
@click.argument("id_", metavar="ID")
@click.argument("text")
@_copies
def edit(context: Context, id_: str, text: str, copies: bool) -> None:
    """Give a conclusion a new text. It gets a new id."""
    _refuse_options(id_, text)
    service = context.service
    rows = service.resolve([id_])
    others = service.copies(rows)
    row = edits.edit(service, rows + others if copies else rows, text)
    context.show(row, table([row]))
    if not copies:
        _mention(others)


@command(writes=True, ids=True)
@click.argument("ids", metavar="[ID]...", nargs=-1)
@click.option("--purge", "wipe", is_flag=True, help="Also wipe the text from our own files. This can't be undone.")
@_copies
@_about
@_filters
def delete(context: Context, ids: tuple[str, ...], wipe: bool, copies: bool, about: str | None, **filters: Any) -> None:
    """Delete conclusions, by id or by filter, as one change."""
    service = context.service
    service.check_writable()
    rows = _chosen(context, ids, about, filters, gone_too=wipe)
    others = service.copies(rows) if copies or len(rows) <= SAMPLE else []
    if copies:
        rows, others = rows + others, []
    verb = "Purge for good" if wipe else "Delete"
    context.confirm(_sample(rows), f"{verb} {count(len(rows), 'conclusion')}?")
    with progress("Deleting") as report:
        purged = purge.purge(service, rows, report) if wipe else None
        change = purged.change if purged else edits.delete(service, rows, report)
    context.show(rows, [])
    done = f"{'Purged' if wipe else 'Deleted'} {count(change.total, 'conclusion')}."
    note(f"{done} {purged.note}" if purged else f"{done} `undo {change.id}` takes that back.")
    if not wipe:
        _mention(others)


@command(writes=True, ids=True)
@click.argument("ids", metavar="[ID]...", nargs=-1)
@click.option("--to-peer", metavar="PEER", help="Whom they are to be about.")
@click.option("--to-observer", metavar="PEER", help="Who is to hold them.")
@_about
@_filters
def move(
    context: Context,
    ids: tuple[str, ...],
    to_peer: str | None,
    to_observer: str | None,
    about: str | None,
    **filters: Any,
) -> None:
    """Move conclusions to another scope, as one change."""
    if not to_peer and not to_observer:
        raise click.UsageError("Give --to-peer, --to-observer or both.")
    service = context.service
    service.check_writable()
    service.check_peers(to_peer, to_observer)
    rows = _chosen(context, ids, about, filters)
    context.confirm(_sample(rows), f"Move {count(len(rows), 'conclusion')}?")
    with progress("Moving") as report:
        change = edits.move(service, rows, to_observer, to_peer, report)
    context.show([step.new for step in service.journal.changes.steps(change.id)], [])
    note(f"Moved {count(change.total, 'conclusion')}. `undo {change.id}` takes that back.")


for _each in (list_, add, edit, delete, move):
    conclusions.add_command(_each)


def table(rows: Sequence[Conclusion]) -> Iterator[str]:
    return columns([(row.id, f"by {row.observer}", row.level, row.created_at[:10], row.content) for row in rows])


def _sample(rows: Sequence[Conclusion]) -> Iterator[str]:
    yield from table([row._replace(content=clamp(one_line(row.content), 500)) for row in rows[:SAMPLE]])
    if len(rows) > SAMPLE:
        yield f"... and {len(rows) - SAMPLE:,} more"


def _mention(copies: Sequence[Conclusion]) -> None:
    if copies:
        held = ", ".join(f"{row.id} by {row.observer}" for row in copies[:SAMPLE])
        note(f"Other observers still hold the old text: {held}. --copies takes such copies along.")


def _refuse_options(*arguments: str) -> None:
    """An id may start with dashes, so click passes on even a mistyped option."""
    for argument in arguments:
        if re.fullmatch(r"--[a-z][a-z-]{2,16}(=.*)?", argument):
            raise click.NoSuchOption(argument)


def _selection(peer: str, filters: dict[str, Any]) -> Selection:
    before, since = (filters[name] and moment(filters[name]) for name in ("older_than", "newer_than"))
    where = Where(peer, filters["observer"], filters["contains"], filters["level"], filters["session"], before, since)
    return Selection(where, False if filters["never_injected"] else None)


def _told(context: Context, selection: Selection) -> dict[str, Any]:
    return {} if selection.injected is None else context.service.journal.turns.injections(context.service.place)


def _matching(context: Context, peer: str, filters: dict[str, Any], limit: int | None = None) -> list[Conclusion]:
    selection, rows = _selection(peer, filters), list[Conclusion]()
    with progress("Listing") as report:
        for page in context.service.pages(selection.where, limit if selection.injected is None else None):
            rows += page
            report(len(rows), 0)
    told = _told(context, selection)
    return newest_first(row for row in rows if row.id not in told)[:limit]


def _chosen(
    context: Context, ids: Sequence[str], about: str | None, filters: dict[str, Any], gone_too: bool = False
) -> list[Conclusion]:
    _refuse_options(*ids)
    if bool(ids) == bool(about) or (ids and any(filters.values())):
        raise click.UsageError("Give either ids, or --about PEER with any filters.")
    if not about:
        return purge.resolve(context.service, ids) if gone_too else context.service.resolve(ids)
    if "" in filters.values():
        raise click.UsageError("A filter is empty, and would match everything. Give it a value or leave it out.")
    if not (rows := _matching(context, about, filters)):
        raise NotFound("No conclusion matches. `conclusions list` takes the same filters.")
    return rows
