"""Delete expired fingerprints, lock-out tallies and Idempotency-Keys, and undo what a clock ahead has written."""

import threading
from datetime import UTC, datetime

from sqlalchemy import delete, select, tuple_

from voxgate.door.lockout import correct_for_clock
from voxgate.jobs.uptime import days_of_service_ago
from voxgate.recognition.idempotency import REPEAT_WINDOW
from voxgate.settings import Settings
from voxgate.storage.database import Database
from voxgate.storage.tables import answered, fingerprints, lockouts, set_aside
from voxgate.webhooks.deliveries import hasten_far_retries

SWEEP_EVERY_SECONDS = 30.0
BATCH_ROWS = 500  # larger batches finish sooner, but hold the write lock longer while doors wait


def sweep(database: Database, settings: Settings, stop: threading.Event) -> None:
    correct_for_clock(database, settings)
    hasten_far_retries(database)
    now, kept_since = datetime.now(UTC), days_of_service_ago(database, settings.replay_days)
    for table, expired in (
        (fingerprints, fingerprints.c.clip_id.is_(None) & (fingerprints.c.created_at < kept_since)),
        (set_aside, set_aside.c.clip_id.is_(None) & (set_aside.c.created_at < kept_since)),
        (lockouts, lockouts.c.expires_at < now),
        (answered, ~answered.c.created_at.between(now - REPEAT_WINDOW, now + REPEAT_WINDOW)),
    ):
        batch = select(*table.primary_key).where(expired).limit(BATCH_ROWS)
        while not stop.is_set():
            with database.read() as connection:
                if connection.execute(batch.limit(1)).first() is None:
                    break
            with database.write() as connection:
                connection.execute(delete(table).where(expired, tuple_(*table.primary_key).in_(batch)))
