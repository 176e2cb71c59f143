"""Listing and searching a workspace, and asking its dialectic."""

from itertools import islice

import click

from inspector.cli.common import Context, columns, command, local_time, note, paint
from inspector.model import LEVELS, Level
lazy from inspector.codec import plain
lazy from inspector.service import Service
lazy from inspector.service.snippets import within
lazy from inspector.text import one_line

SHOWN_HITS = 20
limit_option = click.option("--limit", type=click.IntRange(0, 10**9), metavar="N", help="At most so many.")
observer_option = click.option("--observer", metavar="PEER", help="Whose view of the peer. The agent's by default.")


@command()
def workspaces(context: Context) -> None:
    """List the workspaces."""
    names = Service(context.config).workspaces()
    context.show([{"type": "workspace", "id": name} for name in names], map(paint, names))


@command()
def peers(context: Context) -> None:
    """List the peers."""
    found = context.service.peers()
    context.show(found, (paint(peer.id) for peer in found))


@command()
@click.option("--peer", metavar="PEER", help="Only this peer's.")
def sessions(context: Context, peer: str | None) -> None:
    """List the sessions, with their peers."""
    found = context.service.sessions(peer)
    context.show(found, columns([(session.id, ", ".join(session.peers)) for session in found]))


@command()
@click.argument("session")
@limit_option
def messages(context: Context, session: str, limit: int | None) -> None:
    """List a session's messages, oldest first."""
    found = list(islice(context.service.messages(session), limit))
    context.show(found, columns([(local_time(said.created_at), said.peer, said.content) for said in found]))


@command()
@click.argument("query")
@click.option("--peer", metavar="PEER", help="Only what was said in this peer's sessions.")
@limit_option
@click.option("--max-tokens", type=click.IntRange(1), metavar="N", help="Only as many hits as fit in this.")
def search(context: Context, query: str, peer: str | None, limit: int | None, max_tokens: int | None) -> None:
    """Search what was said."""
    brief = limit is None and max_tokens is None and not context.json
    hits = context.service.search(query, peer, SHOWN_HITS + 1 if brief else limit)
    kept = within(hits.messages[: SHOWN_HITS if brief else None], query, max_tokens)

    def record(message: object, line: str) -> dict[str, object]:
        snippet = line.partition("] ")[2]
        # Under a budget, a long message must not bring its whole text along.
        return {**plain(message), "snippet": snippet} | ({"content": snippet} if max_tokens else {})

    context.show([record(*hit) for hit in kept], (paint(line) for _, line in kept))
    note(hits.note)
    if brief and len(hits.messages) > SHOWN_HITS:
        note(f"These are the best {SHOWN_HITS}. --limit shows more.")
    elif not kept and not context.json:
        note("No hit fits in --max-tokens." if hits.messages else f"No message matches {one_line(query)[:60]!r}.")


@command()
@click.argument("peer")
@click.argument("question")
@click.option("--level", type=click.Choice(LEVELS, case_sensitive=False), help="Higher is slower and costs more.")
@observer_option
def ask(context: Context, peer: str, question: str, level: Level | None, observer: str | None) -> None:
    """Put a question about a peer to the dialectic."""
    scope = context.service.scope(peer, observer)
    level = level or context.config.settings.dialectic_reasoning_level
    answer = context.service.ask(scope, question, level)
    context.show({**scope._asdict(), "question": question, "level": level, "answer": answer}, [paint(answer)])
    if not answer:
        note(f"The answer is empty: memory holds nothing on that in {scope}.")
