"""The root command: it names the others, loads only the one that runs, and puts failures into one line."""

import io
import sys
from importlib import import_module
from typing import Any

import click

from inspector.cli.common import Context, global_options
from inspector.errors import InspectorError
lazy from inspector.cli.screen import open_app
lazy from inspector.text import one_line, visible

# Heading -> module of inspector.cli -> commands
SECTIONS = {
    "Browse": {
        "screen": "demo",
        "browse": "workspaces peers sessions messages search ask",
        "card": "card",
        "conclusions": "conclusions",
    },
    "Turns": {"turns": "turns replay preview why"},
    "Clean up": {"review": "review", "history": "history undo finish", "transfer": "export import diff"},
    "Set up": {
        "setup": "setup",
        "state": "config route status doctor outbox completion",
        "install": "install uninstall",
    },
    "Run by agents": {"claude": "hook mcp statusline", "hermes": "serve-hermes"},
}
_MODULES = {
    name: module for section in SECTIONS.values() for module, names in section.items() for name in names.split()
}
_NEVER_FAIL = ("hook", "statusline")  # Claude Code erases the prompt when a hook exits with 2


class Root(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_MODULES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if module := _MODULES.get(cmd_name):
            members = vars(import_module(f"inspector.cli.{module}")).values()
            return next(each for each in members if isinstance(each, click.Command) and each.name == cmd_name)
        return None

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for heading, section in SECTIONS.items():
            commands = [self.get_command(ctx, name) for names in section.values() for name in names.split()]
            with formatter.section(heading):
                formatter.write_dl([(str(each.name), each.get_short_help_str(64)) for each in commands if each])

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError, click.exceptions.NoArgsIsHelpError:
            raise
        except click.UsageError as error:
            raise click.UsageError(_fit(error.format_message()), error.ctx) from error
        except InspectorError as error:
            raise click.ClickException(_fit(str(error))) from error
        except OSError as error:
            advice = f"{error.strerror or error}. Check the path, its permissions and its disk."
            raise click.ClickException(_fit(f"Can't use {error.filename or 'a file'}: {advice}")) from error


def _fit(message: str) -> str:
    """One line. It may quote any input, and it ends with the next step."""
    line = one_line(message)
    return visible(line if len(line) <= 1500 else f"{line[:500]}…{line[-500:]}")


@click.group(cls=Root, invoke_without_command=True, params=global_options())
@click.version_option(package_name="honcho-inspector")
@click.help_option("--help", "-h")
@click.pass_context
def root(context: click.Context) -> None:
    """See what your agent's memory told it on each turn, and fix it. With no command, opens the terminal app."""
    shared = context.ensure_object(Context)
    if context.invoked_subcommand is None:
        open_app(shared)


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a terminal's encoding may lack a stored character
    arguments = sys.argv[1:]
    valued = {name for option in root.params if not getattr(option, "is_flag", False) for name in option.opts}
    words = (word for before, word in zip(["", *arguments], arguments, strict=False) if before not in valued)
    may_fail = next((word for word in words if word in _MODULES), None) not in _NEVER_FAIL
    try:
        root.main(prog_name="honcho-inspector", standalone_mode=may_fail)
    except Exception as error:
        if not may_fail:
            click.echo(f"honcho-inspector: {_fit(str(error))}", err=True)
        elif sys.flags.dev_mode:
            raise
        else:
            sys.exit(f"Error: unexpected {_fit(repr(error)[:200])}. Run `doctor`; PYTHONDEVMODE=1 shows where.")
