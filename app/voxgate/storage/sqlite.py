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
from voxgate.storage.database import LONG_WAIT_SECONDS, WAIT_SECONDS, Database, StillHeld
from voxgate.storage.files import create_for_service, flush
from voxgate.storage.prepared import run_on_driver
from voxgate.storage.sqlite_pages import PageFile, Stray

OLDEST_VERSION = (3, 35)  # for RETURNING

PRAGMAS = (
    "journal_mode = WAL",
    "synchronous = FULL",
    "fullfsync = ON",  # on macOS, where a plain fsync does not reach the disk
    "foreign_keys = ON",
    "secure_delete = ON",
    "temp_store = MEMORY",  # or rows would spill into files outside the data folder
    f"journal_size_limit = {16 * 1024 * 1024}",
)

# The pauses between tries for a file lock, which cannot be waited for with a time limit.
SHORTEST_PAUSE_SECONDS, LONGEST_PAUSE_SECONDS = 0.0001, 0.002
# Up to this size an erasure waits for the search for stray copies. A larger file is searched just after the answer.
SCRUB_AT_ONCE_UP_TO_BYTES = 2**30
# Writers wait while this many pages are wiped, and go on before the next.
PAGES_AT_ONCE = 512
# Emptying the log needs a moment without readers. Writers wait during a try and go on between tries.
LOG_TRIES, LOG_TRY_MS = 25, 20


class LogInUse(Unavailable):
    def __init__(self) -> None:
        super().__init__("A long reader, such as a backup, is keeping the old pages. Try again when it ends.")


