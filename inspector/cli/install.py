"""Making us an agent's memory provider, and undoing that."""

from dataclasses import replace
from pathlib import Path

import click

from inspector.cli.common import Context, command, paint
lazy from inspector.hosts.claude import install as claude
lazy from inspector.hosts.hermes import install as hermes

_host = click.argument("agent", type=click.Choice(["hermes", "claude"], case_sensitive=False))
_profile = click.option("--profile", metavar="NAME", help="Hermes: this profile, not the active one.")
_project = click.option(
    "--project",
    is_flag=False,
    flag_value=".",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="Claude Code: only for this folder (the current one by default), not for the user.",
)


@command(writes=True)
@_host
@_profile
@_project
def install(context: Context, agent: str, profile: str | None, project: Path | None) -> None:
    """Become the memory provider of Hermes or Claude Code."""
    _run(context, agent, profile, project, remove=False)


@command(writes=True)
@_host
@_profile
@_project
def uninstall(context: Context, agent: str, profile: str | None, project: Path | None) -> None:
    """Remove just what `install` added. Memory stays."""
    _run(context, agent, profile, project, remove=True)


def _run(context: Context, agent: str, profile: str | None, project: Path | None, *, remove: bool) -> None:
    if project if agent == "hermes" else profile:
        raise click.UsageError("--profile is for Hermes, and --project is for Claude Code.")
    if agent == "hermes":
        done = (hermes.uninstall if remove else hermes.install)(
            replace(context.request, host="hermes", profile=profile)
        )
    else:
        done = (claude.uninstall if remove else claude.install)(replace(context.request, host="claude"), project)
    context.show(done, map(paint, done))
