"""Read the audit trail, newest first."""

from typing import Annotated

from pydantic import Field, TypeAdapter
from sqlalchemy import select, tuple_

from voxgate.events.schemas import Event, EventQuery
from voxgate.paging import Page, page_of, read_cursor
from voxgate.storage.database import Database
from voxgate.storage.tables import events, keys, speakers
from voxgate.text import UtcTime

_POSITION = TypeAdapter(tuple[UtcTime, Annotated[int, Field(ge=0, lt=2**63)]])
_NEWEST_FIRST = (
    select(events, keys.c.name.label("key_name"), speakers.c.name)
    .outerjoin(keys, keys.c.id == events.c.key_id)
    .outerjoin(speakers, speakers.c.id == events.c.speaker_id)
    .order_by(events.c.created_at.desc(), events.c.id.desc())
)


def list_events(database: Database, query: EventQuery) -> Page[Event]:
    statement = _NEWEST_FIRST.limit(query.limit + 1)
    for column in ("speaker_id", "decision", "kind", "reason", "key_id", "zone"):
        if (wanted := getattr(query, column)) is not None:
            statement = statement.where(events.c[column] == wanted)
    if query.since:
        statement = statement.where(events.c.created_at >= query.since)
    if query.until:
        statement = statement.where(events.c.created_at < query.until)
    if query.cursor:
        statement = statement.where(tuple_(events.c.created_at, events.c.id) < read_cursor(query.cursor, _POSITION))
    with database.read() as connection:
        found = [Event.model_validate(row) for row in connection.execute(statement).mappings()]
    return page_of(found, query.limit, lambda event: (event.created_at, int(event.id)))
