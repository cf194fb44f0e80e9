"""Keeps one engine version active among the workers and replicas that share a database.

Workers of the active version share the `serving` lock. A worker of another version builds its models beside the
active ones, and switches only when it can have that lock to itself. Each request checks the active version too,
so if a broken connection drops the lock, the result is a 503 and never a wrong answer.
"""

import logging
import threading
from contextlib import suppress

from voxgate.errors import Unavailable
from voxgate.gallery.cache import GalleryCache
from voxgate.jobs.rebuild import build_missing, switch_if_complete
from voxgate.repository import Repository
from voxgate.storage.state import read_state
from voxgate_models.engine import Engine

log = logging.getLogger(__name__)

CHECK_EVERY_SECONDS = 1.0
# How long a start waits for a rebuild. After that the worker listens, and answers 503 until the rebuild ends.
START_WAIT_SECONDS = 2.0
AFTER_ERROR_SECONDS = 30.0


class Keeper:
    """Holds the `serving` lock, or rebuilds the models until it can, for the length of a `with` block."""

    def __init__(self, repository: Repository, gallery: GalleryCache, engine: Engine) -> None:
        self._repository, self._gallery, self._engine = repository, gallery, engine
        self._stop, self._settled = threading.Event(), threading.Event()
        self._thread = threading.Thread(target=self._run, name="keeper", daemon=True)
        self._announced_wait = False

    def __enter__(self) -> None:
        self._thread.start()
        self._settled.wait(START_WAIT_SECONDS)
        with suppress(Unavailable):
            self._gallery.latest()

    def __exit__(self, *_error: object) -> None:
        self._stop.set()
        self._thread.join()

    def _run(self) -> None:
        while not self._stop.is_set():
            pause = CHECK_EVERY_SECONDS
            try:
                if self._is_active() or self._take_over():
                    self._serve()
            except Unavailable:
                pass  # the database has logged its failure, and requests get the 503 themselves
            except Exception:
                log.exception("The models could not be rebuilt")
                pause = AFTER_ERROR_SECONDS
            self._settled.set()
            self._stop.wait(pause)

    def _is_active(self) -> bool:
        with self._repository.database.read() as connection:
            state = read_state(connection)
        self._repository.require_readable(state)
        return state.engine_version == self._engine.version

    def _serve(self) -> None:
        with self._repository.database.lock("serving", shared=True, wait=True) as held:
            self._settled.set()
            while held() and self._is_active() and not self._stop.wait(CHECK_EVERY_SECONDS):
                pass

    def _take_over(self) -> bool:
        database = self._repository.database
        with database.lock("rebuild") as rebuilding:
            if not rebuilding():
                return False
            build_missing(self._repository, self._engine, self._stop)
            with database.lock("serving") as alone:
                if alone():
                    return switch_if_complete(self._repository)
        if not self._announced_wait:
            log.warning("Replicas with another engine version are serving; this one is not ready until they stop")
            self._announced_wait = True
        return False
