"""Opens the history's database, and turns every failure into an error whose text holds no part of the URL."""

import os
import sqlite3
import threading
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar

from platformdirs import user_state_path
from sqlalchemy import Table, create_engine, func, inspect, select
from sqlalchemy.engine import URL, Connection, Engine, make_url
from sqlalchemy.exc import ArgumentError, DBAPIError, SQLAlchemyError
from sqlalchemy.pool import NullPool, StaticPool

from integration.errors import HistoryError, NoDefaultLocationError
from integration.history import schema
from integration.util import clock
from integration.util.concurrency import CancelToken

T = TypeVar("T")

# How long to wait for another writer. A first load of 100,000 checks holds the lock for a few seconds.
WAIT_SECONDS = 20
# Older versions of SQLite take at most 999 parameters in a statement.
_ROWS_AT_ONCE = 900
_POLL_SECONDS = 0.1
_EXAMPLE = "Give one such as sqlite:////var/lib/history.db or postgresql://user:password@host/database"


class Database:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        # A database in memory has one connection for all threads, and SQLite's own waiting is slow.
        self._one_thread = threading.RLock()

    @classmethod
    def open(cls, url: str, may_create: bool) -> "Database | None":
        """An empty URL means the default file. None if there is no history yet, and none may be created."""
        with _as_history_error():
            location = _parsed(url) if url else _default_url(may_create)
            if location.get_backend_name() == "sqlite" and not _prepare_file(Path(location.database or ""), may_create):
                return None
            database = cls(_engine(location))
            return database if database._has_schema(may_create) else None

    @classmethod
    def in_memory(cls) -> "Database":
        database = cls(
            create_engine("sqlite://", future=True, poolclass=StaticPool, connect_args={"check_same_thread": False})
        )
        database._has_schema(may_create=True)
        return database

    @contextmanager
    def read(self) -> Iterator[Connection]:
        with _as_history_error(), self._transaction() as connection:
            yield connection

    @contextmanager
    def write(self) -> Iterator[Connection]:
        """A transaction that no other writer runs beside."""
        with _as_history_error(), self._transaction() as connection:
            connection.execute(schema.schema_version.update().values(version=schema.schema_version.c.version))
            yield connection

    @contextmanager
    def exclusive(self, name: str, cancel: CancelToken) -> Iterator[bool]:
        """Yields whether this process got the lock in time. It blocks no writer, and ends if the process dies."""
        if not self._engine.url.database:
            yield True
            return
        with ExitStack() as stack:
            with _as_history_error():
                try_lock = self._file_lock(name, stack) if self._is_sqlite else self._advisory_lock(name, stack)
                deadline = clock.monotonic() + WAIT_SECONDS
                while not (is_held := try_lock()) and clock.monotonic() < deadline and not cancel.reason:
                    clock.sleep(_POLL_SECONDS)
            yield is_held

    @property
    def _is_sqlite(self) -> bool:
        return self._engine.dialect.name == "sqlite"

    def _file_lock(self, name: str, stack: ExitStack) -> Callable[[], bool]:
        """An empty database beside the history, which SQLite locks in the way that suits the platform."""
        _prepare_file(path := Path(f"{os.path.realpath(self._engine.url.database or '')}.{name}.lock"), may_create=True)
        connection = stack.enter_context(closing(sqlite3.connect(path, timeout=0, isolation_level=None)))

        def try_lock() -> bool:
            try:
                connection.execute("BEGIN IMMEDIATE")
            except sqlite3.OperationalError as error:
                if error.sqlite_errorcode != sqlite3.SQLITE_BUSY:
                    raise
            return connection.in_transaction

        return try_lock

    def _advisory_lock(self, name: str, stack: ExitStack) -> Callable[[], bool]:
        """The lock is the transaction's, because a connection pooler may end a session between two."""
        connection = self._engine.connect()
        # Closing without a rollback cannot fail, even if the server has dropped the connection.
        stack.callback(connection.invalidate)
        query = select(func.pg_try_advisory_xact_lock(zlib.crc32(name.encode())))
        return lambda: bool(connection.execute(query).scalar())

    @contextmanager
    def _transaction(self) -> Iterator[Connection]:
        with self._one_thread, self._engine.begin() as connection:
            if not self._is_sqlite:
                # A connection pooler may refuse this as an option of the connection.
                connection.exec_driver_sql(f"SET LOCAL lock_timeout = '{WAIT_SECONDS}s'")
            yield connection

    def _has_schema(self, may_create: bool) -> bool:
        with self._transaction() as connection:
            version = _version(connection)
        if version is None and may_create:
            with self._transaction() as connection:
                # There is no row to lock yet, and two processes may be starting at once.
                connection.exec_driver_sql(
                    "BEGIN IMMEDIATE" if self._is_sqlite else "SELECT pg_advisory_xact_lock(7355)"
                )
                if (version := _version(connection)) is None:
                    schema.metadata.create_all(connection)
                    connection.execute(schema.schema_version.insert().values(version=schema.VERSION))
                    return True
        if version not in (None, schema.VERSION):
            raise HistoryError(
                f"its schema has version {version}, and this release knows version {schema.VERSION}. Upgrade the tool"
            )
        return version is not None


