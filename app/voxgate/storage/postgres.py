"""PostgreSQL: row locks order the writers, and advisory locks stand between replicas."""

from collections.abc import Iterator
from contextlib import contextmanager

from sqlalchemy import URL, Connection, bindparam, func, select

from voxgate.storage.database import WAIT_SECONDS, Database, StillHeld
from voxgate.storage.prepared import Prepared, run_on_driver
from voxgate.storage.tables import metadata

# So that a server that has vanished gives a 503 in seconds. The URL's own values win.
TIMEOUTS = {"connect_timeout": 3, "tcp_user_timeout": WAIT_SECONDS * 1000, "keepalives_idle": WAIT_SECONDS}

_TAKE_TURN = Prepared(select(func.pg_advisory_xact_lock(func.hashtextextended(bindparam("name"), 0))))


class PostgresDatabase(Database):
    BEGIN_SNAPSHOT = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"
    BEGIN_WRITE = "BEGIN ISOLATION LEVEL READ COMMITTED"

    def __init__(self, url: URL) -> None:
        timeouts = {name: value for name, value in TIMEOUTS.items() if name not in url.query}
        super().__init__(url.set(drivername="postgresql+psycopg"), **timeouts)

    @contextmanager
    def lock(self, name: str, *, shared: bool = False, wait: bool = False) -> Iterator[StillHeld]:
        take = getattr(func, f"pg_{'' if wait else 'try_'}advisory_lock{'_shared' if shared else ''}")
        number = func.hashtext(func.concat(func.current_schema(), ".voxgate.", name))
        with self.read() as connection:
            connection.detach()  # it is closed at the end, never reused, and the lock goes with it
            granted = connection.scalar(select(take(number))) is not False
            yield lambda: granted and _is_alive(connection)
            connection.execute(select(func.pg_advisory_unlock_all()))

    def take_turn(self, connection: Connection, name: str) -> None:
        _TAKE_TURN.one(connection, {"name": name})

    def scrub(self) -> None:
        """Does nothing: the server's own vacuum decides when a deleted row leaves its files."""

    def finish_scrub(self) -> None:
        """Does nothing, like `scrub`."""

    def compact(self) -> None:
        with self.read() as connection:
            run_on_driver(connection, f"VACUUM FULL {', '.join(metadata.tables)}")


def _is_alive(connection: Connection) -> bool:
    return connection.scalar(select(1)) == 1
