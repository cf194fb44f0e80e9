"""Erase idle speakers and delete old events, in transactions too short to hold up a door."""

import threading
from datetime import datetime

from sqlalchemy import ColumnElement, Connection, delete, exists, func, or_, select, update

from voxgate.events.record import Entry, record
from voxgate.jobs.uptime import days_of_service_ago
from voxgate.repository import Repository
from voxgate.settings import Settings
from voxgate.speakers.edit import erase_speaker
from voxgate.storage.tables import events, outbox, speakers

EXPIRE_EVERY_SECONDS = 3600.0
EVENTS_AT_ONCE = 1000
# The pause between transactions, which lets waiting writers go first.
PAUSE_SECONDS = 0.01

_IS_ACTIVITY = or_(events.c.decision == "match", events.c.kind == "enrollment.added")


def expire(repository: Repository, settings: Settings, stop: threading.Event) -> None:
    speaker_days, event_days = settings.idle_speaker_days, settings.event_days
    if speaker_days is None and event_days is None:
        return
    with repository.database.lock("expiry") as alone:
        if alone() and speaker_days:
            _erase_idle_speakers(repository, days_of_service_ago(repository.database, speaker_days), stop)
        if alone() and event_days:
            _delete_old_events(repository, days_of_service_ago(repository.database, event_days), stop)


def _erase_idle_speakers(repository: Repository, since: datetime, stop: threading.Event) -> None:
    lately_active = exists().where(events.c.speaker_id == speakers.c.id, events.c.created_at >= since, _IS_ACTIVITY)
    idle = select(speakers.c.id).where(func.coalesce(speakers.c.active_at, speakers.c.created_at) < since)
    idle = idle.where(~lately_active)
    with repository.database.read() as connection:
        candidates = connection.scalars(idle).all()
    for speaker_id in candidates:
        if stop.wait(PAUSE_SECONDS):
            return
        this_one = speakers.c.id == speaker_id
        with repository.change(None) as change:
            # This lock waits for any match that is being recorded, so the idleness check below sees it.
            change.connection.execute(select(speakers.c.id).where(this_one).with_for_update())
            if change.connection.scalar(idle.where(this_one)) is not None:
                erase_speaker(repository, change, speaker_id, reason="idle")


def _delete_old_events(repository: Repository, before: datetime, stop: threading.Event) -> None:
    is_old = (events.c.created_at < before) & ~exists().where(outbox.c.event_id == events.c.id)
    oldest = select(events.c.id).where(is_old).order_by(events.c.created_at, events.c.id).limit(EVENTS_AT_ONCE)
    with repository.database.write() as connection:
        if connection.scalar(oldest) is None:
            return
        # Recorded before deleting, so that the table is never empty: SQLite would then reuse event ids.
        record(connection, None, Entry("events.expired", detail={"before": before.isoformat()}))
    while not stop.wait(PAUSE_SECONDS):
        with repository.change(None) as change:
            if not (ids := change.connection.scalars(oldest).all()):
                break
            _remember_activity(change.connection, events.c.id.in_(ids))
            change.connection.execute(delete(events).where(events.c.id.in_(ids)))
    repository.database.scrub()


def _remember_activity(connection: Connection, leaving: ColumnElement[bool]) -> None:
    """Copy the time of each speaker's last activity to their row, or deleting the event would make them look idle."""
    latest = select(events.c.speaker_id, func.max(events.c.created_at)).where(leaving, _IS_ACTIVITY)
    for speaker_id, moment in connection.execute(latest.group_by(events.c.speaker_id)).all():
        is_later = or_(speakers.c.active_at.is_(None), speakers.c.active_at < moment)
        connection.execute(update(speakers).where(speakers.c.id == speaker_id, is_later).values(active_at=moment))
