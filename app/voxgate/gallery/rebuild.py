"""Build a new engine's models from the stored audio, beside the active ones, and switch when they are complete."""

import logging
import threading
import time

from sqlalchemy import Select, delete, exists, func, select, update

from voxgate.audio.lossless import unpack
from voxgate.events.record import Entry, changing
from voxgate.gallery.tree import StoredTree
from voxgate.gallery.voices import as_stored
from voxgate.service import Service
from voxgate.storage.tables import clips, speakers, state, summaries, voiceprints

log = logging.getLogger(__name__)

PROGRESS_EVERY_SECONDS = 2.0


def build_missing(service: Service, stop: threading.Event) -> None:
    """Each speaker is committed alone, so an interrupted rebuild resumes where it stopped."""
    with service.database.read() as connection:
        waiting = connection.scalars(_unbuilt(service).order_by(speakers.c.id)).all()
    reported_at = -PROGRESS_EVERY_SECONDS
    for done, speaker_id in enumerate(waiting):
        if stop.is_set():
            return
        if time.monotonic() - reported_at >= PROGRESS_EVERY_SECONDS:
            log.info("Rebuilding models for engine %s: %d of %d speakers", service.engine.version, done, len(waiting))
            reported_at = time.monotonic()
        build_speaker(service, speaker_id)


def build_speaker(service: Service, speaker_id: str) -> None:
    engine, voices = service.engine, service.voices
    unchanged = _unbuilt(service).with_only_columns(speakers.c.voice_revision).where(speakers.c.id == speaker_id)
    with service.database.snapshot() as connection:
        voice_revision = connection.scalar(unchanged)
        audio = voices.packed_audio(connection, speaker_id)
    if voice_revision is None:
        return
    built = {clip_id: as_stored(engine.summarise(engine.hear(unpack(packed)))) for clip_id, packed in audio.items()}
    voiceprint = engine.train(list(built.values()))
    with changing(service.database) as change:
        service.require_readable(change.state)
        if change.connection.scalar(unchanged) != voice_revision:
            return  # a neighbour changed their clips meanwhile; the next pass takes them up
        voices.drop_summaries(change.connection, list(built))
        for clip_id, summary in built.items():
            voices.add_summary(change.connection, clip_id, summary)
        voices.add_voiceprint(change.connection, speaker_id, voiceprint)


def switch_if_complete(service: Service) -> bool:
    """Make this engine's models the active ones, in one transaction."""
    version = service.engine.version
    with changing(service.database) as change:
        connection = change.connection
        service.require_readable(change.state)
        if change.state.engine_version == version:
            return True
        if connection.scalar(_unbuilt(service).limit(1)) is not None:
            return False
        connection.execute(update(state).values(engine_version=version))
        for table in (summaries, voiceprints):
            connection.execute(delete(table).where(table.c.engine_version != version))
        StoredTree(change, service.voices).replant()
        if rebuilt := connection.scalar(select(func.count()).select_from(voiceprints)):
            change.record(Entry("models.rebuilt", detail={"engine_version": version, "speakers": rebuilt}))
            log.info("Switched to the models of engine %s for %d speakers", version, rebuilt)
    return True


def _unbuilt(service: Service) -> Select[str]:
    has_audio = exists().where(clips.c.speaker_id == speakers.c.id)
    return select(speakers.c.id).where(has_audio, ~exists().where(service.voices.voiceprint_of_speaker))
