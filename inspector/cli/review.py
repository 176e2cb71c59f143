"""What looks wrong in memory."""

from collections.abc import Iterator

import click

from inspector.cli.common import Context, command, note, paint, progress
from inspector.model import REVIEWS
lazy from inspector.service import review as queue
lazy from inspector.service.detect.findings import Finding
lazy from inspector.text import clamp, count, one_line


@command()
@click.argument("kind", type=click.Choice(REVIEWS, case_sensitive=False))
@click.argument("peer", required=False)
@click.option("--rules-only", is_flag=True, help="Find contradictions without the semantic extra's models.")
def review(context: Context, kind: str, peer: str | None, rules_only: bool) -> None:
    """Find duplicates, contradictions, noise, secrets and more. It changes nothing."""
    service = context.service
    with progress("Reviewing") as report:
        found = queue.ranked(service, list(queue.review(service, kind, peer, report, models=not rules_only)))
    context.show(found, lambda: (line for each in found for line in _lines(each)))
    if not context.json:
        advice = " The app's Review pane (6) decides each with one key." if found else ""
        note(f"{count(len(found), 'finding')}.{advice}")


def _lines(finding: Finding) -> Iterator[str]:
    yield paint(one_line(finding.reason), bold=True)
    for name, text in zip(finding.ids, finding.texts or [""] * 5, strict=False):
        yield paint(f"  {'keep' if name == finding.keep else '    '} {name}  {clamp(one_line(text), 200)}".rstrip())
    if len(finding.ids) > 5:
        yield f"       ... and {len(finding.ids) - 5:,} more"
    yield ""
