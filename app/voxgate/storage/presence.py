"""The locks by which running workers show that they are there."""

from voxgate.storage.database import Database

SERVING = "serving"
"""Shared by the workers whose own engine is the active one."""
REBUILDING = "rebuilding"
"""Shared by the workers whose own engine is another."""


def has_workers(database: Database) -> bool:
    with database.lock(SERVING) as none_serving, database.lock(REBUILDING) as none_rebuilding:
        return not (none_serving() and none_rebuilding())
