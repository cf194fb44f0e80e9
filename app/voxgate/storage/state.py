"""The one row that says what has changed and which engine and encryption key the stored data belongs to."""

from typing import NamedTuple

from sqlalchemy import Connection, select, update

from voxgate.storage.migrate import STORED_SCHEMA
from voxgate.storage.prepared import Prepared
from voxgate.storage.tables import state


class State(NamedTuple):
    revision: int
    engine_version: str | None
    vault_id: str | None
    schema_version: str


_COLUMNS = (state.c.revision, state.c.engine_version, state.c.vault_id, STORED_SCHEMA.scalar_subquery())
_READ = Prepared(select(*_COLUMNS))
_ADVANCE = update(state).values(revision=state.c.revision + 1).returning(*_COLUMNS)


def read_state(connection: Connection) -> State:
    return State(*_READ.one(connection))


def advance(connection: Connection) -> State:
    """Begin the next revision. The row's lock is held to the commit, so changes happen one at a time, in order."""
    return State(*connection.execute(_ADVANCE).one())
