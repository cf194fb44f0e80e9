"""SQLite: a write-ahead log, durable commits, and file locks between processes."""

import fcntl
import os
import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from sqlalchemy import URL, Connection, event

from voxgate.errors import SetupError, Unavailable
from voxgate.storage.database import WAIT_SECONDS, Database, DatabaseUnavailable, StillHeld
from voxgate.storage.prepared import run_on_driver
from voxgate.storage.tables import PERSONAL_TABLES, speakers

flush = getattr(os, "fdatasync", os.fsync)

PRAGMAS = (
    "journal_mode = WAL",
    "synchronous = FULL",
    "foreign_keys = ON",
    "secure_delete = ON",
    f"journal_size_limit = {16 * 1024 * 1024}",
)

# `secure_delete` misses a copy of a row that a rearranged page has left in its unused space; only a rewrite clears
# that. A scrub rewrites the whole file, or else the indexes, where nearly all such copies are, up to the sizes at
# which that holds up the doors for about half a second.
VACUUM_UP_TO_BYTES = 64 * 1024 * 1024
REINDEX_UP_TO_ROWS = 200_000
# Emptying the log needs a moment without readers. Writers wait during a try and go on between tries.
LOG_TRIES, LOG_TRY_MS = 25, 20


class SqliteDatabase(Database):
    BEGIN_SNAPSHOT = "BEGIN"
    BEGIN_WRITE = "BEGIN IMMEDIATE"

    def __init__(self, path: Path) -> None:
        self.path = path.resolve()
        # SQLite gives its log files the mode of the database file.
        if not self.path.exists():
            self.path.touch(mode=0o600)
        super().__init__(URL.create("sqlite", database=str(self.path)), timeout=WAIT_SECONDS)
        event.listen(self.engine, "connect", _configure)
        self._writing_thread = threading.Lock()
        self._writing_process = self._lock_file("write")
        self._log_holds_erased = True  # assumed at the start, since a crash may have interrupted a scrub

    @contextmanager
    def write_decision(self) -> Iterator[Connection]:
        """Waits for the disk after giving up its turn to write, so concurrent decisions share that wait."""
        with ExitStack() as turn:
            turn.enter_context(self._turn_to_write())
            with self.read() as connection:
                run_on_driver(connection, "PRAGMA synchronous = NORMAL")
                try:
                    with self._transaction(connection):
                        yield connection
                finally:
                    run_on_driver(connection, "PRAGMA synchronous = FULL")
                turn.close()
                self._flush_log()  # while the connection is open, so the log cannot be replaced

    @contextmanager
    def write_schema(self) -> Iterator[Connection]:
        """SQLite alters a table by copying and dropping it. With foreign keys on, that would delete related rows.

        So they are off during the transaction, and are checked before the commit if the schema has changed.
        """
        with self._turn_to_write(), self.read() as connection:
            run_on_driver(connection, "PRAGMA foreign_keys = OFF")
            try:
                with self._transaction(connection):
                    before = _schema_changes(connection)
                    yield connection
                    if _schema_changes(connection) != before:
                        _check_foreign_keys(connection)
            finally:
                run_on_driver(connection, "PRAGMA foreign_keys = ON")

    def _flush_log(self) -> None:
        try:
            # SQLite keeps no locks on the log, so closing our own descriptor releases none.
            log = os.open(f"{self.path}-wal", os.O_RDONLY)
            try:
                flush(log)
            finally:
                os.close(log)
        except OSError as error:
            raise sqlite3.OperationalError(f"the log could not be flushed: {error}") from error

    @contextmanager
    def lock(self, name: str, *, shared: bool = False, wait: bool = False) -> Iterator[StillHeld]:
        with self._lock_file(name) as file:
            try:
                fcntl.flock(file, (fcntl.LOCK_SH if shared else fcntl.LOCK_EX) | (0 if wait else fcntl.LOCK_NB))
                held = True
            except BlockingIOError:
                held = False
            yield lambda: held

    def take_turn(self, connection: Connection, name: str) -> None:
        """Not needed: SQLite has only one write transaction at a time."""

    def scrub(self) -> None:
        with suppress(DatabaseUnavailable):  # the deletion itself is committed, and the cause is logged
            if self.path.stat().st_size <= VACUUM_UP_TO_BYTES:
                self._vacuum()
            else:
                self._reindex()
        with suppress(DatabaseUnavailable):
            self._empty_log(LOG_TRIES)

    def finish_scrub(self) -> None:
        if self._log_holds_erased:
            self._empty_log(1)

    def compact(self) -> None:
        self._vacuum()
        if not self._empty_log(LOG_TRIES):
            raise Unavailable("A long reader, such as a backup, is keeping the old pages. Try again when it ends.")

    def _vacuum(self) -> None:
        with self._turn_to_write(), self.read() as connection:
            run_on_driver(connection, "VACUUM")

    def _reindex(self) -> None:
        names = [table.name for table in (speakers, *PERSONAL_TABLES)]
        spans = (f"SELECT (SELECT max(rowid) FROM {name}) - (SELECT min(rowid) FROM {name})" for name in names)
        with self.write() as connection:
            if sum(run_on_driver(connection, span).fetchall()[0][0] or 0 for span in spans) <= REINDEX_UP_TO_ROWS:
                for name in names:
                    run_on_driver(connection, f"REINDEX {name}")

    def _empty_log(self, tries: int) -> bool:
        self._log_holds_erased = True
        for _ in range(tries):
            with self._turn_to_write(), self.read() as connection:
                run_on_driver(connection, f"PRAGMA busy_timeout = {LOG_TRY_MS}")
                try:
                    is_blocked = run_on_driver(connection, "PRAGMA wal_checkpoint(TRUNCATE)").fetchall()[0][0]
                finally:
                    run_on_driver(connection, f"PRAGMA busy_timeout = {WAIT_SECONDS * 1000}")
                self._log_holds_erased = bool(is_blocked)
            if not is_blocked:
                return True
            time.sleep(LOG_TRY_MS / 1000)
        return False

    def close(self) -> None:
        super().close()
        self._writing_process.close()

    @contextmanager
    def _turn_to_write(self) -> Iterator[None]:
        """Writers queue in the kernel, which wakes the next at once; SQLite's busy handler would sleep and poll."""
        if not self._writing_thread.acquire(timeout=WAIT_SECONDS):
            raise DatabaseUnavailable
        try:
            fcntl.flock(self._writing_process, fcntl.LOCK_EX)
            try:
                yield
            finally:
                fcntl.flock(self._writing_process, fcntl.LOCK_UN)
        finally:
            self._writing_thread.release()

    def _lock_file(self, name: str) -> BinaryIO:
        return os.fdopen(os.open(f"{self.path}-{name}.lock", os.O_RDONLY | os.O_CREAT, 0o600), "rb", buffering=0)


def _schema_changes(connection: Connection) -> int:
    return int(run_on_driver(connection, "PRAGMA schema_version").fetchall()[0][0])


def _check_foreign_keys(connection: Connection) -> None:
    if dangling := run_on_driver(connection, "PRAGMA foreign_key_check").fetchall():
        table, _, parent, _ = dangling[0]
        raise SetupError(
            f"A row of {table} would refer to a missing row of {parent}, so nothing was changed. "
            "Run `voxgate check` with the voxgate that wrote the data."
        )


def _configure(connection: sqlite3.Connection, _record: object) -> None:
    for pragma in PRAGMAS:
        connection.execute(f"PRAGMA {pragma}")
