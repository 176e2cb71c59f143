"""A whole workspace into one file."""

import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import batched, permutations, product
from pathlib import Path
from threading import Lock

from inspector.errors import Invalid, NotFound, Unavailable
from inspector.files import replacing
from inspector.model import BATCH, Card, Conclusion, Message, Peer, Progress, Scope, Session, no_progress
from inspector.service.core import EVERYTHING, Service
from inspector.service.parallel import side_by_side
from inspector.service.transfer.records import KINDS, VERSION, Counts, Record, as_line
from inspector.service.transfer.server import patiently

TRIES = 3
_RANKS = {kind: rank for rank, kind in enumerate(KINDS.values())}


def export(service: Service, path: Path, progress: Progress = no_progress) -> Counts:
    try:
        _check_target(service, path)
        with closing(_Spool(progress)) as spool:
            _gather(service, spool)
            counts = spool.counts()
            header = {"type": "export", "version": VERSION, "workspace": service.place.workspace}
            with replacing(path) as file:
                file.buffer.write(as_line(header | {"counts": counts._asdict()}).encode())
                file.buffer.writelines(map(str.encode, spool.lines()))
        path.chmod(0o600)
    except OSError as error:
        raise Unavailable(f"Can't write {path}: {error.strerror}. Check the folder and its free space.") from error
    except sqlite3.Error as error:
        raise Unavailable(f"Can't gather the export: {error}. Free some space in the temporary folder.") from error
    return counts


def all_pairs_up_to(service: Service) -> int:
    """No request lists cards, so each pair of peers costs one. With more peers than this, only pairs that have met."""
    return 100 if service.derives else 500


class _Spool:
    """Lines in a private file that vanishes with the process. They are read in one order and written in another."""

    def __init__(self, progress: Progress) -> None:
        self.total = 0
        self._done = 0
        self._progress = progress
        self._lock = Lock()
        self._db = sqlite3.connect("", check_same_thread=False)
        self._db.execute("CREATE TABLE lines (kind, part, line)")
        self._db.execute("CREATE INDEX parts ON lines (kind, part)")

    def add(self, records: Iterable[Record], part: int = 0) -> int:
        """Conclusions are sorted by date, and anything else by `part`."""
        rows = [
            (_RANKS[type(row)], row.created_at[:-1] if isinstance(row, Conclusion) else part, as_line(row))
            for row in records
        ]
        with self._lock:
            self._db.executemany("INSERT INTO lines VALUES (?, ?, ?)", rows)
            self._done += len(rows)
            self._progress(min(self._done, self.total), self.total)
        return len(rows)

    def drop(self, kind: type[Record], part: int | None = None) -> None:
        with self._lock:
            sql = "DELETE FROM lines WHERE kind = :kind" + ("" if part is None else " AND part = :part")
            self._done -= self._db.execute(sql, {"kind": _RANKS[kind], "part": part}).rowcount

    def counts(self) -> Counts:
        found = dict(self._db.execute("SELECT kind, count(*) FROM lines GROUP BY kind"))
        return Counts(*(found.get(rank, 0) for rank in _RANKS.values()))

    def lines(self) -> Iterator[str]:
        for kind, rank in _RANKS.items():
            order = "DESC" if kind is Conclusion else "ASC"  # those arrive newest first
            sql = f"SELECT line FROM lines WHERE kind = ? ORDER BY part, rowid {order}"
            yield from (line for (line,) in self._db.execute(sql, [rank]))

    def close(self) -> None:
        self._db.close()


def _check_target(service: Service, path: Path) -> None:
    if path.exists() and not path.is_file():
        raise Invalid(f"{path} is a folder or a device. Name a file, such as {service.place.workspace}.jsonl.")
    ours = [service.config.journal, *([] if service.derives else [Path(service.place.server)])]
    taken = path.resolve() in {Path(f"{each.resolve()}{end}") for each in ours for end in ("", "-wal", "-shm")}
    if not taken and path.exists():
        with path.open("rb") as file:
            taken = file.read(16) == b"SQLite format 3\0"
    if taken:
        raise Invalid(f"{path} is a store, a journal or another database, so it was left alone. Name another file.")


def _gather(service: Service, spool: _Spool) -> None:
    """What refers to others is read first, so that all it names is in the file even if an agent writes meanwhile."""
    backend = service.backend
    if not patiently(backend.exists)():
        raise NotFound(f"{service.place.server} has no workspace {service.place.workspace}. Choose one with -w.")
    met = patiently(_conclusions)(service, spool)
    numbered = list(enumerate(patiently(backend.sessions)()))
    sessions = side_by_side(lambda each: patiently(_session)(service, spool, *each), numbered, service.derives)
    peers = patiently(backend.peers)()
    spool.add(peers)
    scopes = _card_scopes(service, peers, sessions, met)
    for batch in batched(scopes, 10 * BATCH, strict=False):
        cards: list[Card] = side_by_side(patiently(service.card), batch, service.derives)
        spool.add(card for card in cards if card.lines)


def _conclusions(service: Service, spool: _Spool) -> set[Scope]:
    scopes: set[Scope] = set()
    for _ in range(TRIES):
        spool.drop(Conclusion)
        spool.total = before = service.count()
        read = 0
        for page in service.backend.conclusions(EVERYTHING):
            read += spool.add(page)
            scopes.update(row.scope for row in page)
        after = service.count()
        if min(before, after) <= read <= max(before, after):
            return scopes
    raise _mismatch(service, f"{after:,} conclusions", read)


def _session(service: Service, spool: _Spool, number: int, session: Session) -> Session:
    backend = service.backend
    for _ in range(TRIES):
        spool.drop(Message, number)
        before = backend.count_messages(session.id)
        spool.total += before
        pages = batched(backend.messages(session.id), BATCH, strict=False)
        read = sum(spool.add(page, number) for page in pages)
        if read >= before:  # messages are only ever added
            session = session._replace(peers=tuple(backend.members(session.id)))
            spool.add([session], number)
            return session
    raise _mismatch(service, f"{before:,} messages in {session.id}", read)


def _card_scopes(service: Service, peers: list[Peer], sessions: list[Session], met: set[Scope]) -> Iterable[Scope]:
    names = [peer.id for peer in peers]
    if len(names) <= all_pairs_up_to(service):
        return map(Scope._make, product(names, names))
    together = {Scope(*pair) for session in sessions for pair in permutations(session.peers, 2)}
    return sorted({*met, *together, *(Scope(name, name) for name in names)})


def _mismatch(service: Service, expected: str, read: int) -> Unavailable:
    return Unavailable(
        f"{service.place.server} counts {expected} but listed {read:,}, so no file was written."
        " Export again when less is being written to it."
    )
