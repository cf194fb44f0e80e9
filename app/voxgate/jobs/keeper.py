"""Keeps one engine version active among the workers and replicas that share a database.

Workers whose own engine is active share the `SERVING` lock. A worker with another engine builds its models beside the
active ones, and switches only when it can have that lock to itself. Each request checks the active version too,
so if a broken connection drops the lock, the result is a 503 and never a wrong answer.
"""

import logging
import threading
from contextlib import suppress

from sqlalchemy import update

from voxgate.engine import model_files
from voxgate.errors import Unavailable
from voxgate.jobs.engines import Engines
from voxgate.jobs.rebuild import build_missing, switch_if_complete
from voxgate.storage.presence import REBUILDING, SERVING
from voxgate.storage.state import read_state, recorded_model_files
from voxgate.storage.tables import state

log = logging.getLogger(__name__)

CHECK_EVERY_SECONDS = 1.0
# How long a start waits for a rebuild, so that a short one is over before the first request.
START_WAIT_SECONDS = 2.0
AFTER_ERROR_SECONDS = 30.0


class Keeper:
    """Holds the `SERVING` lock, or rebuilds the models until it can, for the length of a `with` block."""

    def __init__(self, engines: Engines) -> None:
        self._engines, self._repository, self._engine = engines, engines.own.repository, engines.own.engine
        self._database, self._files = self._repository.database, model_files(engines.settings)
        self._stop, self._settled = threading.Event(), threading.Event()
        self._thread = threading.Thread(target=self._run, name="keeper", daemon=True)
        self._announced_wait = False

    def __enter__(self) -> None:
        self._thread.start()
        self._settled.wait(START_WAIT_SECONDS)
        with suppress(Unavailable):
            self._engines.run(lambda models: models.gallery.latest())

    def __exit__(self, *_error: object) -> None:
        self._stop.set()
        self._thread.join()

    def _run(self) -> None:
        while not self._stop.is_set():
            pause = CHECK_EVERY_SECONDS
            try:
                if self._is_active() or self._rebuild():
                    self._serve()
            except Unavailable:
                pass  # the database has logged its failure, and requests get the 503 themselves
            except Exception:
                log.exception("The models could not be rebuilt")
                pause = AFTER_ERROR_SECONDS
            self._settled.set()
            self._stop.wait(pause)

    def _active_version(self) -> str | None:
        with self._database.read() as connection:
            current = read_state(connection)
        self._repository.require_readable(current)
        return current.engine_version

    def _is_active(self) -> bool:
        return self._active_version() == self._engine.version

    def _serve(self) -> None:
        self._engines.release_previous()
        with self._database.lock(SERVING, shared=True, wait=True) as held:
            self._record_files()
            self._settled.set()
            while held() and self._is_active() and not self._stop.wait(CHECK_EVERY_SECONDS):
                pass

    def _record_files(self) -> None:
        """The files can change while the version stays: a model is moved, or another calibration is set."""
        with self._database.read() as connection:
            if recorded_model_files(connection) == self._files:
                return
        with self._database.write() as connection:
            is_own = state.c.engine_version == self._engine.version
            connection.execute(update(state).where(is_own).values(model_files=self._files))

    def _rebuild(self) -> bool:
        """True once this worker's engine is the active one."""
        with self._database.lock(REBUILDING, shared=True, wait=True) as held:
            while held() and not self._stop.is_set():
                if (active := self._active_version()) == self._engine.version:
                    return True
                if self._engines.may_replace(active):
                    build_missing(self._repository, self._engine, self._stop)
                    if self._switch():
                        return True
                self._settled.set()
                self._stop.wait(CHECK_EVERY_SECONDS)
        return False

    def _switch(self) -> bool:
        # Workers try one at a time, so that none takes another's try for a replica that is serving.
        with self._database.lock("switch", wait=True), self._database.lock(SERVING) as alone:
            if self._is_active():
                return True
            if alone():
                may_replace = self._engines.may_replace(self._active_version())
                return may_replace and switch_if_complete(self._repository, self._files)
        if not self._announced_wait:
            log.warning("Replicas with another engine version are serving; this one switches once they have stopped")
            self._announced_wait = True
        return False
