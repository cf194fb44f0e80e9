"""Prepare an upload for storing. This is the work on a clip that does not depend on the speaker's other clips."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from voxgate.audio.decode import Channels
from voxgate.audio.lossless import pack
from voxgate.audio.upload import Upload
from voxgate.deadline import check_deadline
from voxgate.enrollment.schemas import EnrollmentWarning
from voxgate.errors import Problem
from voxgate.gallery.voices import as_stored
from voxgate_models.arrays import RATE, Samples
from voxgate_models.engine import Engine
from voxgate_models.replay.fingerprint import Fingerprint
from voxgate_models.speakers.summary import ClipSummary
from voxgate_models.speakers.utterance import Utterance
from voxgate_models.voices import HeardVoice, hear_voices

# Past these, a clip earns a warning. They are set so that an ordinary room or one loud syllable does not.
CLIPPED_SHARE = 0.005
NOISY_SNR_DB = 15.0
NAMED_SPANS = 3  # of each voice, in the refusal of a clip with several


class NoSpeech(Problem):
    status, code, title = 422, "no_speech", "No speech was heard"


class TooShort(Problem):
    status, code, title = 422, "too_short", "There is too little speech"


class TooNoisy(Problem):
    status, code, title = 422, "too_noisy", "The speech is too noisy"


class SeveralVoices(Problem):
    status, code, title = 409, "several_voices", "A clip holds more than one person"


_FLAWS = {
    "no_speech": (NoSpeech, "holds no speech by one person. Check the microphone and record again."),
    "too_short": (TooShort, "holds too little speech. Record a few full sentences."),
    "too_noisy": (TooNoisy, "is too noisy to enrol. Record somewhere quieter or closer to the microphone."),
}


@dataclass(frozen=True)
class NewClip:
    label: str
    number: int | None
    digest: str
    seconds: float
    packed_audio: bytes
    summary: ClipSummary
    fingerprint: Fingerprint
    warnings: tuple[EnrollmentWarning, ...]

    @classmethod
    def of(cls, engine: Engine, upload: Upload, channels: Channels, *, force: bool) -> "NewClip":
        check_deadline()
        voices = hear_voices(engine, channels)
        if len(voices) > 1 and not force:
            raise _several_voices(upload, voices)
        samples = channels[voices[0].channel]
        utterance = engine.hear(samples)
        if utterance.flaw:
            problem, advice = _FLAWS[utterance.flaw]
            raise problem(f"{upload.label} {advice} Nothing was enrolled.", clip=upload.number)
        return cls(
            label=upload.label,
            number=upload.number,
            digest=hashlib.sha256(samples.tobytes()).hexdigest(),
            seconds=len(samples) / RATE,
            packed_audio=pack(samples),
            summary=as_stored(engine.summarise(utterance)),
            fingerprint=Fingerprint.of(samples),
            warnings=tuple(_warnings(upload, utterance)),
        )


def _several_voices(upload: Upload, voices: Sequence[HeardVoice]) -> SeveralVoices:
    if len(channels := sorted({voice.channel for voice in voices})) > 1:
        where = f"on channels {' and '.join(map(str, channels))}"
        remedy = f"Choose one with ?channel={channels[0]} or ?channel={channels[1]}"
    else:
        spans = sorted(voice.utterance.speech.spans[:NAMED_SPANS] for voice in voices)
        where = "; ".join("one at " + ", ".join(f"{start:.1f} to {end:.1f} s" for start, end in own) for own in spans)
        remedy = "Send a part in which only this speaker talks"
    return SeveralVoices(
        f"{upload.label} holds {len(voices)} voices ({where}), so nothing was enrolled. {remedy}, or, if it is all one "
        "person, have an admin send it with ?force=true.",
        clip=upload.number,
    )


def _is_clipped(samples: Samples) -> bool:
    """Whether samples pile up near the peak, where speech has ever fewer. Resampling has rounded off any flat tops."""
    size = np.abs(samples)

    def piles_up(peak: float, least_ratio: float) -> bool:
        (below, at_peak), _ = np.histogram(size, [0.5 * peak, 0.75 * peak, np.inf])
        return bool(at_peak > CLIPPED_SHARE * len(samples) and at_peak > least_ratio * below)

    # After heavy clipping, resampling overshoots far beyond the pile, so the very highest samples are left out too.
    return piles_up(float(size.max()), 0.5) or piles_up(float(np.quantile(size, 0.998)), 0.75)


def _warnings(upload: Upload, utterance: Utterance) -> Iterator[EnrollmentWarning]:
    label, speech = upload.label, utterance.speech
    if _is_clipped(speech.samples):
        yield EnrollmentWarning(
            code="clipping", detail=f"{label} has clipping. Lower the microphone's gain.", clip=upload.number
        )
    if speech.snr_db < NOISY_SNR_DB:
        detail = f"{label} has speech only {speech.snr_db:.0f} dB above the noise. Record somewhere quieter."
        yield EnrollmentWarning(code="noise", detail=detail, clip=upload.number)
    if speech.band == "narrow":
        detail = f"{label} has a telephone's narrow band. A recording at 16 kHz or more works better."
        yield EnrollmentWarning(code="narrow_band", detail=detail, clip=upload.number)
