"""Change a speaker's clips: train outside the write transaction, and commit unless the clips changed meanwhile."""

import secrets
from collections.abc import Sequence
from typing import NamedTuple

from sqlalchemy import Connection, delete, select

from voxgate.audio.decode import decode_all
from voxgate.audio.upload import Upload
from voxgate.door.replay import renew_fingerprint, store_fingerprint
from voxgate.enrollment import guards
from voxgate.enrollment.clips import NewClip
from voxgate.enrollment.schemas import Enrolled
from voxgate.errors import Forbidden, NotFound
from voxgate.events.record import Entry
from voxgate.gallery.cache import GalleryCache
from voxgate.gallery.voices import StoredClip
from voxgate.keys.schemas import Key, Role
from voxgate.repository import Repository
from voxgate.settings import Settings
from voxgate.speakers.edit import create_speaker
from voxgate.speakers.mend import mending
from voxgate.speakers.retrain import replace_voiceprint
from voxgate.speakers.schemas import Details, Speaker
from voxgate.speakers.search import SpeakerRow, find_row, get_speaker
from voxgate.storage.retry import Overtaken, retrying
from voxgate.storage.tables import clips
from voxgate_models.engine import Engine
from voxgate_models.speakers.voiceprint import Voiceprint


class _Held(NamedTuple):
    """A speaker and their clips as they were read before training. `speaker` is None for someone new."""

    speaker_id: str
    speaker: SpeakerRow | None
    clips: list[StoredClip]
    clip_ids: Sequence[str]
    """Also of the clips that were set aside, which are not in `clips`."""


def enroll(
    repository: Repository,
    gallery: GalleryCache,
    engine: Engine,
    settings: Settings,
    caller: Key,
    speaker_id: str,
    uploads: list[Upload],
    *,
    force: bool,
    channel: int | None,
) -> Enrolled:
    """Add the uploads to the speaker, all or none."""
    if force and caller.role is not Role.ADMIN:
        raise Forbidden("Only an admin may force a clip. Send it without ?force=true.")
    decoded = zip(uploads, decode_all(uploads, settings.audio_limits, channel), strict=True)
    sent = [NewClip.of(engine, upload, channels, force=force) for upload, channels in decoded]

    def attempt() -> Enrolled:
        held = _read(repository, engine, caller, speaker_id)
        new, warnings = guards.without_repeats(sent, held.clips)
        if not new:
            return Enrolled(**dict(_unchanged(repository, caller, held)), retrained=[], warnings=warnings)
        guards.check_room(new, held.clips, settings.max_speaker_seconds)
        if not force:
            warnings += guards.check_own_voice(engine, new, held.clips)
        warnings += guards.check_one_id(engine, gallery.latest().gallery, caller, speaker_id, new, force=force)
        voiceprint = engine.train([clip.summary for clip in held.clips] + [clip.summary for clip in new])
        speaker, retrained = _store(repository, caller, held, new, voiceprint, force)
        return Enrolled(**dict(speaker), retrained=retrained, warnings=warnings)

    return retrying(attempt)


def remove_clip(repository: Repository, engine: Engine, caller: Key, speaker_id: str, clip_id: str) -> None:
    def attempt() -> None:
        held = _read(repository, engine, caller, speaker_id)
        kept = [clip.summary for clip in held.clips if clip.id != clip_id]
        if clip_id not in held.clip_ids:
            raise NotFound(f"No speaker {speaker_id!r} has an enrollment with that id. Fetch the speaker to see them.")
        voiceprint = engine.train(kept) if kept else None
        with repository.change(caller) as change:
            speaker = _unmoved(repository, change.connection, caller, held)
            renew_fingerprint(change.connection, clip_id)
            change.connection.execute(delete(clips).where(clips.c.id == clip_id))
            replace_voiceprint(change, repository.voices, speaker_id, speaker, voiceprint)
            change.record(Entry("enrollment.removed", speaker_id, detail={"enrollment_ids": [clip_id]}))

    retrying(attempt)


def _store(
    repository: Repository, caller: Key, held: _Held, new: Sequence[NewClip], voiceprint: Voiceprint, force: bool
) -> tuple[Speaker, list[int]]:
    """Commit the new clips and voiceprint. Returns the speaker and the subgroups that were retrained."""
    speaker_id, voices, clip_ids = held.speaker_id, repository.voices, []
    with repository.change(caller) as change:
        if (speaker := _unmoved(repository, change.connection, caller, held)) is None:
            create_speaker(change, speaker_id, Details())
        for position, clip in enumerate(new, held.clips[-1].position + 1 if held.clips else 0):
            stored = StoredClip(secrets.token_hex(8), position, clip.digest, clip.seconds, clip.summary)
            voices.add_clip(change.connection, speaker_id, stored, clip.packed_audio)
            store_fingerprint(change.connection, repository.vault, speaker_id, clip.fingerprint, stored.id)
            clip_ids.append(stored.id)
        retrained = replace_voiceprint(change, voices, speaker_id, speaker, voiceprint)
        change.record(Entry("enrollment.added", speaker_id, detail={"enrollment_ids": clip_ids, "forced": force}))
        return get_speaker(change.connection, speaker_id), retrained


def _read(repository: Repository, engine: Engine, caller: Key, speaker_id: str) -> _Held:
    with mending(repository, engine, speaker_id), repository.database.snapshot() as connection:
        repository.current_state(connection)
        speaker = find_row(connection, speaker_id)
        guards.check_may_change_clips(caller, speaker)
        clip_ids = connection.scalars(select(clips.c.id).where(clips.c.speaker_id == speaker_id)).all()
        return _Held(speaker_id, speaker, repository.voices.clips_of(connection, speaker_id), clip_ids)


def _unchanged(repository: Repository, caller: Key, held: _Held) -> Speaker:
    with repository.database.snapshot() as connection:
        _unmoved(repository, connection, caller, held)
        return get_speaker(connection, held.speaker_id)


def _unmoved(repository: Repository, connection: Connection, caller: Key, held: _Held) -> SpeakerRow | None:
    """The speaker as they are now, provided that their clips are still those that were trained on."""
    repository.current_state(connection)
    speaker = find_row(connection, held.speaker_id)
    guards.check_may_change_clips(caller, speaker)
    then, now = (0 if row is None else row.voice_revision for row in (held.speaker, speaker))
    if then != now:
        raise Overtaken
    return speaker
