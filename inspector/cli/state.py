"""Settings, routes and health."""

import json
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import click
lazy from click.shell_completion import get_completion_class

from inspector.cli.common import Context, columns, command, note, paint
lazy from inspector.config import directories
lazy from inspector.config.describe import describe
lazy from inspector.config.load import load
lazy from inspector.diagnose import status as glance
lazy from inspector.hosts.doctor import doctor as examine
lazy from inspector.service import Service
lazy from inspector.service.sender import Sender
lazy from inspector.text import clamp, count, one_line

_FOLDER = click.Path(file_okay=False, resolve_path=True, path_type=Path)
_COLOURS = {"ok": "green", "warn": "yellow", "fail": "red"}


@command()
@click.option("--cwd", type=_FOLDER, help="As an agent started in this directory would see them.")
def config(context: Context, cwd: Path | None) -> None:
    """Show each setting, and where its value comes from."""
    settings = describe(load(replace(context.request, cwd=cwd or context.request.cwd)))
    rows = [(name, json.dumps(each["value"], ensure_ascii=False), each["origin"]) for name, each in settings.items()]
    context.show(settings, columns([(name, f"{value:<24}  # {origin}") for name, value, origin in rows]))


@command(writes=True)
@click.argument("directory", type=_FOLDER, default=".")
@click.option("--to", "name", metavar="WORKSPACE", help="Use this workspace there.")
@click.option("--tree", is_flag=True, help="With --to: for every directory below it too.")
@click.option("--server", metavar="URL", help="With --to: on this server.")
@click.option("--ai-peer", metavar="PEER", help="With --to: under this name for the agent.")
@click.option("--isolate", is_flag=True, help="Give it a workspace of its own.")
@click.option("--keep-pooled", is_flag=True, help="Leave it in the default workspace, with no reminder.")
@click.option("--forget", is_flag=True, help="Take back what was set for it.")
def route(
    context: Context,
    directory: Path,
    name: str | None,
    tree: bool,
    server: str | None,
    ai_peer: str | None,
    **how: bool,
) -> None:
    """Show or set which workspace Claude Code uses in a directory."""
    request = replace(context.request, host="claude", cwd=directory)
    chosen = [action for action, given in how.items() if given]
    if len(chosen) + bool(name) > 1 or (not name and (tree or server or ai_peer)):
        raise click.UsageError("Give one of --to (with its options), --isolate, --keep-pooled and --forget.")
    if name:
        directories.route(request, directory, name, tree=tree, base_url=server, ai_peer=ai_peer)
    for action in chosen:
        getattr(directories, action)(request, directory)
    now = load(request)
    assert now.route
    record = {"directory": str(directory), **now.place._asdict(), **now.route._asdict()}
    context.show(record, [paint(f"{directory} uses workspace {now.place.workspace}: {now.route.reason}")])


@command()
def status(context: Context) -> None:
    """Show the state of memory at a glance."""
    now = glance.status(context.config)
    context.show(now, columns(list(_status_rows(now))))
    if now.error:
        note(now.error if context.json else "")
        raise click.exceptions.Exit(1)


def _status_rows(now: glance.Status) -> Iterator[tuple[str, str]]:
    live, outbox = now.liveness, now.outbox
    yield "agent", now.host or "none is followed"
    yield "memory", f"{now.server}, workspace {now.workspace or 'not chosen'}"
    if now.host:
        yield "reads", f"{now.observed} as seen by {now.observer}, session {now.session}"
    yield "health", now.error or now.warning or "ok"
    if queue := now.queue:
        yield "deriver", f"{queue.pending} waiting, {queue.in_progress} in progress, {queue.completed} done"
    yield "outbox", f"{outbox.waiting} waiting, {outbox.set_aside} set aside. {outbox.error}"
    if turn := now.last_turn:
        yield (
            "last turn",
            f"{turn.turn} of {turn.session}, {turn.tokens} tokens, {turn.base.outcome}: {turn.base.reason}",
        )
    facts = [f"{name.replace('_', ' ')} {str(value).lower()}" for name, value in live.items()]
    yield "dialectic", ", ".join(facts[:5])
    yield "", ", ".join(facts[5:])


@command()
def doctor(context: Context) -> None:
    """Check the whole set-up. Each fault comes with its fix."""
    checks = list(examine(context.request))

    def lines() -> Iterator[str]:
        for check in checks:
            yield paint(f"{check.verdict:<5}", fg=_COLOURS[check.verdict]) + paint(
                f"{check.name:<12} {one_line(check.detail)}"
            )
            if check.fix:
                yield paint(f"{'':<18}{one_line(check.fix)}", bold=True)

    context.show(checks, lines)
    if any(check.verdict == "fail" for check in checks):
        raise click.exceptions.Exit(1)


@command(writes=True)
@click.option("--send", is_flag=True, help="Send what is waiting now.")
@click.option("--retry", is_flag=True, help="Also try again those that were set aside.")
@click.option("--drop", is_flag=True, help="Give up those that were set aside.")
def outbox(context: Context, send: bool, retry: bool, drop: bool) -> None:
    """Show or send the messages that are not stored yet."""
    service = Service(context.config)
    box = service.journal.outbox
    if drop and (refused := box.letters(set_aside=True)):
        service.check_writable()
        texts = (paint(clamp(one_line(letter.message.content), 200)) for letter in refused)
        context.confirm(texts, f"Give up {count(len(refused), 'message')} for good?")
        box.drop_set_aside()
    if send or retry:
        service.check_writable()
        if retry:
            box.retry_set_aside()
        box.hurry(held=True)
        Sender(service).send()
    left = [(state, each) for state in ("waiting", "set aside") for each in box.letters(set_aside=state != "waiting")]
    records = [each.message._asdict() | {"state": state, "error": each.error} for state, each in left]
    rows = [
        (state, each.message.session, each.message.peer, f"{clamp(one_line(each.message.content), 60)}  {each.error}")
        for state, each in left
    ]
    context.show(records, columns(rows))
    if not left and not context.json:
        note("The outbox is empty.")
    if left and (send or retry):
        raise click.ClickException(f"{count(len(left), 'message')} could not be sent yet. They stay in the outbox.")


@command()
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
def completion(context: Context, shell: str) -> None:
    """Print a shell's completion script."""
    root = click.get_current_context().find_root().command
    script = get_completion_class(shell)
    assert script
    source = script(root, {}, "honcho-inspector", "_HONCHO_INSPECTOR_COMPLETE").source()
    context.show(source, [source])
