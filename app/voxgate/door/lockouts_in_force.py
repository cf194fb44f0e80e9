"""Let an admin list and clear lock-outs."""

from datetime import UTC, datetime

from pydantic import BaseModel, Field
from sqlalchemy import Connection, delete, func, select

from voxgate.door.lockout import IDENTIFICATION, take_turn_at
from voxgate.events.record import Change, Entry
from voxgate.keys.store import require_key
from voxgate.paging import MAX_PAGE
from voxgate.storage.database import Database
from voxgate.storage.tables import keys, lockouts


class LockoutInForce(BaseModel):
    key_id: str
    speaker_id: str | None = Field(description="The claimed id, which need not exist. Null for identification.")
    failures: int
    locked_until: datetime


class LockoutList(BaseModel):
    items: list[LockoutInForce]


def list_lockouts(connection: Connection) -> LockoutList:
    claimed_id = func.nullif(lockouts.c.speaker_id, IDENTIFICATION).label("speaker_id")
    in_force = (
        select(lockouts.c.key_id, claimed_id, lockouts.c.failures, lockouts.c.locked_until)
        .join(keys, keys.c.id == lockouts.c.key_id)
        .where(lockouts.c.locked_until > datetime.now(UTC), keys.c.revoked_at.is_(None))
        .order_by(lockouts.c.locked_until.desc())
        .limit(MAX_PAGE)
    )
    return LockoutList(items=[LockoutInForce(**row) for row in connection.execute(in_force).mappings()])


def end_lockouts(database: Database, change: Change, key_id: str) -> None:
    key = require_key(change.connection, key_id)
    take_turn_at(database, change.connection, key.id)
    change.connection.execute(delete(lockouts).where(lockouts.c.key_id == key.id))
    change.record(Entry("lockout.cleared", zone=key.zone, detail={"id": key.id, "name": key.name}))
