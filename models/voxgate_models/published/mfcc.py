"""The papers' features: textbook MFCCs from Hamming windows, and mean pitch."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from voxgate_models.arrays import RATE, Frames, Samples
from voxgate_models.features import mel
from voxgate_models.features.pitch import mean_pitch_hz
from voxgate_models.features.spectrum import FFT_SIZE, band_power, cepstra, deltas, framed, mel_filter_bank
from voxgate_models.features.speech import Speech
from voxgate_models.published.system import Sex
from voxgate_models.search.pitch_tree import BRANCH_EDGES_HZ

PRE_EMPHASIS = 0.97
HIGH_VOICE_HZ = BRANCH_EDGES_HZ[2]

_FILTERS = mel_filter_bank(26, 0, RATE / 2)


@dataclass(frozen=True)
class Clip:
    frames: Frames
    pitch_hz: float
    sex: Sex | None = None

    @classmethod
    def joined(cls, clips: Sequence[Self]) -> Self:
        pitch_hz = np.average([clip.pitch_hz for clip in clips], weights=[len(clip.frames) for clip in clips])
        return cls(np.concatenate([clip.frames for clip in clips]), float(pitch_hz), clips[0].sex)

    @property
    def likely_sex(self) -> Sex:
        return self.sex or ("F" if self.pitch_hz >= HIGH_VOICE_HZ else "M")


@dataclass(frozen=True)
class Mfcc:
    """The defaults are our reading of the thesis."""

    count: int = 19
    delta_orders: int = 0
    window_ms: int = 25
    hop_ms: int = 10

    def __call__(self, samples: Samples, sex: Sex | None = None) -> Clip:
        """The papers always answer, so a clip with no speech keeps every frame, and a whisper gets a middle pitch."""
        samples = np.pad(samples, (0, max(FFT_SIZE - len(samples), 0)))
        window, hop = self.window_ms * RATE // 1000, self.hop_ms * RATE // 1000
        emphasised = np.append(samples[:1], samples[1:] - PRE_EMPHASIS * samples[:-1])
        power = band_power(framed(emphasised, window, hop), np.hamming(window).astype(np.float32), _FILTERS)
        parts = [cepstra(np.log(power + np.float32(1e-10)), self.count)]
        for _ in range(self.delta_orders):
            parts.append(deltas(parts[-1]))
        speech = Speech.detected(samples)
        is_speech = np.isin(np.arange(len(power)) * hop // mel.HOP, speech.frames)
        frames = np.hstack(parts)[is_speech if is_speech.any() else slice(None)]
        return Clip(frames, mean_pitch_hz(speech.pitches_hz) or HIGH_VOICE_HZ, sex)
