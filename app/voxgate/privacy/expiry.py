"""Erase idle speakers and delete old events, in transactions too short to hold up a door."""

import threading
from datetime import UTC, datetime, timedelta

from sqlalchemy import ColumnElement, Connection, delete, exists, func, or_, select, update

from voxgate.events.record import Entry, record
from voxgate.gallery.tree import StoredTree
from voxgate.service import Service
from voxgate.speakers.edit import erase_speaker
from voxgate.storage.tables import events, outbox, speakers

EXPIRE_EVERY_SECONDS = 3600.0
EVENTS_AT_ONCE = 1000
# Between transactions, so that waiting writers get their turn.
PAUSE_SECONDS = 0.01

_IS_ACTIVITY = or_(events.c.decision == "match", events.c.kind == "enrollment.added")


def expire(service: Service, stop: threading.Event) -> None:
    speaker_days, event_days = service.settings.idle_speaker_days, service.settings.event_days
    if speaker_days is None and event_days is None:
        return
    with service.database.lock("expiry") as alone:
        if alone() and speaker_days:
            _erase_idle_speakers(service, datetime.now(UTC) - timedelta(days=speaker_days), stop)
        if alone() and event_days:
            _delete_old_events(service, datetime.now(UTC) - timedelta(days=event_days), stop)


def _erase_idle_speakers(service: Service, since: datetime, stop: threading.Event) -> None:
    lately_active = exists().where(events.c.speaker_id == speakers.c.id, events.c.created_at >= since, _IS_ACTIVITY)
    idle = select(speakers.c.id).where(func.coalesce(speakers.c.active_at, speakers.c.created_at) < since)
    idle = idle.where(~lately_active)
    with service.database.read() as connection:
        candidates = connection.scalars(idle).all()
    for speaker_id in candidates:
        if stop.wait(PAUSE_SECONDS):
            return
        this_one = speakers.c.id == speaker_id
        with service.change(None) as change:
            # Waits for a match that is being written, which the next statement then sees.
            change.connection.execute(select(speakers.c.id).where(this_one).with_for_update())
            if change.connection.scalar(idle.where(this_one)) is not None:
                erase_speaker(change, StoredTree(change, service.voices), speaker_id, reason="idle")


def _delete_old_events(service: Service, before: datetime, stop: threading.Event) -> None:
    is_old = (events.c.created_at < before) & ~exists().where(outbox.c.event_id == events.c.id)
    oldest = select(events.c.id).where(is_old).order_by(events.c.created_at, events.c.id).limit(EVENTS_AT_ONCE)
    with service.database.write() as connection:
        if connection.scalar(oldest) is None:
            return
        # First, so that the newest event always stays and SQLite never hands out an id again.
        record(connection, None, Entry("events.expired", detail={"before": before.isoformat()}))
    while not stop.wait(PAUSE_SECONDS):
        with service.change(None) as change:
            if not (ids := change.connection.scalars(oldest).all()):
                break
            _remember_activity(change.connection, events.c.id.in_(ids))
            change.connection.execute(delete(events).where(events.c.id.in_(ids)))
    service.database.scrub()


def _remember_activity(connection: Connection, leaving: ColumnElement[bool]) -> None:
    """Otherwise a speaker would look idle as soon as their last event expired."""
    latest = select(events.c.speaker_id, func.max(events.c.created_at)).where(leaving, _IS_ACTIVITY)
    for speaker_id, moment in connection.execute(latest.group_by(events.c.speaker_id)).all():
        is_later = or_(speakers.c.active_at.is_(None), speakers.c.active_at < moment)
        connection.execute(update(speakers).where(speakers.c.id == speaker_id, is_later).values(active_at=moment))
