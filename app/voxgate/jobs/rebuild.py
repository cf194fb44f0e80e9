"""Build a new engine's models from the stored audio, beside the active ones, and switch when they are complete."""

import logging
import random
import threading
import time

from pydantic import BaseModel
from sqlalchemy import Connection, Select, delete, exists, func, select, update

from voxgate.engine import ModelFiles
from voxgate.events.record import Entry, changing
from voxgate.gallery.tree import StoredTree
from voxgate.gallery.voices import VoiceStore
from voxgate.repository import Repository
from voxgate.speakers.retrain import retrain
from voxgate.storage.state import read_state
from voxgate.storage.tables import clips, set_aside, speakers, state, summaries, voiceprints
from voxgate_models.engine import Engine

log = logging.getLogger(__name__)

PROGRESS_EVERY_SECONDS = 5.0


class Progress(BaseModel):
    """Counted in speakers who have audio."""

    done: int
    total: int


def progress_of(connection: Connection, voices: VoiceStore) -> Progress:
    total = select(func.count(clips.c.speaker_id.distinct())).scalar_subquery()
    waiting = select(func.count()).select_from(_unbuilt(voices).subquery()).scalar_subquery()
    row = connection.execute(select(total, waiting)).one()
    return Progress(done=row[0] - row[1], total=row[0])


def build_missing(repository: Repository, engine: Engine, stop: threading.Event) -> None:
    """Each speaker is committed alone, so an interrupted rebuild resumes where it stopped.

    Every worker runs this at once. Each takes the speakers in its own random order and passes over those that
    another has built, so they share the work with no coordination and seldom train the same one.
    """
    with repository.database.read() as connection:
        waiting = list(connection.scalars(_unbuilt(repository.voices)))
    random.shuffle(waiting)
    reported_at = -PROGRESS_EVERY_SECONDS
    for speaker_id in waiting:
        if stop.is_set():
            return
        if time.monotonic() - reported_at >= PROGRESS_EVERY_SECONDS:
            with repository.database.read() as connection:
                now = progress_of(connection, repository.voices)
            log.info("Rebuilding models for engine %s: %d of %d speakers", engine.version, now.done, now.total)
            reported_at = time.monotonic()
        build_speaker(repository, engine, speaker_id)


def build_speaker(repository: Repository, engine: Engine, speaker_id: str) -> None:
    voices = repository.voices
    unchanged = _unbuilt(voices).with_only_columns(speakers.c.voice_revision).where(speakers.c.id == speaker_id)
    with repository.database.snapshot() as connection:
        repository.require_readable(read_state(connection))  # or sound rows under a new key would seem damaged
        if (voice_revision := connection.scalar(unchanged)) is None:
            return
        stored = voices.readable_clips(connection, speaker_id)
    retrained = retrain(engine, stored)
    with changing(repository.database) as change:
        repository.require_readable(change.state)
        if change.connection.scalar(unchanged) != voice_revision:
            return  # another worker has built it, or the clips have changed and the next pass trains it again
        retrained.store_clips(change.connection, voices, speaker_id)
        if retrained.voiceprint is not None:
            voices.add_voiceprint(change.connection, speaker_id, retrained.voiceprint)


def switch_if_complete(repository: Repository, files: ModelFiles | None = None) -> bool:
    """Make this engine's models the active ones, in one transaction."""
    version = repository.voices.version
    with changing(repository.database) as change:
        connection = change.connection
        repository.require_readable(change.state)
        if change.state.engine_version == version:
            return True
        if connection.scalar(_unbuilt(repository.voices).limit(1)) is not None:
            return False
        connection.execute(update(state).values(engine_version=version, model_files=files))
        for table in (summaries, voiceprints, set_aside):
            connection.execute(delete(table).where(table.c.engine_version != version))
        StoredTree(change, repository.voices).replant()
        if rebuilt := connection.scalar(select(func.count()).select_from(voiceprints)):
            change.record(Entry("models.rebuilt", detail={"engine_version": version, "speakers": rebuilt}))
            log.info("Switched to the models of engine %s for %d speakers", version, rebuilt)
    return True


def _unbuilt(voices: VoiceStore) -> Select[str]:
    is_set_aside = exists().where(set_aside.c.clip_id == clips.c.id, set_aside.c.engine_version == voices.version)
    has_audio = exists().where(clips.c.speaker_id == speakers.c.id, ~is_set_aside)
    return select(speakers.c.id).where(has_audio, ~exists().where(voices.voiceprint_of_speaker))
