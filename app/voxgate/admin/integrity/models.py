"""Faults in one speaker's clips, and between their stored models and a rebuild from the audio."""

import hashlib
import math
from collections.abc import Iterator

import numpy as np
from sqlalchemy import select

from voxgate.audio.lossless import unpack
from voxgate.gallery.voices import VoiceStore, as_stored
from voxgate.storage.database import Database
from voxgate.storage.tables import voiceprints
from voxgate_models.arrays import Floats, unit
from voxgate_models.engine import Engine
from voxgate_models.speakers.voiceprint import Voiceprint

# The distance allowed between unit vectors: more than another processor's rounding, far less than one clip's effect.
VECTOR_TOLERANCE = 0.05
SAME_CODEBOOK = 0.9  # a cosine
# The relative difference allowed in pitch and in the length of speech.
NUMBER_TOLERANCE = 0.02


def voice_faults(database: Database, voices: VoiceStore, engine: Engine, speaker_id: str) -> Iterator[str]:
    with database.snapshot() as connection:
        audio = voices.packed_audio(connection, speaker_id)
        clips = {clip.id: clip for clip in voices.clips_of(connection, speaker_id)}
        stored = voices.voiceprint(connection, speaker_id)
        own = (voiceprints.c.speaker_id == speaker_id) & (voiceprints.c.engine_version == voices.version)
        filed = connection.execute(select(*voiceprints.c["pitch_hz", "speech_seconds"]).where(own)).first()
    if not audio:
        if stored is not None:
            yield "has a voiceprint but no audio."
        return
    summaries = []
    for clip_id, packed in audio.items():
        samples = unpack(packed)
        summaries.append(as_stored(engine.summarise(engine.hear(samples))))
        if clip_id not in clips:
            yield f"clip {clip_id} has no summary."
        elif hashlib.sha256(samples.tobytes()).hexdigest() != clips[clip_id].digest:
            yield f"clip {clip_id} is not the audio that was enrolled."
    rebuilt = engine.train(summaries)
    if stored is None or filed is None:
        yield "has audio but no voiceprint."
    elif difference := _difference(stored, rebuilt):
        yield f"the voiceprint differs from a rebuild from the audio in its {difference}."
    elif not all(map(_is_close, filed, (stored.pitch_hz, stored.speech_seconds))):
        yield "the voiceprint is filed under another pitch or length of speech than its own."
    if clips.keys() == audio.keys() and _difference(engine.train([clip.summary for clip in clips.values()]), rebuilt):
        yield "the clips' summaries differ from a rebuild from the audio."


def _difference(stored: Voiceprint, rebuilt: Voiceprint) -> str | None:
    if not _agree(stored.gmm_means, rebuilt.gmm_means):
        return "GMM"
    # Rounding can move a frame from one LBG cell to another, so codebooks are compared by what they add up to.
    if (
        stored.codebook.shape != rebuilt.codebook.shape
        or _mean_cosine(stored.codebook, rebuilt.codebook) < SAME_CODEBOOK
    ):
        return "codebook"
    if not _is_close(stored.pitch_hz, rebuilt.pitch_hz):
        return "pitch"
    return None if _is_close(stored.speech_seconds, rebuilt.speech_seconds) else "length of speech"


def _agree(first: Floats, second: Floats) -> bool:
    return first.shape == second.shape and bool(np.linalg.norm(first - second, axis=-1).max() <= VECTOR_TOLERANCE)


def _is_close(first: float, second: float) -> bool:
    return math.isclose(first, second, rel_tol=NUMBER_TOLERANCE)


def _mean_cosine(first: Floats, second: Floats) -> float:
    return float(unit(first.sum(axis=0)) @ unit(second.sum(axis=0)))
