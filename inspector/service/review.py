"""The review queue: what looks wrong in a peer's memory, and the user's decisions about it."""

from collections.abc import Collection, Iterator, Mapping, Sequence

from inspector.errors import Invalid, NotFound
from inspector.journal.changes import Change
from inspector.journal.notes import Notes
from inspector.model import Card, Conclusion, Omission, Progress, Scope, Where, no_progress
from inspector.redact import secrets
from inspector.service import edits
from inspector.service.core import Service
from inspector.service.detect.findings import Finding, finding, key_of
from inspector.service.parallel import side_by_side
from inspector.service.returned import verdicts
from inspector.service.snippets import snippet
from inspector.text import count
lazy from inspector.service.detect.contradictions import contradictions
lazy from inspector.service.detect.duplicates import duplicates
lazy from inspector.service.detect.judge import Judge
lazy from inspector.service.detect.noise import noise
lazy from inspector.service.detect.peers import split_peers
lazy from inspector.service.detect.similar import similar

_ROTATE = "Rotate it: whoever could read this memory may have it."


def review(
    service: Service, kind: str, peer: str | None, progress: Progress = no_progress, *, models: bool = True
) -> Iterator[Finding]:
    """Findings as they come, less those dismissed. `ranked` orders them. Only `peers` needs no peer.

    Without `models`, contradictions are found by rules alone even if the semantic extra is installed.
    """
    judge = (
        _judge(service) if kind == "similar" or (kind == "contradictions" and models and Judge.available()) else None
    )
    rows = _rows(service, None if kind == "peers" else service.peer(peer), progress)
    match kind:
        case "duplicates":
            found = duplicates(rows, progress)
        case "similar" if judge:
            found = similar(rows, judge, progress)
        case "contradictions":
            found = contradictions(rows, progress, judge)
        case "noise":
            found = noise(rows, progress)
        case "secrets":
            found = _secrets(service, service.peer(peer), rows, progress)
        case "returned":
            found = _returned(service, [*rows, *service.cards(service.peer(peer))])
        case "orphans":
            found = _orphans(service, rows)
        case "peers":
            found = _peers(service, rows)
        case _:
            raise Invalid(f"There is no review of {kind!r}.")
    dismissed = _dismissals(service).all()
    return (each for each in found if each.key not in dismissed)


def ranked(service: Service, findings: Collection[Finding]) -> list[Finding]:
    """What is injected most comes first; then the largest."""
    told = service.journal.turns.injections(service.place)

    def weight(each: Finding) -> tuple[int, int]:
        return sum(told[one].times for one in each.ids if one in told), len(each.ids)

    return sorted(findings, key=weight, reverse=True)


def dismiss(service: Service, findings: Collection[Finding]) -> None:
    """For good, in this workspace."""
    _dismissals(service).update({each.key: True for each in findings})


def conclusions_of(service: Service, ids: Sequence[str]) -> list[Conclusion]:
    """Those of a finding's ids that are conclusions and still exist, in its order."""
    rows = {row.id: row for row in service.find(ids)}
    return [rows[one] for one in ids if one in rows]


def keep_best(service: Service, findings: Collection[Finding], progress: Progress = no_progress) -> Change:
    """Delete all but the `keep` of each finding, as one change. A group whose best is gone is left alone."""
    alive = {row.id: row for row in service.find({one for each in findings for one in each.ids})}
    groups = [each for each in findings if each.keep in alive]
    going = {one: each for each in groups for one in each.ids if one != each.keep and one in alive}
    if not going:
        raise NotFound("Nothing is left to delete there. Run the review again.")
    twins = {one: each.keep for one, each in going.items() if each.keep and each.kind in ("duplicates", "similar")}
    return edits.delete(service, [alive[one] for one in going], progress, twins)


def _dismissals(service: Service) -> Notes:
    return service.journal.notes(" ".join(["dismissed", *service.place]))


