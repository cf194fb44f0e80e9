"""Change a speaker's clips: train outside the write transaction, and commit if their clips have not moved."""

import secrets
from collections.abc import Sequence
from typing import NamedTuple

from sqlalchemy import delete, update

from voxgate.audio.decode import decode_all
from voxgate.audio.upload import Upload
from voxgate.enrollment import guards
from voxgate.enrollment.recordings import Recording
from voxgate.enrollment.schemas import Enrolled
from voxgate.errors import Forbidden, NotFound
from voxgate.events.record import Change, Entry
from voxgate.gallery.tree import StoredTree
from voxgate.gallery.voices import READY_SECONDS, Clip
from voxgate.keys.schemas import Key, Role
from voxgate.service import Service
from voxgate.speakers.edit import create_speaker
from voxgate.speakers.schemas import Details, Speaker
from voxgate.speakers.search import SpeakerRow, find_row, get_speaker
from voxgate.storage.retry import Overtaken, retrying
from voxgate.storage.tables import clips, speakers, voiceprints
from voxgate_models.voiceprint import Voiceprint


class _Held(NamedTuple):
    """A speaker's voice at one moment. `speaker` is None for someone new."""

    speaker_id: str
    speaker: SpeakerRow | None
    clips: list[Clip]


def enroll(service: Service, caller: Key, speaker_id: str, uploads: list[Upload], *, force: bool) -> Enrolled:
    """Add the uploads to the speaker, all or none."""
    if force and caller.role is not Role.ADMIN:
        raise Forbidden("Only an admin may force a clip. Send it without ?force=true.")
    decoded = zip(uploads, decode_all(uploads, service.limits), strict=True)
    recordings = [Recording.of(service.engine, upload.label, samples) for upload, samples in decoded]
    return retrying(lambda: _add(service, caller, speaker_id, recordings, force))


def remove_clip(service: Service, caller: Key, speaker_id: str, clip_id: str) -> None:
    def attempt() -> None:
        held = _read(service, caller, speaker_id)
        kept = [clip.summary for clip in held.clips if clip.id != clip_id]
        if len(kept) == len(held.clips):
            raise NotFound(f"No speaker {speaker_id!r} has an enrollment with that id. Fetch the speaker to see them.")
        voiceprint = service.engine.train(kept) if kept else None
        with service.change(caller) as change:
            speaker = _unmoved(change, caller, held)
            change.connection.execute(delete(clips).where(clips.c.id == clip_id))
            _replace_voiceprint(service, change, speaker_id, speaker, voiceprint)
            change.record(Entry("enrollment.removed", speaker_id, detail={"enrollment_ids": [clip_id]}))

    retrying(attempt)


def _add(service: Service, caller: Key, speaker_id: str, recordings: Sequence[Recording], force: bool) -> Enrolled:
    held = _read(service, caller, speaker_id)
    new, warnings = guards.without_repeats(recordings, held.clips)
    if not new:
        return Enrolled(**dict(_unchanged(service, speaker_id)), retrained=[], warnings=warnings)
    guards.check_room(new, held.clips, service.settings.max_speaker_seconds)
    if not force:
        guards.check_one_voice(service.engine, new, held.clips)
    added = [
        Clip(secrets.token_hex(8), position, recording.digest, recording.seconds, recording.summary)
        for position, recording in enumerate(new, held.clips[-1].position + 1 if held.clips else 0)
    ]
    voiceprint = service.engine.train([clip.summary for clip in held.clips + added])
    warnings += guards.lookalike_warnings(service, speaker_id, [clip.summary for clip in added])
    with service.change(caller) as change:
        if (speaker := _unmoved(change, caller, held)) is None:
            create_speaker(change, speaker_id, Details())
        for clip, recording in zip(added, new, strict=True):
            service.voices.add_clip(change.connection, speaker_id, clip, recording.packed_audio)
            service.heard.add(change.connection, speaker_id, recording.fingerprint, clip.id)
        retrained = _replace_voiceprint(service, change, speaker_id, speaker, voiceprint)
        detail = {"enrollment_ids": [clip.id for clip in added], "forced": force}
        change.record(Entry("enrollment.added", speaker_id, detail=detail))
        described = get_speaker(change.connection, service.voices, speaker_id)
    return Enrolled(**dict(described), retrained=retrained, warnings=warnings)


def _read(service: Service, caller: Key, speaker_id: str) -> _Held:
    with service.database.snapshot() as connection:
        service.current_state(connection)
        speaker = find_row(connection, speaker_id)
        guards.check_may_change_clips(caller, speaker)
        return _Held(speaker_id, speaker, service.voices.clips_of(connection, speaker_id))


def _unchanged(service: Service, speaker_id: str) -> Speaker:
    with service.database.snapshot() as connection:
        return get_speaker(connection, service.voices, speaker_id)


def _unmoved(change: Change, caller: Key, held: _Held) -> SpeakerRow | None:
    """The speaker as they are now, provided that their clips are still those that were trained on."""
    speaker = find_row(change.connection, held.speaker_id)
    guards.check_may_change_clips(caller, speaker)
    then, now = (0 if row is None else row.voice_revision for row in (held.speaker, speaker))
    if then != now:
        raise Overtaken
    return speaker


def _replace_voiceprint(
    service: Service, change: Change, speaker_id: str, speaker: SpeakerRow | None, voiceprint: Voiceprint | None
) -> list[int]:
    """Store it, move the speaker to where it belongs in the tree, and return the subgroups retrained."""
    connection = change.connection
    # Of every engine version, so that a rebuild under way takes this speaker up again.
    connection.execute(delete(voiceprints).where(voiceprints.c.speaker_id == speaker_id))
    connection.execute(update(speakers).where(speakers.c.id == speaker_id).values(voice_revision=change.state.revision))
    if voiceprint is not None:
        service.voices.add_voiceprint(connection, speaker_id, voiceprint)
    tree = StoredTree(change, service.voices)
    subgroup_id = None if speaker is None else speaker.subgroup_id
    if voiceprint is not None and voiceprint.speech_seconds >= READY_SECONDS:
        tree.place(speaker_id, float(voiceprint.pitch_hz), subgroup_id)
    elif subgroup_id is not None:
        tree.remove(speaker_id, subgroup_id)
    return sorted(tree.retrained)
