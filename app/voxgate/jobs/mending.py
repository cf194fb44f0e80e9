"""Mend, in the background, the speakers that this worker has found damaged."""

import threading
from contextlib import suppress

from voxgate.gallery.set_aside import list_set_aside
from voxgate.jobs.engines import Models
from voxgate.speakers.mend import mend
from voxgate.storage.retry import Overtaken

# Looking costs no query, and a member whose voiceprint is damaged is turned away until it is mended.
MEND_EVERY_SECONDS = 0.2
RETRY_SET_ASIDE_EVERY_SECONDS = 24 * 3600.0


def mend_damaged(models: Models, stop: threading.Event) -> None:
    damaged = models.repository.voices.damaged
    for speaker_id in sorted(damaged.copy()):
        if stop.is_set():
            return
        with suppress(Overtaken):
            mend(models.repository, models.engine, speaker_id)
            damaged.discard(speaker_id)


def retry_set_aside(models: Models) -> None:
    """What made a clip unusable may have passed: memory ran out, or its row has been put back from a copy."""
    with models.repository.database.read() as connection:
        models.repository.voices.damaged.update(item.speaker_id for item in list_set_aside(connection) if item.clip_id)
