"""The timeline, and questions about it."""

import json
import time
from collections.abc import Iterable, Iterator, Sequence

import click

from inspector.cli.browse import limit_option
from inspector.cli.common import Context, columns, command, local_time, note, paint, progress
from inspector.model import Layer, Outcome, Turn
lazy from inspector.codec import plain
lazy from inspector.diagnose import replay as runs
lazy from inspector.diagnose import why as inquiry
lazy from inspector.diagnose.cost import cost, plot
lazy from inspector.diagnose.timeline import Timeline
lazy from inspector.journal.turns import TurnFilter
lazy from inspector.service import Service
lazy from inspector.text import clamp, one_line

POLL = 0.1
_session = click.option("--session", metavar="NAME", help="Only this session's turns.")
_peer = click.option("--peer", metavar="PEER", help="The user. The agent's own by default.")
_full = click.option("--full", is_flag=True, help="Also print what each turn was told.")
_set = click.option("--set", "changes", multiple=True, metavar="KEY=VALUE", help="Try another setting.")


@command()
@_session
@click.option("--of", "host", metavar="HOST", help="Only hermes, claude or replay.")
@click.option(
    "--outcome", type=click.Choice([each.value for each in Outcome]), metavar="OUTCOME", help="Such as error."
)
@click.option("--contains", metavar="TEXT", help="Only with this in the prompt or the injection.")
@limit_option
@_full
@click.option("--follow", is_flag=True, help="Go on printing turns as they happen.")
def turns(
    context: Context, contains: str | None, limit: int | None, full: bool, follow: bool, **which: str | None
) -> None:
    """Show what each turn was told, oldest first."""
    wanted = TurnFilter(workspace=context.request.workspace, text=contains, **which)
    timeline = Timeline(context.request, wanted)
    with progress("Reading the agents' own records") as report:
        found = timeline.past(limit, report)
    for problem in timeline.problems:
        note(problem)
    if not follow:
        context.show(found, lambda: _rows(found, full))
        if not context.json:
            note(_summary(found) if found else "No turns yet. Talk to your agent, or `replay` a stored session.")
        return
    while True:
        for line in (json.dumps(plain(turn)) for turn in found) if context.json else _rows(found, full):
            click.echo(line)
        time.sleep(POLL)
        found = timeline.new()


@command()
@click.argument("session")
@_peer
@_set
@click.option("--dialectic", is_flag=True, help="On Honcho, also make the dialectic calls, which cost money.")
@click.option("--compare", is_flag=True, help="Run it without and with --set, and show the two side by side.")
@_full
def replay(
    context: Context, session: str, peer: str | None, changes: Sequence[str], dialectic: bool, compare: bool, full: bool
) -> None:
    """Run a stored session through the provider. It writes no memory."""
    if compare and not changes:
        raise click.UsageError("--compare needs a --set to compare with.")
    results = []
    for service in [*([context.service] if compare else []), _under(context, changes)]:
        with progress("Replaying") as report:
            results.append(runs.replay(service, session, peer, dialectic=dialectic, progress=report))
    if compare:
        differences = runs.compare(*results)
        context.show(differences, _side_by_side(differences))
    else:
        context.show(results[0], _rows(results[0], full))
        if not context.json:
            note(_summary(results[0]))
    if service.derives and not dialectic and not context.json:
        note("The dialectic was switched off, since it costs money. --dialectic makes its calls too.")


@command()
@click.argument("prompt")
@_peer
@click.option("--session", metavar="NAME", help="As the next turn of this session's last conversation.")
@_set
def preview(context: Context, prompt: str, peer: str | None, session: str | None, changes: Sequence[str]) -> None:
    """Show what a prompt would be told now. It has no effect."""
    service = _under(context, changes)
    turn = runs.preview(service, prompt, peer, inquiry.pick_turn(service, session) if session else None)
    context.show(turn, [paint(turn.injected)])
    if not context.json:
        note(f"{turn.tokens} tokens; {turn.base.outcome}: {turn.base.reason}")


@command()
@click.argument("text")
@_session
@click.option("--turn", "number", type=click.IntRange(0), metavar="N", help="That turn, not the newest.")
def why(context: Context, text: str, session: str | None, number: int | None) -> None:
    """Say why a turn was not told TEXT, and what to do about it."""
    answer = inquiry.why(context.service, text, inquiry.pick_turn(context.service, session, number))
    cause = f"Turn {answer.turn} of {answer.session}: {answer.cause.replace('_', ' ')}"
    context.show(answer, [paint(cause, bold=True), paint(answer.evidence), paint(answer.fix)])


def _under(context: Context, changes: Sequence[str]) -> Service:
    if not changes:
        return context.service
    if bad := [change for change in changes if "=" not in change]:
        raise click.UsageError(f"--set takes KEY=VALUE, not {bad[0]!r}.")
    pairs = (change.partition("=") for change in changes)
    return Service.open(context.configured({key.strip(): value.strip() for key, _, value in pairs}))


def _rows(found: Sequence[Turn], full: bool) -> Iterator[str]:
    def cells(turn: Turn) -> tuple[str, ...]:
        prompt = clamp(one_line(turn.prompt), 40) if turn.turn else "(start)"
        layers = "; ".join(f"{name} {layer.outcome}: {layer.reason}".removesuffix(": ") for name, layer in named(turn))
        when = local_time(turn.created_at)[5:]
        return when, turn.host, turn.session, f"{turn.turn:>3}", prompt, f"{turn.tokens:>4} tok", layers

    def named(turn: Turn) -> Iterable[tuple[str, Layer]]:
        return ("base", turn.base), ("dialectic", turn.dialectic)

    for turn, row in zip(found, columns([cells(turn) for turn in found]), strict=True):
        yield row
        if turn.notice:
            yield paint(f"    ! {one_line(turn.notice)}", bold=True)
        if full:
            yield from (paint(f"    {line}", dim=True) for line in turn.injected.splitlines())


def _summary(found: Sequence[Turn]) -> str:
    spent = cost(found)
    return f"{plot(spent.tokens, 40)}  {spent}"


def _side_by_side(differences: Sequence[runs.Difference]) -> Iterator[str]:
    for before, after, gained, lost in differences:
        prompt = clamp(one_line(before.prompt), 60) or "(start)"
        yield paint(f"{before.turn:>3}  {before.tokens:>4} -> {after.tokens:<4} tok  {prompt}", bold=True)
        yield from (paint(f"       + {line.text}", fg="green") for line in gained)
        yield from (paint(f"       - {line.text}", fg="red") for line in lost)
    yield f"before: {_summary([each.before for each in differences])}"
    yield f"after:  {_summary([each.after for each in differences])}"
