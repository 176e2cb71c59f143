"""A private SQLite file with ordered migrations, shared by threads and processes."""

import sqlite3
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from inspector.errors import DatabaseFailed, InspectorError, Invalid, Unavailable

type Parameters = Sequence[object] | dict[str, object]

_RESTORE = "Restore it from a backup, or move it away to start a new one."


class Database:
    """`migrations` are SQL scripts; the file's `user_version` counts those it has had."""

    def __init__(self, path: Path, name: str, application_id: int, migrations: Sequence[str], wait: float = 15) -> None:
        self.path = path
        self.wait = wait
        self._name = name
        self._application_id = application_id
        self._migrations = migrations
        self._local = threading.local()

    @contextmanager
    def read(self) -> Iterator[sqlite3.Connection]:
        """This thread's connection, with SQLite's errors put into words."""
        try:
            if not hasattr(self._local, "connection"):
                self._local.connection = self._open()
            yield self._local.connection
        except sqlite3.Error as error:
            raise self._explain(error) from error
        except UnicodeEncodeError as error:
            raise Invalid(f"{error.object[:60]!a} holds bytes that are not UTF-8 text. Type it again.") from error

    @contextmanager
    def parsing(self) -> Iterator[None]:
        """For turning rows into records. SQLite does not notice damage inside a value."""
        try:
            yield
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            raise self._failure("a record in it is damaged", _RESTORE) from error

    @contextmanager
    def write(self) -> Iterator[sqlite3.Connection]:
        """One transaction. An inner `write` joins the outer one."""
        with self.read() as connection:
            if connection.in_transaction:
                yield connection
            else:
                with _transaction(connection):
                    yield connection

    def rows(self, sql: str, parameters: Parameters = ()) -> list[Any]:
        with self.read() as connection:
            return connection.execute(sql, parameters).fetchall()

    def value(self, sql: str, parameters: Parameters = ()) -> Any:
        """The first column of the first row, or None."""
        return next((row[0] for row in self.rows(sql, parameters)), None)

    def run(self, sql: str, parameters: Parameters = ()) -> sqlite3.Cursor:
        with self.write() as connection:
            return connection.execute(sql, parameters)

    def wipe(self) -> None:
        """Leave no deleted text in free pages or in the write-ahead log."""
        with self.read() as connection:
            connection.execute("VACUUM")
            busy, *_ = connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
        if busy:
            raise Unavailable(f"Another program is reading {self.path}, so its log was not wiped. Purge again.")

    def _open(self) -> _Connection:
        try:
            self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            if not self.path.exists():
                self.path.touch(0o600)
        except OSError as error:
            raise Unavailable(f"Can't create the {self._name} {self.path}: {error.strerror}.") from error
        connection = sqlite3.connect(
            self.path, timeout=self.wait, autocommit=True, check_same_thread=False, factory=_Connection
        )
        if self._version(connection) < len(self._migrations):
            self._use_wal(connection)
            with _transaction(connection):
                for script in self._migrations[self._version(connection) :]:
                    connection.executescript(script)
                connection.execute(f"PRAGMA application_id = {self._application_id}")
                connection.execute(f"PRAGMA user_version = {len(self._migrations)}")
        connection.execute("PRAGMA synchronous = NORMAL")
        return connection

    def _use_wal(self, connection: sqlite3.Connection) -> None:
        # This pragma ignores the busy timeout, and two processes may meet here on a new file.
        deadline = time.monotonic() + self.wait
        while True:
            try:
                connection.execute("PRAGMA journal_mode = WAL")
                return
            except sqlite3.OperationalError as error:
                if error.sqlite_errorcode & 0xFF != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                    raise
                time.sleep(0.005)

    def _version(self, connection: sqlite3.Connection) -> int:
        version, owner, tables = connection.execute(
            "SELECT *, (SELECT count(*) FROM sqlite_schema) FROM pragma_user_version, pragma_application_id"
        ).fetchone()
        if tables and owner != self._application_id:
            raise Invalid(f"{self.path} is not a honcho-inspector {self._name}. Name another file.")
        if version > len(self._migrations):
            raise Invalid(f"The {self._name} {self.path} is from a newer honcho-inspector. Upgrade to open it.")
        return int(version)

    def _explain(self, error: sqlite3.Error) -> InspectorError:
        advice = {
            sqlite3.SQLITE_BUSY: "Another program holds it; try again when that has finished.",
            sqlite3.SQLITE_FULL: "Free some disk space.",
            sqlite3.SQLITE_CORRUPT: _RESTORE,
            sqlite3.SQLITE_NOTADB: "Check the path, or move the file away to start a new one.",
        }.get(getattr(error, "sqlite_errorcode", 0) & 0xFF, "Check the file, its permissions and its disk.")
        return self._failure(str(error), advice)

    def _failure(self, cause: str, advice: str) -> InspectorError:
        return DatabaseFailed(f"Can't use the {self._name} {self.path}: {cause}. {advice}")


class _Connection(sqlite3.Connection):
    def __del__(self) -> None:
        # A thread's connection ends with the thread; nobody else can know when to close it.
        with suppress(sqlite3.ProgrammingError):  # it never opened
            self.close()


@contextmanager
def _transaction(connection: sqlite3.Connection) -> Iterator[None]:
    connection.execute("BEGIN IMMEDIATE")
    try:
        yield
        connection.execute("COMMIT")
    finally:
        if connection.in_transaction:
            connection.execute("ROLLBACK")
