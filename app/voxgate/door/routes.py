from datetime import UTC, datetime

from pydantic import BaseModel, Field
from sqlalchemy import delete, func, select

from voxgate.door.lockout import IDENTIFICATION, take_turn_at
from voxgate.events.record import Entry
from voxgate.keys.store import require_key
from voxgate.storage.tables import keys, lockouts
from voxgate.web.access import Caller, CurrentService, guarded_router
from voxgate.web.paging import MAX_PAGE

router = guarded_router("keys")


class LockoutInForce(BaseModel):
    key_id: str
    speaker_id: str | None = Field(description="The claimed id, which need not exist. Null for identification.")
    failures: int
    locked_until: datetime


class LockoutList(BaseModel):
    items: list[LockoutInForce]


@router.get("/v1/lockouts")
def get_lockouts(service: CurrentService) -> LockoutList:
    """The lock-outs in force: the 1,000 that end last, if there are more."""
    claimed_id = func.nullif(lockouts.c.speaker_id, IDENTIFICATION).label("speaker_id")
    in_force = (
        select(lockouts.c.key_id, claimed_id, lockouts.c.failures, lockouts.c.locked_until)
        .join(keys, keys.c.id == lockouts.c.key_id)
        .where(lockouts.c.locked_until > datetime.now(UTC), keys.c.revoked_at.is_(None))
        .order_by(lockouts.c.locked_until.desc())
        .limit(MAX_PAGE)
    )
    with service.database.read() as connection:
        return LockoutList(items=[LockoutInForce(**row) for row in connection.execute(in_force).mappings()])


@router.delete("/v1/keys/{key_id}/lockouts", status_code=204)
def clear_lockouts(service: CurrentService, caller: Caller, key_id: str) -> None:
    """End a key's lock-outs and forget its failures."""
    with service.change(caller) as change:
        key = require_key(change.connection, key_id)
        take_turn_at(service.database, change.connection, key.id)
        change.connection.execute(delete(lockouts).where(lockouts.c.key_id == key.id))
        change.record(Entry("lockout.cleared", zone=key.zone, detail={"id": key.id, "name": key.name}))
