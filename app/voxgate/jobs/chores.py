"""Run the periodic jobs, each on a thread of its own."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from voxgate.errors import Unavailable
from voxgate.jobs.expiry import EXPIRE_EVERY_SECONDS, expire
from voxgate.jobs.sweep import SWEEP_EVERY_SECONDS, sweep
from voxgate.jobs.veto import LOOK_EVERY_SECONDS, follow_or_veto
from voxgate.repository import Repository
from voxgate.settings import Settings

log = logging.getLogger(__name__)

SCRUB_EVERY_SECONDS = 2.0
# The pause before a job is tried again when the database or the models were not ready.
TRY_AGAIN_SECONDS = 2.0


@contextmanager
def doing_chores(repository: Repository, settings: Settings) -> Iterator[None]:
    stop = threading.Event()
    chores = (
        (lambda: follow_or_veto(repository), LOOK_EVERY_SECONDS),
        (repository.database.finish_scrub, SCRUB_EVERY_SECONDS),
        (lambda: expire(repository, settings, stop), EXPIRE_EVERY_SECONDS),
        (lambda: sweep(repository.database, settings.replay_days, stop), SWEEP_EVERY_SECONDS),
    )
    threads = [threading.Thread(target=_repeat, args=(*chore, stop), name="chore", daemon=True) for chore in chores]
    for thread in threads:
        thread.start()
    try:
        yield
    finally:
        stop.set()
        for thread in threads:
            thread.join()


def _repeat(chore: Callable[[], None], every_seconds: float, stop: threading.Event) -> None:
    pause = 0.0
    while not stop.wait(pause):
        pause = every_seconds
        try:
            chore()
        except Unavailable:
            pause = min(pause, TRY_AGAIN_SECONDS)
        except Exception:
            log.exception("A chore failed")
