"""Ages are counted in the time that the service has run, so that an old backup or a wrong clock expires nothing."""

import time
from datetime import UTC, datetime, timedelta

from sqlalchemy import insert, select, update

from voxgate.storage.database import Database
from voxgate.storage.tables import uptime

NOTE_EVERY_SECONDS = 60.0
# Spans that are closer than this are joined.
SLACK = timedelta(seconds=1)
# A last span that ends up to this far ahead is taken for the work of a replica with a fast clock, and is left to it.
AHEAD = timedelta(hours=1)

_NEWEST_FIRST = select(uptime).order_by(uptime.c.id.desc())


class Witness:
    """Records the time that one worker has seen pass, as measured by a clock that cannot be set."""

    def __init__(self, database: Database) -> None:
        self._database, self._noted_at = database, time.monotonic()

    def note(self) -> None:
        with self._database.write() as connection:
            self._database.take_turn(connection, "uptime")
            now, ticks = datetime.now(UTC), time.monotonic()
            since = now - timedelta(seconds=ticks - self._noted_at)
            last = connection.execute(_NEWEST_FIRST.limit(1)).first()
            if last is None or not since - SLACK <= last.ended_at <= now + AHEAD:
                connection.execute(insert(uptime).values(started_at=since, ended_at=now))
            elif last.ended_at < now:
                connection.execute(update(uptime).where(uptime.c.id == last.id).values(ended_at=now))
        self._noted_at = ticks


def days_of_service_ago(database: Database, days: float) -> datetime:
    """The moment since which the service has run for this many days. The time before its first span counts in full."""
    left = timedelta(days=days)
    with database.read() as connection:
        spans = connection.execute(_NEWEST_FIRST).all()
    if not spans:
        return datetime.min.replace(tzinfo=UTC)
    moment = datetime.now(UTC) - left
    for span in spans:
        length = span.ended_at - span.started_at
        if length >= left or span is spans[-1]:
            moment = min(moment, span.ended_at - left)
            break
        left -= length
        moment = min(moment, span.started_at)  # a clock that was behind gave recent rows an early time
    return moment
