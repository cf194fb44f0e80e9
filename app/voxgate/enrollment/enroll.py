"""Change a speaker's clips: train outside the write transaction, and commit unless the clips changed meanwhile."""

import secrets
from collections.abc import Sequence
from typing import NamedTuple

from sqlalchemy import delete, update

from voxgate.audio.decode import decode_all
from voxgate.audio.upload import Upload
from voxgate.door.replay import renew_fingerprint, store_fingerprint
from voxgate.enrollment import guards
from voxgate.enrollment.clips import NewClip
from voxgate.enrollment.schemas import Enrolled
from voxgate.errors import Forbidden, NotFound
from voxgate.events.record import Change, Entry
from voxgate.gallery.cache import GalleryCache
from voxgate.gallery.tree import StoredTree
from voxgate.gallery.voices import READY_SECONDS, StoredClip, VoiceStore
from voxgate.keys.schemas import Key, Role
from voxgate.repository import Repository
from voxgate.settings import Settings
from voxgate.speakers.edit import create_speaker
from voxgate.speakers.schemas import Details, Speaker
from voxgate.speakers.search import SpeakerRow, find_row, get_speaker
from voxgate.storage.retry import Overtaken, retrying
from voxgate.storage.tables import clips, speakers, voiceprints
from voxgate_models.engine import Engine
from voxgate_models.voiceprint import Voiceprint


class _Held(NamedTuple):
    """A speaker and their clips as they were read before training. `speaker` is None for someone new."""

    speaker_id: str
    speaker: SpeakerRow | None
    clips: list[StoredClip]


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
) -> Enrolled:
    """Add the uploads to the speaker, all or none."""
    if force and caller.role is not Role.ADMIN:
        raise Forbidden("Only an admin may force a clip. Send it without ?force=true.")
    decoded = zip(uploads, decode_all(uploads, settings.audio_limits), strict=True)
    sent = [NewClip.of(engine, upload, samples) for upload, samples in decoded]

    def attempt() -> Enrolled:
        held = _read(repository, caller, speaker_id)
        new, warnings = guards.without_repeats(sent, held.clips)
        if not new:
            return Enrolled(**dict(_unchanged(repository, speaker_id)), retrained=[], warnings=warnings)
        guards.check_room(new, held.clips, settings.max_speaker_seconds)
        if not force:
            guards.check_one_voice(engine, new, held.clips)
        summaries = [clip.summary for clip in new]
        voiceprint = engine.train([clip.summary for clip in held.clips] + summaries)
        warnings += guards.lookalike_warnings(engine, gallery.latest().gallery, speaker_id, summaries)
        speaker, retrained = _store(repository, caller, held, new, voiceprint, force)
        return Enrolled(**dict(speaker), retrained=retrained, warnings=warnings)

    return retrying(attempt)


def remove_clip(repository: Repository, engine: Engine, caller: Key, speaker_id: str, clip_id: str) -> None:
    def attempt() -> None:
        held = _read(repository, caller, speaker_id)
        kept = [clip.summary for clip in held.clips if clip.id != clip_id]
        if len(kept) == len(held.clips):
            raise NotFound(f"No speaker {speaker_id!r} has an enrollment with that id. Fetch the speaker to see them.")
        voiceprint = engine.train(kept) if kept else None
        with repository.change(caller) as change:
            speaker = _unmoved(change, caller, held)
            renew_fingerprint(change.connection, clip_id)
            change.connection.execute(delete(clips).where(clips.c.id == clip_id))
            _replace_voiceprint(change, repository.voices, speaker_id, speaker, voiceprint)
            change.record(Entry("enrollment.removed", speaker_id, detail={"enrollment_ids": [clip_id]}))

    retrying(attempt)


def _store(
    repository: Repository, caller: Key, held: _Held, new: Sequence[NewClip], voiceprint: Voiceprint, force: bool
) -> tuple[Speaker, list[int]]:
    """Commit the new clips and voiceprint. Returns the speaker and the subgroups that were retrained."""
    speaker_id, voices, clip_ids = held.speaker_id, repository.voices, []
    with repository.change(caller) as change:
        if (speaker := _unmoved(change, caller, held)) is None:
            create_speaker(change, speaker_id, Details())
        for position, clip in enumerate(new, held.clips[-1].position + 1 if held.clips else 0):
            stored = StoredClip(secrets.token_hex(8), position, clip.digest, clip.seconds, clip.summary)
            voices.add_clip(change.connection, speaker_id, stored, clip.packed_audio)
            store_fingerprint(change.connection, repository.vault, speaker_id, clip.fingerprint, stored.id)
            clip_ids.append(stored.id)
        retrained = _replace_voiceprint(change, voices, speaker_id, speaker, voiceprint)
        change.record(Entry("enrollment.added", speaker_id, detail={"enrollment_ids": clip_ids, "forced": force}))
        return get_speaker(change.connection, voices, speaker_id), retrained


def _read(repository: Repository, caller: Key, speaker_id: str) -> _Held:
    with repository.database.snapshot() as connection:
        repository.current_state(connection)
        speaker = find_row(connection, speaker_id)
        guards.check_may_change_clips(caller, speaker)
        return _Held(speaker_id, speaker, repository.voices.clips_of(connection, speaker_id))


def _unchanged(repository: Repository, speaker_id: str) -> Speaker:
    with repository.database.snapshot() as connection:
        return get_speaker(connection, repository.voices, speaker_id)


def _unmoved(change: Change, caller: Key, held: _Held) -> SpeakerRow | None:
    """The speaker as they are now, provided that their clips are still those that were trained on."""
    speaker = find_row(change.connection, held.speaker_id)
    guards.check_may_change_clips(caller, speaker)
    then, now = (0 if row is None else row.voice_revision for row in (held.speaker, speaker))
    if then != now:
        raise Overtaken
    return speaker


def _replace_voiceprint(
    change: Change, voices: VoiceStore, speaker_id: str, speaker: SpeakerRow | None, voiceprint: Voiceprint | None
) -> list[int]:
    """Store it, move the speaker to where it belongs in the tree, and return the subgroups retrained."""
    connection = change.connection
    # Those of every engine version are deleted, so that a rebuild under way trains this speaker again.
    connection.execute(delete(voiceprints).where(voiceprints.c.speaker_id == speaker_id))
    connection.execute(update(speakers).where(speakers.c.id == speaker_id).values(voice_revision=change.state.revision))
    if voiceprint is not None:
        voices.add_voiceprint(connection, speaker_id, voiceprint)
    tree = StoredTree(change, voices)
    subgroup_id = None if speaker is None else speaker.subgroup_id
    if voiceprint is not None and voiceprint.speech_seconds >= READY_SECONDS:
        tree.place(speaker_id, float(voiceprint.pitch_hz), subgroup_id)
    elif subgroup_id is not None:
        tree.remove(speaker_id, subgroup_id)
    return sorted(tree.retrained)
