"""How many speakers a zone could admit, which sets the threshold at its doors."""

from collections.abc import Mapping
from typing import Any

from sqlalchemy import Connection, bindparam, delete, insert, select, update

from voxgate.storage.prepared import Prepared
from voxgate.storage.tables import zones

_SIZE = Prepared(select(zones.c.speakers).where(zones.c.name == bindparam("zone")))


def zone_size(connection: Connection, zone: str) -> int:
    """Its enabled speakers. Expired and unready ones are counted too, which can only make a door stricter."""
    row = _SIZE.first(connection, {"zone": zone})
    return 0 if row is None else int(row[0])


def recount_zones(connection: Connection, before: Mapping[str, Any] | None, after: Mapping[str, Any] | None) -> None:
    """Follow one speaker's details through a change; None stands for no speaker."""
    old, new = ({*details["zones"]} if details and details["enabled"] else set() for details in (before, after))
    for zone in old ^ new:
        step = 1 if zone in new else -1
        named = zones.c.name == zone
        if not connection.execute(update(zones).where(named).values(speakers=zones.c.speakers + step)).rowcount:
            connection.execute(insert(zones).values(name=zone, speakers=step))
        connection.execute(delete(zones).where(named, zones.c.speakers == 0))
