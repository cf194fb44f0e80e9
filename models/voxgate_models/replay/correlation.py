"""Find an altered copy by cross-correlating a probe's templates with the bits of everything heard.

Echo and noise flip too many bits for any word to survive, but seconds of slight agreement still add up. A coarse
pass tries every speed, direction and place on every other frame. Its best alignments are then scored on all frames.
"""

import heapq
import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import fft

from voxgate_models.arrays import Floats, Indices
from voxgate_models.replay.fingerprint import QUIET, Words
from voxgate_models.replay.ripple import BITS

LONGEST_TEMPLATE = 256  # frames; the heard words are padded by this much, so that a template may overhang their ends
STRIDE = 2  # the coarse pass takes one frame in this many: more is quicker, and can step over a copy's narrow peak
BLOCK = 256  # the FFT size of the coarse pass, which must exceed LONGEST_TEMPLATE / STRIDE
BLOCKS_AT_ONCE = 8  # more make fewer calls, but larger arrays, which are slow to allocate
CANDIDATES = 4  # alignments that are scored on all frames: more rescue a few faint copies, and cost time

_TINY = 1e-6
_SIGNS_OF_BYTE = np.unpackbits(np.arange(256, dtype=np.uint8)[:, None], axis=1).astype(np.float32) * 2 - 1


class _Alignment(NamedTuple):
    speed: int
    """An index into the templates."""
    direction: int
    """1, or -1 if the probe is reversed."""
    start: int
    """The heard frame under the template's first."""


def best_score(templates: Floats, heard: Words) -> float:
    """The highest correlation with any template, in standard deviations of the correlation at all other alignments.

    This score normalisation matters for a clear, steady voice, which resembles itself more than random bits would.
    templates: (T, speeds, BITS), with T at most LONGEST_TEMPLATE.
    """
    padded = np.zeros(LONGEST_TEMPLATE + len(heard) + BLOCK * STRIDE, np.uint32)
    padded[LONGEST_TEMPLATE : LONGEST_TEMPLATE + len(heard)] = heard
    coarse = templates[::STRIDE]
    peaks: list[tuple[float, _Alignment]] = []
    energy = 0.0
    for sums, starts, direction in _cross_correlations(coarse, padded):
        peaks += _peaks(sums, starts, direction)
        energy += float(np.vdot(sums, sums))
    # In each of two directions, every frame of every template meets every heard frame once.
    energy_if_random = 2 * float(np.square(coarse).sum()) * int(np.count_nonzero(padded[::STRIDE]))
    spread = math.sqrt(max(energy / (energy_if_random + _TINY), 1))
    return max(_score(templates, padded, alignment) for _, alignment in heapq.nlargest(CANDIDATES, peaks)) / spread


def _cross_correlations(coarse: Floats, heard: Words) -> Iterator[tuple[Floats, Indices, int]]:
    """By the overlap-save method. Yields sums (lags, blocks, speeds), each block's start at lag 0, and a direction."""
    backward = fft.rfft(coarse, BLOCK, axis=0).transpose(0, 2, 1)  # (frequencies, BITS, speeds)
    forward, overlap = backward.conj(), len(coarse) - 1
    block_starts = np.arange(0, len(heard) - BLOCK * STRIDE, STRIDE * (BLOCK - overlap))
    for first in range(0, len(block_starts), BLOCKS_AT_ONCE):
        starts = block_starts[first : first + BLOCKS_AT_ONCE]
        blocks = fft.rfft(_signs(heard[STRIDE * np.arange(BLOCK)[:, None] + starts]), axis=0)
        yield fft.irfft(blocks @ forward, axis=0)[: BLOCK - overlap], starts, 1
        # Reversing a recording also negates each change, so its correlation is the negated convolution.
        yield -fft.irfft(blocks @ backward, axis=0)[overlap:], starts + STRIDE * overlap, -1


def _peaks(sums: Floats, starts: Indices, direction: int) -> Iterator[tuple[float, _Alignment]]:
    """The highest sum of each block, and where it is. sums: (lags, blocks, speeds); starts: (blocks,)."""
    by_block = sums.transpose(1, 0, 2).reshape(len(starts), -1)
    lags, speeds = np.divmod(by_block.argmax(axis=1), sums.shape[2])
    places = starts + STRIDE * lags
    for height, speed, place in zip(by_block.max(axis=1).tolist(), speeds.tolist(), places.tolist(), strict=True):
        yield height, _Alignment(speed, direction, place)


def _score(templates: Floats, heard: Words, alignment: _Alignment) -> float:
    """The best correlation at this alignment or one beside it, in standard deviations for random bits."""
    speed, direction, start = alignment
    nearby = templates[:, max(speed - 1, 0) : speed + 2]
    frames = start + direction * np.arange(len(templates))[:, None] + np.arange(-STRIDE, STRIDE + 1)
    words = heard.take(frames, mode="clip")  # (T, shifts)
    agreement = direction * (nearby @ _signs(words).transpose(0, 2, 1))  # (T, speeds, shifts)
    variances = np.einsum("tsb,tsb->st", nearby, nearby) @ (words != QUIET)
    return float((agreement.sum(axis=0) / np.sqrt(variances + _TINY)).max())


def _signs(words: Words) -> Floats:
    """Each bit as 1 or -1, and 0 in a quiet frame: (...) to (..., BITS)."""
    signs = _SIGNS_OF_BYTE.take(words.view(np.uint8), axis=0).reshape(*words.shape, BITS)
    signs[words == QUIET] = 0
    return signs
