"""Recognise a recording that was heard before, even after re-encoding, trimming or a change of volume.

Each 16 ms of speech becomes one 32-bit word: the signs of how the spectrum's ripple, which the harmonics draw, has
just changed. Ripple follows the exact course of the pitch, which a codec keeps and a person cannot repeat. The
formants that carry the words are projected out, and level, phase and all but 1.5 kHz of the band are dropped, so
the speech cannot be rebuilt. A fingerprint does show when there was speech, and hints at the pitch.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy import fft, linalg

from voxgate_models.arrays import RATE, Floats, Indices, Mask, Samples
from voxgate_models.spectrum import framed

Words = NDArray[np.uint32]

BITS = 32
QUIET = 0  # the word for a frame without speech, which is evidence neither way

DECIMATION = 4
HOP = 64  # 16 ms at the decimated rate; a trimmed copy's frames lie at most half of this off the original's
WINDOW = 384  # longer forgives that offset better, but blurs the harmonics of a moving pitch
FFT_SIZE = 512
BAND_HZ = (300, 1800)  # what every telephone and codec keeps
RIPPLE_PERIOD_HZ = 300  # slower undulations of the spectrum are formants
LAG = 2  # frames over which change is taken: more is sturdier, fewer tell two takes apart better

LOUD_FRAMES = 16  # the level of speech is that of the frame with this rank, so that a click does not set it
SPEECH_RANGE = 0.05  # frames that change less than this share of it are left out, since codecs garble them
NOISE_MARGIN = 1.5  # and so are frames within this factor of the stillest tenth, which two recordings might share
SURE_SPEECH = 0.6  # unless they reach this share of the level, as in a clip with no pauses

BREAK_EVEN_BITS = 12  # a pair of frames that differ by fewer bits is evidence of a copy, by more is evidence against
SURE_EVIDENCE = 260  # about 0.5 s of a copy: lower catches smaller overlaps, and flags more fresh speech
SURE_EVIDENCE_A_FRAME = 2  # a short clip cannot reach that, so it is judged by its length
LEAST_EVIDENCE = 150  # but never on less than this, which one word said twice alike can nearly give
SHORT_FRAMES = 64  # with less speech than this, a second framing catches enough copies to be worth twice the work
SEED_BITS = 6  # frames that share half a word suggest an alignment if the other half differs by no more than this
NEIGHBOURS = np.arange(-12, 13, 3)  # the frames around them by which alignments are ranked
ALIGNMENTS = 4  # how many of the best are then compared in full

_LOW_PASS = (np.sinc((np.arange(16) - 7.5) / DECIMATION) * np.hanning(18)[1:-1]).astype(np.float32).reshape(-1, 4)
_TAPER = np.hanning(WINDOW).astype(np.float32)
_BAND = slice(*(hz * FFT_SIZE * DECIMATION // RATE for hz in BAND_HZ))


def _ripple_projections() -> Floats:
    """The band's fast cosines, mixed so that every bit sees the ripple whatever the pitch: (bins, BITS)."""
    bins = _BAND.stop - _BAND.start
    slowest = 2 * (BAND_HZ[1] - BAND_HZ[0]) // RIPPLE_PERIOD_HZ
    orders = np.arange(slowest, slowest + BITS)
    cosines = np.cos(np.pi * np.outer(np.arange(bins) + 0.5, orders) / bins)
    return np.asarray(cosines @ linalg.hadamard(BITS), dtype=np.float32)


_PROJECTIONS = _ripple_projections()


