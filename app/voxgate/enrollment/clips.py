"""Prepare an upload for storing. This is the work on a clip that does not depend on the speaker's other clips."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass

from voxgate.audio.lossless import pack
from voxgate.audio.upload import Upload
from voxgate.deadline import check_deadline
from voxgate.enrollment.schemas import EnrollmentWarning
from voxgate.errors import Problem
from voxgate.gallery.voices import as_stored
from voxgate_models.arrays import Samples
from voxgate_models.engine import Engine
from voxgate_models.replay.fingerprint import Fingerprint
from voxgate_models.utterance import Utterance
from voxgate_models.voiceprint import ClipSummary

# Past these, a clip earns a warning. They are set so that an ordinary room or one loud syllable does not.
CLIPPED_SHARE = 0.005
NOISY_SNR_DB = 15.0


class NoSpeech(Problem):
    status, code, title = 422, "no_speech", "No speech was heard"


class TooShort(Problem):
    status, code, title = 422, "too_short", "There is too little speech"


class TooNoisy(Problem):
    status, code, title = 422, "too_noisy", "The speech is too noisy"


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
    def of(cls, engine: Engine, upload: Upload, samples: Samples) -> "NewClip":
        check_deadline()
        utterance = engine.hear(samples)
        if utterance.flaw:
            problem, advice = _FLAWS[utterance.flaw]
            raise problem(f"{upload.label} {advice} Nothing was enrolled.", clip=upload.number)
        return cls(
            label=upload.label,
            number=upload.number,
            digest=hashlib.sha256(samples.tobytes()).hexdigest(),
            seconds=float(utterance.seconds),
            packed_audio=pack(samples),
            summary=as_stored(engine.summarise(utterance)),
            fingerprint=Fingerprint.of(samples),
            warnings=tuple(_warnings(upload, utterance)),
        )


def _warnings(upload: Upload, utterance: Utterance) -> Iterator[EnrollmentWarning]:
    label = upload.label
    if utterance.clipped_share > CLIPPED_SHARE:
        yield EnrollmentWarning(
            code="clipping", detail=f"{label} has clipping. Lower the microphone's gain.", clip=upload.number
        )
    if utterance.snr_db < NOISY_SNR_DB:
        detail = f"{label} has speech only {utterance.snr_db:.0f} dB above the noise. Record somewhere quieter."
        yield EnrollmentWarning(code="noise", detail=detail, clip=upload.number)
    if utterance.band == "narrow":
        detail = f"{label} has a telephone's narrow band. A recording at 16 kHz or more works better."
        yield EnrollmentWarning(code="narrow_band", detail=detail, clip=upload.number)
