"""The one row that says what has changed and which engine and encryption key the stored data belongs to."""

import secrets
from collections.abc import Mapping
from typing import NamedTuple

from sqlalchemy import Connection, bindparam, column, inspect, select, table, update

from voxgate.storage.prepared import Prepared
from voxgate.storage.tables import state


class State(NamedTuple):
    revision: int
    stamp: int
    engine_version: str | None
    vault_id: str | None
    next_vault_id: str | None
    rotating: bool
    schema_version: str

    @property
    def vault_ids(self) -> tuple[str | None, ...]:
        """The keys that rows may be sealed with. New rows get the last."""
        return (self.vault_id, self.next_vault_id) if self.rotating else (self.vault_id,)


_SCHEMA = select(table("alembic_version", column("version_num")))
_COLUMNS = (*state.c[State._fields[:-1]], _SCHEMA.scalar_subquery())
_READ = Prepared(select(*_COLUMNS))
_ADVANCE = update(state).values(revision=state.c.revision + 1, stamp=bindparam("new_stamp")).returning(*_COLUMNS)


def stored_schema(connection: Connection) -> str | None:
    """The database's Alembic revision, or None if it has never been migrated."""
    return connection.scalar(_SCHEMA) if inspect(connection).has_table("alembic_version") else None


def read_state(connection: Connection) -> State:
    return State(*_READ.one(connection))


def recorded_model_files(connection: Connection) -> Mapping[str, str | None] | None:
    files: Mapping[str, str | None] | None = connection.scalar(select(state.c.model_files))
    return files


def advance(connection: Connection) -> State:
    """Begin the next revision. The row's lock is held to the commit, so changes happen one at a time, in order."""
    return State(*connection.execute(_ADVANCE, {"new_stamp": secrets.randbits(63)}).one())
