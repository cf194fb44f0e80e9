"""Find a close copy (trimmed, re-encoded or at another volume) by looking up the probe's words in those heard.

This is cheap enough for a probe of any length, and half a second of a copy is enough. It needs many bits to have
survived, so it misses most of the copies that `correlation` finds.
"""

import numpy as np
from numpy.typing import NDArray

from voxgate_models.arrays import Indices
from voxgate_models.replay.fingerprint import QUIET, Words

BREAK_EVEN_BITS = 12  # a pair of frames that differ by fewer bits is evidence of a copy, by more is evidence against
SURE_EVIDENCE = 260  # about 0.5 s of a copy: lower catches smaller overlaps, and flags more fresh speech
SURE_EVIDENCE_A_FRAME = 3  # a probe too short to reach SURE_EVIDENCE needs this much for each frame of speech
LEAST_EVIDENCE = 150  # the floor for the shortest probes: one word said twice alike can nearly reach it
SEED_BITS = 6  # frames that share half a word suggest an alignment if the other half differs by no more than this
NEIGHBOURS = np.arange(-12, 13, 3)  # the frames around such a pair by which alignments are ranked
ALIGNMENTS = 4  # how many of the best are compared in full: more cost time


def shares_a_stretch(probe: Words, heard: Words) -> bool:
    """Whether some stretch of the probe has nearly the same words as a stretch of what was heard."""
    needed = min(max(SURE_EVIDENCE_A_FRAME * int(np.count_nonzero(probe)), LEAST_EVIDENCE), SURE_EVIDENCE)
    return any(_evidence(probe, heard, offset) >= needed for offset in _alignments(probe, heard))


def _alignments(probe: Words, heard: Words) -> set[int]:
    """The likeliest places in `heard` at which the probe starts, found from half words that they share."""
    in_probe, in_heard = _shared_half_words(probe, heard)
    close = np.bitwise_count(probe[in_probe] ^ heard[in_heard]) <= SEED_BITS
    in_probe, in_heard = in_probe[close], in_heard[close]
    here = probe.take(in_probe[:, None] + NEIGHBOURS, mode="clip")
    there = heard.take(in_heard[:, None] + NEIGHBOURS, mode="clip")
    best = np.argsort(_agreement(here, there).sum(axis=1))[-ALIGNMENTS:]
    return set((in_heard[best] - in_probe[best]).tolist())


def _evidence(probe: Words, heard: Words, offset: int) -> int:
    """The agreement summed over the best stretch, with the probe's first frame aligned with `heard[offset]`."""
    start, stop = max(-offset, 0), min(len(probe), len(heard) - offset)
    total = np.cumsum(_agreement(probe[start:stop], heard[start + offset : stop + offset]))
    return int((total - np.minimum(np.minimum.accumulate(total), 0)).max())


def _shared_half_words(probe: Words, heard: Words) -> tuple[Indices, Indices]:
    """Pairs of frames, one from each side, that have 16 bits in common."""
    halves, heard_halves = probe.view(np.uint16), heard.view(np.uint16)
    places = np.zeros(2**16, np.int32)
    places[halves] = np.arange(1, len(halves) + 1)
    places[QUIET] = 0
    (hits,) = (places != 0).take(heard_halves).nonzero()
    return (places[heard_halves[hits]].astype(np.intp) - 1) // 2, hits // 2


def _agreement(probe: Words, heard: Words) -> NDArray[np.int8]:
    spare_bits = BREAK_EVEN_BITS - np.bitwise_count(probe ^ heard).astype(np.int8)
    return np.asarray(spare_bits * ((probe != QUIET) & (heard != QUIET)))