def next_id(connection: Connection, table: Table) -> int:
    return int(connection.execute(select(func.max(table.c.id))).scalar() or 0) + 1


def in_parts(items: Iterable[T]) -> Iterator[list[T]]:
    iterator = iter(items)
    return iter(lambda: list(islice(iterator, _ROWS_AT_ONCE)), [])


def execute_for_each(connection: Connection, statement: Any, rows: Sequence[dict[str, Any]]) -> None:
    """With no rows, SQLAlchemy would run the statement once without parameters."""
    if rows:
        connection.execute(statement, rows)


def _version(connection: Connection) -> int | None:
    if not inspect(connection).has_table(schema.schema_version.name):
        return None
    return connection.execute(select(schema.schema_version.c.version)).scalar()


def _parsed(url: str) -> URL:
    try:
        parsed = make_url(url)
    except (ArgumentError, ValueError):
        raise HistoryError(f"its URL is not valid. {_EXAMPLE}") from None
    if parsed.get_backend_name() in ("postgres", "postgresql"):
        # The extra installs this driver, whichever the URL names or SQLAlchemy's version prefers.
        parsed = parsed.set(drivername="postgresql+psycopg2")
    if parsed.get_backend_name() not in ("sqlite", "postgresql") or parsed.database in (None, "", ":memory:"):
        raise HistoryError(f"its URL names neither an SQLite file nor a PostgreSQL database. {_EXAMPLE}")
    return parsed


def _default_url(may_create: bool) -> URL:
    path = user_state_path("soda-collibra-sync", appauthor=False) / "history.db"
    if not path.is_absolute():
        raise NoDefaultLocationError("this user has no home directory")
    try:
        _prepare_file(path, may_create)
    except OSError as error:
        raise NoDefaultLocationError(f"{path} cannot be written ({error.strerror})") from None
    if may_create and not (os.access(path, os.W_OK) and os.access(path.parent, os.W_OK)):
        raise NoDefaultLocationError(f"{path} cannot be written")
    return URL.create("sqlite", database=str(path))


def _prepare_file(path: Path, may_create: bool) -> bool:
    """SQLite would create a file that every user can read."""
    if may_create and not os.path.lexists(path):
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        path.touch(mode=0o600)
    return os.path.lexists(path)


def _engine(url: URL) -> Engine:
    limits: dict[str, object] = {"timeout": WAIT_SECONDS}
    if url.get_backend_name() != "sqlite":
        # The keepalive probes end the wait for a server that has gone silent.
        limits = dict.fromkeys(("connect_timeout", "keepalives_idle"), WAIT_SECONDS)
        limits |= {"keepalives_interval": 5, "keepalives_count": 4, "tcp_user_timeout": 2000 * WAIT_SECONDS}
    try:
        # A run uses the database a few times, minutes apart, so it keeps no connection open.
        return create_engine(url, future=True, poolclass=NullPool, hide_parameters=True, connect_args=limits)
    except ImportError:
        raise HistoryError("its driver is not installed. Install soda-collibra-sync[postgres]") from None


@contextmanager
def _as_history_error() -> Iterator[None]:
    try:
        yield
    except DBAPIError as error:
        raise HistoryError(_cause(error.orig)) from None
    except sqlite3.Error as error:
        raise HistoryError(_cause(error)) from None
    except OSError as error:
        raise HistoryError(error.strerror or type(error).__name__) from None
    except (SQLAlchemyError, ValueError, TypeError, OverflowError) as error:
        # SQLite does not enforce the types of columns, so a damaged row can hold any value.
        raise HistoryError(f"it cannot be read or written ({type(error).__name__})") from None


def _cause(error: BaseException | None) -> str:
    """PostgreSQL's messages name the host and the user, so only the kind of error is passed on."""
    if isinstance(error, sqlite3.Error):
        return str(error)
    if getattr(error, "pgcode", None) or getattr(error, "sqlstate", None):
        return f"the server answered {type(error).__name__}"
    return "the server cannot be reached, or refused the credentials or the database's name"
