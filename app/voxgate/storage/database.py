"""Connections and transactions, alike on SQLite and PostgreSQL. Any failure of the database becomes a 503."""

import logging
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Any, ClassVar

from sqlalchemy import URL, Connection, Table, create_engine, exc

from voxgate.deadline import check_deadline
from voxgate.errors import Unavailable
from voxgate.storage.prepared import run_on_driver

log = logging.getLogger(__name__)

# How long a request waits for a connection, a lock or its turn to write before it gets a 503. A door waits 10 s.
WAIT_SECONDS = 4.0
# The limit on what may rightly be slow: another replica's start, or a backup or restore that waits for its pipe.
LONG_WAIT_SECONDS = 600.0
# Per worker: enough for its recognition and enrolment threads, few enough for PostgreSQL's default limit.
POOL_SIZE, POOL_OVERFLOW = 6, 4

StillHeld = Callable[[], bool]


class DatabaseUnavailable(Unavailable):
    code, title = "database_unavailable", "The database is not available"

    def __init__(self, cause: object) -> None:
        super().__init__("The database is down, full or too busy; the service's log has the cause. Try again shortly.")
        self.cause = cause
        """For the operator alone, since it may name hosts and files."""


class Database(ABC):
    """Connections are in autocommit, so a lone read costs one statement; transactions are begun explicitly."""

    BEGIN_SNAPSHOT: ClassVar[str]
    BEGIN_WRITE: ClassVar[str]

    def __init__(self, url: URL, **connect_args: Any) -> None:
        self.engine = create_engine(
            url,
            connect_args=connect_args,
            isolation_level="AUTOCOMMIT",
            pool_size=POOL_SIZE,
            max_overflow=POOL_OVERFLOW,
            pool_timeout=WAIT_SECONDS,
            pool_use_lifo=True,
            hide_parameters=True,
        )
        self._driver: Any = self.engine.dialect.loaded_dbapi
        self.last_good_write: float | None = None
        """By `time.monotonic`; None if the database has failed since."""

    @contextmanager
    def read(self) -> Iterator[Connection]:
        """A connection on which each statement sees the latest commit."""
        try:
            with self.engine.connect() as connection:
                try:
                    yield connection
                except self._driver.OperationalError:  # from a `Prepared` statement, which the pool does not see
                    connection.invalidate()
                    self.engine.dispose()
                    raise
        except (exc.DBAPIError, exc.TimeoutError, self._driver.Error) as error:
            cause = getattr(error, "orig", error)
            if isinstance(cause, self._driver.IntegrityError | self._driver.ProgrammingError | self._driver.DataError):
                raise  # our own mistake, which trying again would not mend
            raise self._failure(cause) from error

    @contextmanager
    def snapshot(self) -> Iterator[Connection]:
        """A connection on which all statements see the same snapshot of the data."""
        with self.read() as connection:
            run_on_driver(connection, self.BEGIN_SNAPSHOT)
            yield connection

    @contextmanager
    def write(self) -> Iterator[Connection]:
        """A transaction that is durable when the block ends, and rolled back if it raises."""
        with self._turn_to_write(), self.read() as connection, self._transaction(connection):
            yield connection

    def write_decision(self) -> AbstractContextManager[Connection]:
        """Like `write`, but it may stay committed if the disk then fails; the error still reaches the caller."""
        return self.write()

    def write_schema(self) -> AbstractContextManager[Connection]:
        """Like `write`, for a transaction that also alters tables."""
        return self.write()

    @abstractmethod
    def lock(self, name: str, *, shared: bool = False, wait: bool = False) -> AbstractContextManager[StillHeld]:
        """A lock across all processes that use this database, freed if its holder dies.

        Yields a function that says whether it is held: it may not have been granted, or may have been lost.
        With `wait`, it raises DatabaseUnavailable if the lock is not granted within LONG_WAIT_SECONDS.
        """

    @abstractmethod
    def take_turn(self, connection: Connection, name: str) -> None:
        """Take a lock of this name for the rest of the write transaction, waiting for any other that holds it."""

    def wait_for_tables(self, connection: Connection, tables: Sequence[Table]) -> None:
        """In a write transaction, wait as a write to each of these would. On SQLite, beginning it has done so."""
        return

    @abstractmethod
    def scrub(self) -> None:
        """Clear what has been deleted from the database's files, as far as can be done without holding up a door."""

    @abstractmethod
    def finish_scrub(self) -> None:
        """Do what a long reader or a crash kept `scrub` from doing."""

    @abstractmethod
    def compact(self) -> None:
        """Rewrite the files without the space of deleted rows. Writers wait until it ends."""

    def close(self) -> None:
        self.engine.dispose()

    def _failure(self, cause: object) -> DatabaseUnavailable:
        self.last_good_write = None
        log.error("The database failed: %s", cause)
        return DatabaseUnavailable(cause)

    @contextmanager
    def _transaction(self, connection: Connection) -> Iterator[None]:
        run_on_driver(connection, self.BEGIN_WRITE)
        try:
            yield
            check_deadline()  # a door that has given up must not have a match recorded, or sent to a webhook
        except BaseException:
            if not connection.invalidated:
                connection.connection.rollback()
            raise
        connection.connection.commit()
        self.last_good_write = time.monotonic()

    def _turn_to_write(self) -> AbstractContextManager[None]:
        return nullcontext()
