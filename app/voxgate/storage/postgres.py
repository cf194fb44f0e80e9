"""PostgreSQL: row locks order the writers, and advisory locks stand between replicas."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from sqlalchemy import URL, Connection, Table, bindparam, event, func, select, text

from voxgate.errors import SetupError
from voxgate.storage.database import LONG_WAIT_SECONDS, WAIT_SECONDS, Database, StillHeld
from voxgate.storage.prepared import Prepared, run_on_driver
from voxgate.storage.tables import metadata

# So that a server that has vanished gives a 503 in seconds. The URL's own values win.
TIMEOUTS = {"connect_timeout": 3, "tcp_user_timeout": 10_000, "keepalives_idle": 10}
# So that the server frees the locks of a replica that has frozen or vanished. The URL's own `options` win.
SERVER_TIMEOUTS = {
    "idle_in_transaction_session_timeout": "15s",
    "tcp_keepalives_idle": "10s",
    "tcp_keepalives_interval": "2s",
    "tcp_keepalives_count": "3",
    "tcp_user_timeout": "20s",
}

_SET_UNLESS_GIVEN = """
    SELECT set_config(name, value, false) FROM unnest(%s::text[], %s::text[]) AS wanted(name, value)
    JOIN pg_settings USING (name) WHERE source != 'client'
"""
_MAY_PAUSE = f"SET LOCAL idle_in_transaction_session_timeout = '{LONG_WAIT_SECONDS:g}s'"
_FILE_OF_TABLE = text("SELECT pg_relation_filenode(CAST(:name AS regclass))")
_TAKE_TURN = Prepared(select(func.pg_advisory_xact_lock(func.hashtextextended(bindparam("name"), 0))))


class PostgresDatabase(Database):
    BEGIN_SNAPSHOT = f"BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; {_MAY_PAUSE}"
    BEGIN_WRITE = "BEGIN ISOLATION LEVEL READ COMMITTED"

    def __init__(self, url: URL) -> None:
        timeouts = {name: value for name, value in TIMEOUTS.items() if name not in url.query}
        super().__init__(url.set(drivername="postgresql+psycopg"), **timeouts)
        event.listen(self.engine, "connect", _bound_waits)

    @contextmanager
    def write_schema(self) -> Iterator[Connection]:
        with self.write() as connection:
            run_on_driver(connection, _MAY_PAUSE)
            yield connection

    @contextmanager
    def lock(self, name: str, *, shared: bool = False, wait: bool = False) -> Iterator[StillHeld]:
        take = getattr(func, f"pg_{'' if wait else 'try_'}advisory_lock{'_shared' if shared else ''}")
        number = func.hashtext(func.concat(func.current_schema(), ".voxgate.", name))
        with self.read() as connection:
            connection.detach()  # it is closed at the end, never reused, and the lock goes with it
            connection.exec_driver_sql(f"SET lock_timeout = '{LONG_WAIT_SECONDS:g}s'")
            granted = connection.scalar(select(take(number))) is not False
            yield lambda: granted and _is_alive(connection)
            connection.execute(select(func.pg_advisory_unlock_all()))

    def take_turn(self, connection: Connection, name: str) -> None:
        _TAKE_TURN.one(connection, {"name": name})

    def wait_for_tables(self, connection: Connection, tables: Sequence[Table]) -> None:
        run_on_driver(connection, f"LOCK TABLE {', '.join(table.name for table in tables)} IN ROW EXCLUSIVE MODE")

    def scrub(self) -> None:
        """Does nothing: the server's own vacuum decides when a deleted row leaves its files."""

    def finish_scrub(self) -> None:
        """Does nothing, like `scrub`."""

    def compact(self) -> None:
        """PostgreSQL passes over a table that the user does not own, so look whether each one has a new file."""
        with self.read() as connection:
            before = _files(connection)
            run_on_driver(connection, f"VACUUM FULL {', '.join(metadata.tables)}")
            skipped = [name for name, file in _files(connection).items() if file == before[name]]
        if skipped:
            raise SetupError(
                f"PostgreSQL did not compact {', '.join(skipped)}, because this user does not own them. "
                "Give the --database-url of the user who does."
            )


def _files(connection: Connection) -> dict[str, int]:
    return {name: connection.scalar(_FILE_OF_TABLE, {"name": name}) for name in metadata.tables}


def _bound_waits(connection: Any, _record: object) -> None:
    wanted = SERVER_TIMEOUTS | {"lock_timeout": f"{WAIT_SECONDS:g}s"}
    connection.execute(_SET_UNLESS_GIVEN, (list(wanted), list(wanted.values())))
    connection.commit()


def _is_alive(connection: Connection) -> bool:
    return connection.scalar(select(1)) == 1
