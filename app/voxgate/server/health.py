"""Liveness and readiness, which need no key."""

import os
import time
from typing import Literal

from fastapi import APIRouter
from pydantic import BaseModel
from sqlalchemy import update

from voxgate.storage.tables import write_probe
from voxgate.web.access import CurrentService

# A write this recent is proof enough, so a flood of checks cannot hold up the doors' own writes.
WRITE_PROOF_SECONDS = 1.0
# About what one decision writes.
PROBE_BYTES = 16 * 1024

router = APIRouter(tags=["health"])


class Health(BaseModel):
    status: Literal["ok"] = "ok"


@router.get("/healthz", operation_id="healthz")
async def alive() -> Health:
    """The process answers."""
    return Health()


@router.get("/readyz", operation_id="readyz")
def ready(service: CurrentService) -> Health:
    """The gallery is loaded and the database takes writes, so decisions can be made and recorded."""
    service.gallery.latest()
    written_at = service.database.last_good_write
    if written_at is None or time.monotonic() - written_at > WRITE_PROOF_SECONDS:
        with service.database.write() as connection:
            connection.execute(update(write_probe), {"filler": os.urandom(PROBE_BYTES)})
    return Health()
