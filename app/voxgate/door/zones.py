"""Which zone a request is for, and how many speakers that zone could admit, which sets its threshold."""

from collections.abc import Mapping
from typing import Any

from sqlalchemy import Connection, bindparam, delete, insert, select, update

from voxgate.errors import Forbidden
from voxgate.keys.schemas import Key
from voxgate.storage.prepared import Prepared
from voxgate.storage.tables import zones
from voxgate.text import EVERYONE

_SIZE = Prepared(select(zones.c.speakers).where(zones.c.name == bindparam("zone")))


def zone_in_force(caller: Key, asked: str | None) -> str | None:
    """The zone that a match must be allowed in; None admits everyone enrolled."""
    if caller.is_door and caller.zone != EVERYONE:
        if asked not in (None, caller.zone):
            raise Forbidden(f"This door key is for the zone {caller.zone!r}. Leave the zone parameter out.")
        return caller.zone
    return None if asked == EVERYONE else asked


def zone_size(connection: Connection, zone: str) -> int:
    """The zone's enabled speakers. Counting expired and unready ones too can only raise the threshold."""
    row = _SIZE.first(connection, {"zone": zone})
    return 0 if row is None else int(row[0])


def recount_zones(connection: Connection, before: Mapping[str, Any] | None, after: Mapping[str, Any] | None) -> None:
    """Update the counts for a change to one speaker's details. None means that the speaker does not exist."""
    old, new = ({*details["zones"]} if details and details["enabled"] else set() for details in (before, after))
    for zone in old ^ new:
        step = 1 if zone in new else -1
        named = zones.c.name == zone
        if not connection.execute(update(zones).where(named).values(speakers=zones.c.speakers + step)).rowcount:
            connection.execute(insert(zones).values(name=zone, speakers=step))
        connection.execute(delete(zones).where(named, zones.c.speakers == 0))