class SqliteDatabase(Database):
    BEGIN_SNAPSHOT = "BEGIN"
    BEGIN_WRITE = "BEGIN IMMEDIATE"

    def __init__(self, path: Path) -> None:
        if sqlite3.sqlite_version_info < OLDEST_VERSION:
            raise SetupError(
                f"This Python has SQLite {sqlite3.sqlite_version}, and voxgate needs 3.35 or later. "
                "Use a newer Python or system library, or PostgreSQL through VOXGATE_DATABASE_URL."
            )
        self.path = path.resolve()
        create_for_service(self.path)  # SQLite gives its log files the mode and the owner of this one
        super().__init__(URL.create("sqlite", database=str(self.path)), timeout=WAIT_SECONDS)
        event.listen(self.engine, "connect", _configure)
        self._writing_thread = threading.Lock()
        self._writing_process = self._lock_file("write")
        self._scrubbing = threading.Lock()
        self._holds_erased = True  # assumed at the start, since a crash may have interrupted a scrub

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
                    before = _pragma(connection, "schema_version")
                    yield connection
                    if _pragma(connection, "schema_version") != before:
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
            held = _flock(file, fcntl.LOCK_SH if shared else fcntl.LOCK_EX, LONG_WAIT_SECONDS if wait else 0)
            if wait and not held:
                raise self._failure(f"another process has held the lock {name!r} for {LONG_WAIT_SECONDS:g} s")
            yield lambda: held

    def take_turn(self, connection: Connection, name: str) -> None:
        """Not needed: SQLite has only one write transaction at a time."""

    def scrub(self) -> None:
        with suppress(Unavailable), self._scrubbing:  # the deletion itself is committed, and `finish_scrub` will retry
            self._holds_erased = True
            if self.path.stat().st_size <= SCRUB_AT_ONCE_UP_TO_BYTES:
                self._wipe_strays(LOG_TRIES)
            else:
                with self._turn_with_empty_log(LOG_TRIES):
                    pass

    def finish_scrub(self) -> None:
        with self._scrubbing:
            if self._holds_erased:
                self._wipe_strays(1)

    def compact(self) -> None:
        """VACUUM copies the whole database to a temporary file, which must stay in the database's own folder."""
        folder = str(self.path.parent).replace("'", "''")
        with self._turn_to_write(), self.read() as connection:
            run_on_driver(connection, "PRAGMA temp_store = FILE")
            run_on_driver(connection, f"PRAGMA temp_store_directory = '{folder}'")
            try:
                run_on_driver(connection, "VACUUM")
            finally:
                run_on_driver(connection, "PRAGMA temp_store_directory = ''")
                run_on_driver(connection, "PRAGMA temp_store = MEMORY")
        with self._turn_with_empty_log(LOG_TRIES):
            pass

    def close(self) -> None:
        super().close()
        self._writing_process.close()

    def _wipe_strays(self, tries: int) -> None:
        try:
            file, strays = self._find_strays(tries)
            for start in range(0, len(strays), PAGES_AT_ONCE):
                time.sleep(LONGEST_PAUSE_SECONDS)  # lets waiting writers go first
                with self._turn_with_empty_log(tries) as connection, self._transaction(connection):
                    if Path(f"{self.path}-wal").stat().st_size:
                        raise LogInUse  # a program other than voxgate has just written
                    file.wipe(strays[start : start + PAGES_AT_ONCE])
                    # A connection could write a page back from its cache, gap and all. So this one drops its cache,
                    # and commits a write, which makes every other do the same.
                    run_on_driver(connection, "PRAGMA shrink_memory")
                    run_on_driver(connection, "PRAGMA user_version = 0")
        except OSError as error:
            raise self._failure(error) from error
        self._holds_erased = False

    def _find_strays(self, tries: int) -> tuple[PageFile, list[Stray]]:
        """Writers go on meanwhile. A reader that began on an empty log keeps their pages out of the database file."""
        with ExitStack() as reading:
            with self._turn_with_empty_log(tries):
                connection = reading.enter_context(self.snapshot())
                roots = run_on_driver(connection, "SELECT rootpage FROM sqlite_master WHERE rootpage > 1").fetchall()
            page_bytes, auto_vacuum = (_pragma(connection, name) for name in ("page_size", "auto_vacuum"))
            file = PageFile(self.path, page_bytes)
            # With auto_vacuum, which voxgate never sets, a page's first byte does not tell what kind it is.
            return file, [] if auto_vacuum else list(file.find_strays(root for (root,) in roots))

    @contextmanager
    def _turn_with_empty_log(self, tries: int) -> Iterator[Connection]:
        """The turn to write, with every commit in the database file itself. Raises LogInUse."""
        for _ in range(tries):
            with self._turn_to_write(), self.read() as connection:
                run_on_driver(connection, f"PRAGMA busy_timeout = {LOG_TRY_MS}")
                try:
                    is_blocked = _pragma(connection, "wal_checkpoint(TRUNCATE)")
                finally:
                    run_on_driver(connection, f"PRAGMA busy_timeout = {round(WAIT_SECONDS * 1000)}")
                if not is_blocked:
                    yield connection
                    return
            time.sleep(LOG_TRY_MS / 1000)
        raise LogInUse

    @contextmanager
    def _turn_to_write(self) -> Iterator[None]:
        """Writers queue here, and not in SQLite's busy handler, whose pauses grow to a tenth of a second."""
        give_up_at = time.monotonic() + WAIT_SECONDS
        with ExitStack() as turn:
            if self._writing_thread.acquire(timeout=WAIT_SECONDS):
                turn.callback(self._writing_thread.release)
                if _flock(self._writing_process, fcntl.LOCK_EX, give_up_at - time.monotonic()):
                    turn.callback(fcntl.flock, self._writing_process, fcntl.LOCK_UN)
                    yield
                    return
            raise self._failure(f"another writer has held it for {WAIT_SECONDS:g} s")

    def _lock_file(self, name: str) -> BinaryIO:
        create_for_service(file := Path(f"{self.path}-{name}.lock"))
        return file.open("rb", buffering=0)


def _flock(file: BinaryIO, kind: int, wait_seconds: float) -> bool:
    give_up_at, pause = time.monotonic() + wait_seconds, SHORTEST_PAUSE_SECONDS
    while True:
        with suppress(BlockingIOError):
            fcntl.flock(file, kind | fcntl.LOCK_NB)
            return True
        if time.monotonic() >= give_up_at:
            return False
        time.sleep(pause)
        pause = min(1.5 * pause, LONGEST_PAUSE_SECONDS)


def _pragma(connection: Connection, name: str) -> int:
    return int(run_on_driver(connection, f"PRAGMA {name}").fetchall()[0][0])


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
