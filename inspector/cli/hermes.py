"""What Hermes runs."""

import click

lazy from inspector.hosts.hermes.server import serve


@click.command("serve-hermes")
def serve_hermes() -> None:
    """Answer the Hermes plugin's calls, as JSON lines on stdin and stdout."""
    serve()
