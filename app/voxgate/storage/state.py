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
    next_vault_id: str | None
    rotating: bool
    schema_version: str

    @property
    def vault_ids(self) -> tuple[str | None, ...]:
        """The keys that rows may be sealed with. New rows get the last."""
        return (self.vault_id, self.next_vault_id) if self.rotating else (self.vault_id,)


_COLUMNS = (*state.c[State._fields[:-1]], STORED_SCHEMA.scalar_subquery())
_READ = Prepared(select(*_COLUMNS))
_ADVANCE = update(state).values(revision=state.c.revision + 1).returning(*_COLUMNS)


def read_state(connection: Connection) -> State:
    return State(*_READ.one(connection))


def advance(connection: Connection) -> State:
    """Begin the next revision. The row's lock is held to the commit, so changes happen one at a time, in order."""
    return State(*connection.execute(_ADVANCE).one())
