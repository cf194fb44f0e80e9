"""Train a speaker again from what is stored, setting aside the clips that cannot be used."""

import logging
from typing import NamedTuple

from sqlalchemy import Connection, delete, update

from voxgate.audio.lossless import unpack
from voxgate.events.record import Change
from voxgate.gallery.set_aside import set_clips_aside
from voxgate.gallery.tree import StoredTree
from voxgate.gallery.voices import READY_SECONDS, ReadableClip, VoiceStore, as_stored
from voxgate.speakers.search import SpeakerRow
from voxgate.storage.tables import speakers, voiceprints
from voxgate_models.engine import Engine
from voxgate_models.speakers.summary import ClipSummary
from voxgate_models.speakers.voiceprint import Voiceprint

log = logging.getLogger(__name__)


class Retrained(NamedTuple):
    new_summaries: dict[str, ClipSummary]
    """By clip id: those that were missing or damaged, and have been made from the audio."""
    unusable_clip_ids: list[str]
    lost_summary_ids: list[str]
    """The unusable clips that have no sound summary either, and so are not in the voiceprint."""
    voiceprint: Voiceprint | None
    """None if no clip could be used."""

    def store_clips(self, connection: Connection, voices: VoiceStore, speaker_id: str) -> None:
        voices.drop_summaries(connection, [*self.new_summaries, *self.lost_summary_ids])
        for clip_id, summary in self.new_summaries.items():
            voices.add_summary(connection, clip_id, summary)
        set_clips_aside(connection, speaker_id, voices.version, self.unusable_clip_ids)


def retrain(engine: Engine, clips: list[ReadableClip]) -> Retrained:
    """A sound summary is used as it is, even if its audio is damaged."""
    summaries = {clip.id: clip.summary or _summarise(engine, clip) for clip in clips}
    usable = {clip_id: summary for clip_id, summary in summaries.items() if summary is not None}
    return Retrained(
        new_summaries={clip.id: usable[clip.id] for clip in clips if clip.summary is None and clip.id in usable},
        unusable_clip_ids=[clip.id for clip in clips if clip.packed_audio is None or clip.id not in usable],
        lost_summary_ids=[clip.id for clip in clips if clip.id not in usable],
        voiceprint=engine.train(list(usable.values())) if usable else None,
    )


def _summarise(engine: Engine, clip: ReadableClip) -> ClipSummary | None:
    if clip.packed_audio is None:
        log.error("Clip %s fails its integrity check, and is set aside", clip.id)
        return None
    try:
        utterance = engine.hear(unpack(clip.packed_audio))
        if utterance.flaw != "no_speech":
            return as_stored(engine.summarise(utterance))
        log.error("This engine hears no speech in clip %s, which is set aside", clip.id)
    except Exception:  # whatever it is, one clip must not stall everyone's rebuild; the next start tries it again
        log.exception("Clip %s cannot be used, and is set aside", clip.id)
    return None


def replace_voiceprint(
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
