"""Decide whether a recording is a copy of one that was heard before."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from voxgate_models.arrays import Floats, Samples
from voxgate_models.replay.correlation import LONGEST_TEMPLATE, best_score
from voxgate_models.replay.fingerprint import Fingerprint, Words
from voxgate_models.replay.lookup import shares_a_stretch
from voxgate_models.replay.ripple import DECIMATION, HOP, LAG, spectrogram
from voxgate_models.replay.templates import SPEEDS, templates_of

COPY_SCORE = 11.5  # lower catches fainter copies, and flags more people who say the same words twice alike
SEGMENT_FRAMES = int(LONGEST_TEMPLATE / SPEEDS[-1])  # 3.7 s; over longer, a speed between two steps drifts out of line
MOST_SEGMENTS = 8  # more search a long probe more fully, and each costs as much time as a short probe
SHORT_FRAMES = 64  # with less speech than this, a second framing catches enough copies to be worth a second look-up


@dataclass(frozen=True, eq=False)
class ReplayQuery:
    """A recording prepared for the check. Only its fingerprint may be stored: the templates hold far more."""

    fingerprint: Fingerprint
    framings: tuple[Words, ...]
    """Its words, and for a short probe those of frames half a hop later, which may lie closer to the original's."""
    segments: tuple[Floats, ...]
    """The templates of each segment that is searched for an altered copy."""

    @classmethod
    def of(cls, samples: Samples) -> Self:
        magnitudes = spectrogram(samples)
        fingerprint = Fingerprint.from_spectrogram(magnitudes)
        framings = [fingerprint.words]
        if np.count_nonzero(fingerprint.words) < SHORT_FRAMES:
            framings.append(Fingerprint.of(samples[DECIMATION * HOP // 2 :]).words)
        segments = [templates_of(magnitudes[start : stop + LAG]) for start, stop in _segments(fingerprint.words)]
        return cls(fingerprint, tuple(framings), tuple(segments))

    def repeats(self, earlier: Sequence[Fingerprint]) -> bool:
        """Whether this recording shares speech with any of the earlier ones."""
        if not earlier:
            return False
        heard = np.concatenate([fingerprint.words for fingerprint in earlier])
        if any(shares_a_stretch(words, heard) for words in self.framings):
            return True
        return any(best_score(templates, heard) >= COPY_SCORE for templates in self.segments)


def _segments(words: Words) -> list[tuple[int, int]]:
    """Cut the frames into equal segments, and give the start and stop of those with the most speech."""
    count = -(-len(words) // SEGMENT_FRAMES)
    bounds = [(len(words) * index // count, len(words) * (index + 1) // count) for index in range(count)]
    speech = {(start, stop): int(np.count_nonzero(words[start:stop])) for start, stop in bounds}
    return sorted((each for each in bounds if speech[each]), key=lambda each: -speech[each])[:MOST_SEGMENTS]
