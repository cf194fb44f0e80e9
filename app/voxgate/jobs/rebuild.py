"""Build a new engine's models from the stored audio, beside the active ones, and switch when they are complete."""

import logging
import threading
import time

from sqlalchemy import Select, delete, exists, func, select, update

from voxgate.audio.lossless import unpack
from voxgate.events.record import Entry, changing
from voxgate.gallery.tree import StoredTree
from voxgate.gallery.voices import VoiceStore, as_stored
from voxgate.repository import Repository
from voxgate.storage.tables import clips, speakers, state, summaries, voiceprints
from voxgate_models.engine import Engine

log = logging.getLogger(__name__)

PROGRESS_EVERY_SECONDS = 2.0


def build_missing(repository: Repository, engine: Engine, stop: threading.Event) -> None:
    """Each speaker is committed alone, so an interrupted rebuild resumes where it stopped."""
    with repository.database.read() as connection:
        waiting = connection.scalars(_unbuilt(repository.voices).order_by(speakers.c.id)).all()
    reported_at = -PROGRESS_EVERY_SECONDS
    for done, speaker_id in enumerate(waiting):
        if stop.is_set():
            return
        if time.monotonic() - reported_at >= PROGRESS_EVERY_SECONDS:
            log.info("Rebuilding models for engine %s: %d of %d speakers", engine.version, done, len(waiting))
            reported_at = time.monotonic()
        build_speaker(repository, engine, speaker_id)


def build_speaker(repository: Repository, engine: Engine, speaker_id: str) -> None:
    voices = repository.voices
    unchanged = (
        _unbuilt(repository.voices).with_only_columns(speakers.c.voice_revision).where(speakers.c.id == speaker_id)
    )
    with repository.database.snapshot() as connection:
        voice_revision = connection.scalar(unchanged)
        audio = voices.packed_audio(connection, speaker_id)
    if voice_revision is None:
        return
    built = {clip_id: as_stored(engine.summarise(engine.hear(unpack(packed)))) for clip_id, packed in audio.items()}
    voiceprint = engine.train(list(built.values()))
    with changing(repository.database) as change:
        repository.require_readable(change.state)
        if change.connection.scalar(unchanged) != voice_revision:
            return  # another replica changed the clips during training, so the next pass trains this speaker again
        voices.drop_summaries(change.connection, list(built))
        for clip_id, summary in built.items():
            voices.add_summary(change.connection, clip_id, summary)
        voices.add_voiceprint(change.connection, speaker_id, voiceprint)


def switch_if_complete(repository: Repository) -> bool:
    """Make this engine's models the active ones, in one transaction."""
    version = repository.voices.version
    with changing(repository.database) as change:
        connection = change.connection
        repository.require_readable(change.state)
        if change.state.engine_version == version:
            return True
        if connection.scalar(_unbuilt(repository.voices).limit(1)) is not None:
            return False
        connection.execute(update(state).values(engine_version=version))
        for table in (summaries, voiceprints):
            connection.execute(delete(table).where(table.c.engine_version != version))
        StoredTree(change, repository.voices).replant()
        if rebuilt := connection.scalar(select(func.count()).select_from(voiceprints)):
            change.record(Entry("models.rebuilt", detail={"engine_version": version, "speakers": rebuilt}))
            log.info("Switched to the models of engine %s for %d speakers", version, rebuilt)
    return True


def _unbuilt(voices: VoiceStore) -> Select[str]:
    has_audio = exists().where(clips.c.speaker_id == speakers.c.id)
    return select(speakers.c.id).where(has_audio, ~exists().where(voices.voiceprint_of_speaker))
