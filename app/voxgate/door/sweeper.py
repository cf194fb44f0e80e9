"""Delete fingerprints, tallies of failures and Idempotency-Keys whose time is up."""

import logging
import threading
from datetime import UTC, datetime, timedelta

from sqlalchemy import ColumnElement, Table, delete, select, tuple_

from voxgate.errors import Unavailable
from voxgate.recognition.idempotency import REPEAT_WINDOW
from voxgate.service import Service
from voxgate.storage.tables import answered, fingerprints, lockouts

log = logging.getLogger(__name__)

SWEEP_EVERY_SECONDS = 30.0
BATCH_ROWS = 500  # more is quicker in all, but keeps a door waiting for its turn to write


class Sweeper:
    """Runs for the length of a `with` block."""

    def __init__(self, service: Service) -> None:
        self._service = service
        self._stop = threading.Event()
        self._thread = threading.Thread(target=self._run, name="sweeper", daemon=True)

    def __enter__(self) -> None:
        self._thread.start()

    def __exit__(self, *_error: object) -> None:
        self._stop.set()
        self._thread.join()

    def _run(self) -> None:
        while not self._stop.is_set():
            now = datetime.now(UTC)
            old = fingerprints.c.created_at < now - timedelta(days=self._service.settings.replay_days)
            try:
                self._sweep(fingerprints, fingerprints.c.clip_id.is_(None) & old)
                self._sweep(lockouts, lockouts.c.expires_at < now)
                self._sweep(answered, answered.c.created_at < now - REPEAT_WINDOW)
            except Unavailable:
                pass  # the database has logged its failure
            except Exception:
                log.exception("Expired rows could not be deleted")
            self._stop.wait(SWEEP_EVERY_SECONDS)

    def _sweep(self, table: Table, expired: ColumnElement[bool]) -> None:
        database, batch = self._service.database, select(*table.primary_key).where(expired).limit(BATCH_ROWS)
        while not self._stop.is_set():
            with database.read() as connection:
                if connection.execute(batch.limit(1)).first() is None:
                    return
            with database.write() as connection:
                connection.execute(delete(table).where(expired, tuple_(*table.primary_key).in_(batch)))