def _rows(service: Service, peer: str | None, progress: Progress) -> list[Conclusion]:
    rows, total = list[Conclusion](), service.count(Where(peer))
    for page in service.pages(Where(peer)):
        rows += page
        progress(len(rows), total)
    return rows


class _Memo:
    def __init__(self, notes: Notes) -> None:
        self._notes = notes

    def verdicts(self, keys: Collection[str]) -> dict[str, str]:
        return self._notes.some(keys)

    def remember(self, verdicts: Mapping[str, str]) -> None:
        self._notes.update(verdicts)


def _judge(service: Service) -> Judge:
    settings = service.config.settings
    return Judge(settings.embedding_model, settings.entailment_model, _Memo(service.journal.notes("verdict")))


def _secrets(service: Service, peer: str, rows: Sequence[Conclusion], progress: Progress) -> Iterator[Finding]:
    patterns = service.config.settings.redact_patterns

    def look(text: str, name: str, where: str, advice: str) -> Iterator[Finding]:
        if found := secrets(text, patterns):
            kinds = " and ".join(dict.fromkeys(secret.kind for secret in found))
            masked = snippet(service.redacted(text), "redacted")
            reason = f"{where} holds a secret ({kinds}). {advice} {_ROTATE}"
            yield Finding("secrets", (name,), reason, None, (masked,), key_of("secrets", where, name, masked))

    for done, row in enumerate(rows):
        if not done % 2000:
            progress(done, len(rows))
        yield from look(row.content, row.id, "This conclusion", "Purge it.")
    for card in service.cards(peer):
        for line in card.lines:
            yield from look(line, _card_id(card), f"The card of {card.scope}", "Edit the card.")
    sessions = service.sessions(peer, members=False)
    advice = "Honcho can delete a message only with its whole session." if service.derives else "Messages are kept."
    for done, session in enumerate(sessions):
        progress(done, len(sessions))
        for said in service.backend.messages(session.id):
            yield from look(said.content, said.id, f"A message of {said.peer} in session {session.id}", advice)


def _returned(service: Service, records: Sequence[Conclusion | Card]) -> Iterator[Finding]:
    def reason(change: int) -> str:
        return f"Change {change} removed this, and it has been derived again. It is not injected."

    rows = {row.id: row for row in records if isinstance(row, Conclusion)}
    for name, (why, removal) in verdicts(service.journal, service.place, list(rows.values())).items():
        if why is Omission.RETURNED:
            yield finding("returned", [rows[name]], reason(removal.change))
    for card in (record for record in records if isinstance(record, Card)):
        for line, (_, removal) in verdicts(service.journal, service.place, [card]).items():
            words = f"On the card of {card.scope}: {reason(removal.change)}"
            yield Finding("returned", (_card_id(card),), words, None, (line,), key_of("returned", *card.scope, line))


def _orphans(service: Service, rows: Sequence[Conclusion]) -> Iterator[Finding]:
    known = {None, *(session.id for session in service.sessions(members=False))}
    lost: dict[str, list[Conclusion]] = {}
    for row in rows:
        if row.session not in known:
            lost.setdefault(str(row.session), []).append(row)
    for session, group in lost.items():
        reason = f"Session {session} is gone, so the source of {count(len(group), 'conclusion')} can't be checked."
        yield finding("orphans", group, reason, pattern=session)


def _peers(service: Service, rows: Sequence[Conclusion]) -> Iterator[Finding]:
    peers, ai = service.peers(), service.identity().ai
    watchers = [ai] if service.has_peer(ai) else []
    scopes = {Scope(observer, peer.id) for peer in peers for observer in (peer.id, *watchers)} | {
        row.scope for row in rows
    }
    cards = [card for card in side_by_side(service.card, sorted(scopes), service.derives) if card.lines]
    members = {session.id: session.peers for session in service.sessions()}
    return split_peers(peers, cards, rows, members, watchers)


def _card_id(card: Card) -> str:
    return f"card:{card.observer}/{card.observed}"
