"""Liveness and readiness, which need no key."""

import os
import time
from typing import Literal

from pydantic import BaseModel
from sqlalchemy import update

from voxgate.api.routes import new_router
from voxgate.api.service import CurrentService
from voxgate.storage.tables import answered, events, fingerprints, lockouts, outbox, speakers, webhooks, write_probe

# No test write is made if any write succeeded this recently, so a flood of checks cannot delay the doors' writes.
WRITE_PROOF_SECONDS = 1.0
# The size of the test write, about that of one decision.
PROBE_BYTES = 16 * 1024
# A lock on any of these stops decisions.
DECISION_TABLES = (speakers, answered, lockouts, fingerprints, events, webhooks, outbox)

router = new_router("health")


class Health(BaseModel):
    status: Literal["ok"] = "ok"


@router.get("/healthz", operation_id="healthz")
async def alive() -> Health:
    """The process answers."""
    return Health()


@router.get("/readyz", operation_id="readyz")
def ready(service: CurrentService) -> Health:
    """The gallery is loaded and the database takes writes, so decisions can be made and recorded."""
    service.engines.run(lambda models: models.gallery.latest())
    database = service.repository.database
    written_at = database.last_good_write
    if written_at is None or time.monotonic() - written_at > WRITE_PROOF_SECONDS:
        with database.write() as connection:
            database.wait_for_tables(connection, DECISION_TABLES)
            connection.execute(update(write_probe), {"filler": os.urandom(PROBE_BYTES)})
    return Health()
