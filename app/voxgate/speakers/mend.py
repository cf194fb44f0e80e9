"""Mend a speaker's damaged rows. Summaries, the voiceprint and the clips' fingerprints all come from the audio."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

from sqlalchemy import Connection, delete, select

from voxgate.audio.lossless import unpack
from voxgate.door.replay import store_fingerprint
from voxgate.events.record import Entry
from voxgate.gallery.set_aside import note_lost_fingerprint
from voxgate.gallery.voices import VoiceStore
from voxgate.repository import Repository
from voxgate.speakers.retrain import replace_voiceprint, retrain
from voxgate.speakers.search import find_row
from voxgate.storage.retry import Overtaken
from voxgate.storage.tables import fingerprints
from voxgate.storage.vault import DamagedData, Vault
from voxgate_models.engine import Engine
from voxgate_models.replay.fingerprint import Fingerprint

log = logging.getLogger(__name__)


@contextmanager
def mending(repository: Repository, engine: Engine, speaker_id: str | None) -> Iterator[None]:
    """For use under `retrying`: if the block meets a damaged row of this speaker, mend it and start again."""
    try:
        yield
    except DamagedData:
        if speaker_id is None:
            raise
        mend(repository, engine, speaker_id)
        raise Overtaken from None


def mend(repository: Repository, engine: Engine, speaker_id: str) -> None:
    """Rebuild what can be rebuilt, and set aside the rest. Raises Overtaken if their clips change meanwhile."""
    voices = repository.voices
    with repository.database.snapshot() as connection:
        repository.current_state(connection)
        before = find_row(connection, speaker_id)
        clips = voices.readable_clips(connection, speaker_id)
        has_damaged_voiceprint = _has_damaged_voiceprint(connection, voices, speaker_id)
        damaged = _damaged_fingerprints(connection, repository.vault, speaker_id)
    if before is None:
        return
    retrained = retrain(engine, clips)
    audio = {clip.id: clip.packed_audio for clip in clips if clip.packed_audio is not None}
    remade = {clip_id: Fingerprint.of(unpack(audio[clip_id])) for clip_id in audio.keys() & damaged.values()}

    with repository.change(None) as change:
        connection = change.connection
        repository.require_own_models(change.state)
        speaker = find_row(connection, speaker_id)
        if speaker is None or speaker.voice_revision != before.voice_revision:
            raise Overtaken
        retrained.store_clips(connection, voices, speaker_id)
        if has_damaged_voiceprint or retrained.new_summaries:
            replace_voiceprint(change, voices, speaker_id, speaker, retrained.voiceprint)
        for row_id, clip_id in damaged.items():
            row = (fingerprints.c.speaker_id == speaker_id) & (fingerprints.c.id == row_id)
            if not connection.execute(delete(fingerprints).where(row)).rowcount:
                continue  # another worker has mended it
            if clip_id is not None and clip_id in remade:
                store_fingerprint(connection, repository.vault, speaker_id, remade[clip_id], clip_id)
            else:
                note_lost_fingerprint(connection, speaker_id)
        if has_damaged_voiceprint or retrained.new_summaries or damaged:
            detail = {"set_aside_enrollment_ids": retrained.unusable_clip_ids}
            event_id = change.record(Entry("speaker.mended", speaker_id, detail=detail))
            log.error("Mended a speaker's damaged rows (event %s). Check the disk, and run `voxgate check`", event_id)


def _has_damaged_voiceprint(connection: Connection, voices: VoiceStore, speaker_id: str) -> bool:
    try:
        voices.voiceprint(connection, speaker_id)
    except DamagedData:
        return True
    return False


def _damaged_fingerprints(connection: Connection, vault: Vault, speaker_id: str) -> dict[str, str | None]:
    """The id of each one's clip, if it has one, by the fingerprint's id."""
    rows = connection.execute(select(fingerprints).where(fingerprints.c.speaker_id == speaker_id))
    return {row.id: row.clip_id for row in rows if not vault.is_sound(row.sealed, fingerprints, speaker_id, row.id)}
