"""A workspace out, in, and compared."""

from collections.abc import Iterator
from pathlib import Path
lazy from difflib import unified_diff

import click

from inspector.cli.common import Context, command, note, paint, progress
lazy from inspector.service import Service
lazy from inspector.service.transfer import exporter, importer
lazy from inspector.service.transfer.diff import Difference, Side
lazy from inspector.service.transfer.diff import diff as compare
lazy from inspector.service.transfer.reader import workspace_of
lazy from inspector.service.transfer.upload import seconds_in_doubt
lazy from inspector.text import count, one_line

_FILE = click.Path(readable=False, path_type=Path)  # a bad file is a failure, not a matter of usage
_COLOURS = {"+": "green", "-": "red"}
_OTHER_SHOWN = 10


@command(writes=True)
@click.argument("file", type=_FILE)
def export(context: Context, file: Path) -> None:
    """Save a whole workspace to a file."""
    if str(file) == "-":
        raise click.UsageError("An export is written whole or not at all, so it needs a file. Name one.")
    service = context.service
    with progress("Exporting") as report:
        counts = exporter.export(service, file, report)
    workspace = service.place.workspace
    summary = f"Exported {counts} from {workspace} to {file}."
    context.show({"workspace": workspace, "file": str(file), **counts._asdict()}, [paint(summary)])
    if counts.peers > (most := exporter.all_pairs_up_to(service)):
        note(f"With over {most} peers, any card between two that share no session and no conclusion is left out.")


@command("import", writes=True)
@click.argument("file", type=_FILE)
def import_(context: Context, file: Path) -> None:
    """Add what an export has and the workspace lacks.

    It goes into the workspace that the file names, unless -w gives another.
    """
    workspace = context.request.workspace or workspace_of(file)
    service = Service(context.config).at(workspace)
    service.check_writable()
    with progress("Checking") as report:
        plan = importer.plan(service, file, report)
    if plan.replacements:
        context.confirm(_replacing(plan), f"Replace {count(len(plan.replacements), 'card')} and import?")
    if seconds := seconds_in_doubt(service, plan):
        note(f"A request of an earlier import may yet land. Waiting up to {seconds:.0f} s, to add nothing twice.")
    with progress("Importing") as report:
        counts = importer.apply(service, plan, report, replace_cards=True)
    where = f"{workspace} at {service.place.server}"
    summary = f"Imported {counts} into {where}." if any(counts) else f"Nothing to import: {where} has it all."
    result = {"workspace": workspace, **counts._asdict(), "other": plan.other, "notes": plan.notes}
    context.show(result, [paint(summary)])
    if plan.other:
        rest = f", and {len(plan.other) - _OTHER_SHOWN:,} more" if len(plan.other) > _OTHER_SHOWN else ""
        note(f"Left as they were: {', '.join(plan.other[:_OTHER_SHOWN])}{rest}.")
    note("\n".join(plan.notes))


@command()
@click.argument("old", type=_FILE)
@click.argument("new", type=_FILE, required=False)
def diff(context: Context, old: Path, new: Path | None) -> None:
    """Show what was learned and lost since an export.

    OLD is compared with the export NEW, or else with the workspace as it is now.
    """
    later = new or _live(context, workspace_of(old))
    with progress("Comparing") as report:
        found = compare(old, later, report)
    context.show(found, _difference(found))


def _live(context: Context, exported: str) -> Service:
    """The workspace that -w names, else the export's own if it is there, else the usual one."""
    service = Service(context.config)
    if not context.request.workspace and exported in service.workspaces():
        return service.at(exported)
    return context.service


def _replacing(plan: importer.Plan) -> Iterator[str]:
    for old, new in plan.replacements:
        yield paint(f"The file has another card of {old.scope}:", bold=True)
        changes = list(unified_diff(old.lines, new.lines, n=0))[2:]
        yield from (_changed(line[0], line[1:]) for line in changes if line[0] in _COLOURS)


def _difference(found: Difference) -> Iterator[str]:
    removed, added = _sections(found.removed), _sections(found.added)
    for heading in added:
        if added[heading] or removed[heading]:
            yield paint(f"{heading}: {len(added[heading]):,} added, {len(removed[heading]):,} removed", bold=True)
            yield from (_changed("-", text) for text in removed[heading])
            yield from (_changed("+", text) for text in added[heading])
    if not found.added and not found.removed:
        yield "Nothing was learned or lost."
    if found.other:
        yield paint("Other differences", bold=True)
        yield from (paint(f"  {text}") for text in found.other)


def _sections(side: Side) -> dict[str, list[str]]:
    return {
        "Conclusions": [f"[{row.scope}] {row.content}" for row in side.conclusions],
        "Card lines": [f"[{card.scope}] {line}" for card in side.cards for line in card.lines],
        "Messages": [f"[{row.peer} · {row.session}] {row.content}" for row in side.messages],
        "Peers": side.peers,
        "Sessions": side.sessions,
    }


def _changed(sign: str, text: str) -> str:
    return paint(f"{sign} {one_line(text)}", fg=_COLOURS[sign])