@dataclass(frozen=True, eq=False)
class Fingerprint:
    """250 bytes a second."""

    words: Words
    shifted: "Fingerprint | None" = None
    """A short recording framed half a hop later, which may lie closer to the original's frames. It is not stored."""

    @classmethod
    def of(cls, samples: Samples) -> Self:
        words = _words(samples)
        is_short = np.count_nonzero(words) < SHORT_FRAMES
        return cls(words, cls(_words(samples[DECIMATION * HOP // 2 :])) if is_short else None)

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        return cls(np.frombuffer(data, "<u4"))

    def to_bytes(self) -> bytes:
        return self.words.tobytes()

    def repeats(self, earlier: Sequence["Fingerprint"]) -> bool:
        """Whether this recording shares a stretch of speech with any of the earlier ones."""
        if not earlier:
            return False
        heard = np.concatenate([fingerprint.words for fingerprint in earlier])
        return self._is_in(heard) or (self.shifted is not None and self.shifted._is_in(heard))

    def _is_in(self, heard: Words) -> bool:
        return any(self._evidence(heard, offset) >= self._needed() for offset in self._alignments(heard))

    def _needed(self) -> int:
        return min(max(SURE_EVIDENCE_A_FRAME * int(np.count_nonzero(self.words)), LEAST_EVIDENCE), SURE_EVIDENCE)

    def _alignments(self, heard: Words) -> set[int]:
        """The likeliest places in `heard` at which this recording starts, found from half words that they share."""
        ours, theirs = _shared_half_words(self.words, heard)
        close = np.bitwise_count(self.words[ours] ^ heard[theirs]) <= SEED_BITS
        ours, theirs = ours[close], theirs[close]
        here = self.words.take(ours[:, None] + NEIGHBOURS, mode="clip")
        there = heard.take(theirs[:, None] + NEIGHBOURS, mode="clip")
        best = np.argsort(_agreement(here, there).sum(axis=1))[-ALIGNMENTS:]
        return set((theirs[best] - ours[best]).tolist())

    def _evidence(self, heard: Words, offset: int) -> int:
        """The agreement summed over the best stretch, with our first frame laid on `heard[offset]`."""
        start, stop = max(-offset, 0), min(len(self.words), len(heard) - offset)
        total = np.cumsum(_agreement(self.words[start:stop], heard[start + offset : stop + offset]))
        return int((total - np.minimum(np.minimum.accumulate(total), 0)).max())


def _words(samples: Samples) -> Words:
    if len(samples) < DECIMATION * (WINDOW + HOP * (LAG + 1)):
        return np.zeros(0, np.uint32)
    ripple = np.sqrt(_magnitudes(samples)) @ _PROJECTIONS
    change = ripple[LAG:] - ripple[:-LAG]
    words = np.packbits(change > 0).view("<u4")
    words[~_is_speech(change)] = QUIET
    return words


def _magnitudes(samples: Samples) -> Floats:
    """The band's spectrum in each frame: (T, bins)."""
    phases = _LOW_PASS @ samples[: len(samples) // DECIMATION * DECIMATION].reshape(-1, DECIMATION).T
    decimated = phases[0, :-3] + phases[1, 1:-2] + phases[2, 2:-1] + phases[3, 3:]
    frames = framed(decimated, WINDOW, HOP)
    padded = np.zeros((len(frames), FFT_SIZE), np.float32)
    np.multiply(frames, _TAPER, out=padded[:, :WINDOW])
    return np.asarray(np.abs(fft.rfft(padded)[:, _BAND]))


def _is_speech(change: Floats) -> Mask:
    """Silence and hum do not change, and steady noise changes evenly. change: (T, BITS); returns (T,)."""
    amounts = np.sqrt(np.einsum("tb,tb->t", change, change))
    amounts = np.convolve(amounts, np.ones(5, np.float32))[2:-2]  # evens out the beat between hum and the frame rate
    ranked = np.sort(amounts)
    speech, noise = ranked[-min(LOUD_FRAMES, len(ranked))], ranked[len(ranked) // 10]
    return np.asarray(amounts > max(SPEECH_RANGE * speech, min(NOISE_MARGIN * noise, SURE_SPEECH * speech)))


def _shared_half_words(ours: Words, theirs: Words) -> tuple[Indices, Indices]:
    """Pairs of frames, one from each side, that have 16 bits in common."""
    halves, their_halves = ours.view(np.uint16), theirs.view(np.uint16)
    places = np.zeros(2**16, np.int32)
    places[halves] = np.arange(1, len(halves) + 1)
    places[QUIET] = 0
    (hits,) = (places != 0).take(their_halves).nonzero()
    return (places[their_halves[hits]].astype(np.intp) - 1) // 2, hits // 2


def _agreement(ours: Words, theirs: Words) -> NDArray[np.int8]:
    spare_bits = BREAK_EVEN_BITS - np.bitwise_count(ours ^ theirs).astype(np.int8)
    return np.asarray(spare_bits * ((ours != QUIET) & (theirs != QUIET)))
