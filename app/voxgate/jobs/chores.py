"""Run the periodic jobs, each on a thread of its own."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from voxgate.errors import Unavailable
from voxgate.jobs.engines import Engines
from voxgate.jobs.expiry import EXPIRE_EVERY_SECONDS, expire
from voxgate.jobs.mending import MEND_EVERY_SECONDS, RETRY_SET_ASIDE_EVERY_SECONDS, mend_damaged, retry_set_aside
from voxgate.jobs.sweep import SWEEP_EVERY_SECONDS, sweep
from voxgate.jobs.uptime import NOTE_EVERY_SECONDS, Witness
from voxgate.jobs.veto import LOOK_EVERY_SECONDS, follow_or_veto

log = logging.getLogger(__name__)

SCRUB_EVERY_SECONDS = 2.0
# The pause before a job is tried again when the database or the models were not ready.
TRY_AGAIN_SECONDS = 2.0


@contextmanager
def doing_chores(engines: Engines) -> Iterator[None]:
    repository, settings, stop = engines.own.repository, engines.settings, threading.Event()
    witness = Witness(repository.database)
    chores = (
        (witness.note, NOTE_EVERY_SECONDS),
        (lambda: engines.run(lambda models: mend_damaged(models, stop)), MEND_EVERY_SECONDS),
        (lambda: engines.run(retry_set_aside), RETRY_SET_ASIDE_EVERY_SECONDS),
        (lambda: follow_or_veto(repository), LOOK_EVERY_SECONDS),
        (repository.database.finish_scrub, SCRUB_EVERY_SECONDS),
        (lambda: expire(repository, settings, stop), EXPIRE_EVERY_SECONDS),
        (lambda: sweep(repository.database, settings, stop), SWEEP_EVERY_SECONDS),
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
        with suppress(Unavailable):
            witness.note()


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
