"""What is stored of a recording: for each 16 ms of speech, a 32-bit word of the signs of the ripple's change.

Formants, level, phase and all but 1.5 kHz of the band are dropped, so the speech cannot be rebuilt. A fingerprint
does show when there was speech, and hints at the pitch. The words are a stored format, and must not change.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from voxgate_models.arrays import Floats, Mask, Samples
from voxgate_models.replay.ripple import BAND, LAG, ripple_projection, spectrogram

Words = NDArray[np.uint32]

QUIET = 0  # the word for a frame without speech, which is evidence neither for a copy nor against

LOUD_FRAMES = 16  # the level of speech is that of the frame with this rank, so that a click does not set it
SPEECH_RANGE = 0.05  # frames that change less than this share of that level are quiet, since codecs garble them
NOISE_MARGIN = 1.5  # frames within this factor of the stillest tenth are background, which two recordings might share
SURE_SPEECH = 0.6  # frames above this share of the level are always speech, so that a clip with no pauses has some

_PROJECTION = ripple_projection()[BAND]


@dataclass(frozen=True, eq=False)
class Fingerprint:
    """One word a frame, which is 250 bytes a second."""

    words: Words

    @classmethod
    def of(cls, samples: Samples) -> Self:
        return cls.from_spectrogram(spectrogram(samples))

    @classmethod
    def from_spectrogram(cls, magnitudes: Floats) -> Self:
        if not len(magnitudes):
            return cls(np.zeros(0, np.uint32))
        ripple = np.sqrt(magnitudes[:, BAND]) @ _PROJECTION
        change = ripple[LAG:] - ripple[:-LAG]
        words = np.packbits(change > 0).view("<u4")
        words[~_is_speech(change)] = QUIET
        return cls(words)

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        return cls(np.frombuffer(data, "<u4"))

    def to_bytes(self) -> bytes:
        return self.words.tobytes()


def _is_speech(change: Floats) -> Mask:
    """Silence and hum do not change, and steady noise changes evenly. change: (T, BITS); returns (T,)."""
    amounts = np.sqrt(np.einsum("tb,tb->t", change, change))
    amounts = np.convolve(amounts, np.ones(5, np.float32))[2:-2]  # evens out the beat between hum and the frame rate
    ranked = np.sort(amounts)
    speech, noise = ranked[-min(LOUD_FRAMES, len(ranked))], ranked[len(ranked) // 10]
    return np.asarray(amounts > max(SPEECH_RANGE * speech, min(NOISE_MARGIN * noise, SURE_SPEECH * speech)))
