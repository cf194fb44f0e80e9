"""Everyone who can be recognised, as immutable subgroups along the pitch axis."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from voxgate_models.arrays import Floats
from voxgate_models.search.pitch_tree import plant
from voxgate_models.speakers.voiceprint import Voiceprint

FIRST_RING = 256  # speakers; a smaller ring costs as much to search and holds the right one less often
RING_GROWTH = 4


@dataclass(frozen=True)
class Subgroup:
    """A leaf of the pitch tree, with its bank: the members' codebooks and GMMs."""

    id: int
    version: int
    low_hz: float
    high_hz: float
    speaker_ids: tuple[str, ...]
    voiceprints: tuple[Voiceprint, ...]
    codebook: Floats
    """The members' code vectors, one member after another: (speakers * CODEBOOK_SIZE, D)."""

    @classmethod
    def of(cls, id: int, version: int, low_hz: float, high_hz: float, voiceprints: Mapping[str, Voiceprint]) -> Self:
        speaker_ids = tuple(sorted(voiceprints))
        if not speaker_ids:
            return cls(id, version, low_hz, high_hz, (), (), np.zeros((0, 0), np.float32))
        codebooks = np.array([voiceprints[name].codebook for name in speaker_ids])
        # Each voiceprint is pointed at its rows of the joint codebook, so that a large gallery holds them once.
        members = tuple(replace(voiceprints[name], codebook=codebooks[row]) for row, name in enumerate(speaker_ids))
        return cls(id, version, low_hz, high_hz, speaker_ids, members, codebooks.reshape(-1, codebooks.shape[-1]))

    @property
    def size(self) -> int:
        return len(self.speaker_ids)


class Gallery:
    def __init__(self, subgroups: Mapping[int, Subgroup]) -> None:
        self.subgroups = subgroups
        self._occupied = [subgroup for _, subgroup in sorted(subgroups.items()) if subgroup.size]
        self._sizes = np.array([subgroup.size for subgroup in self._occupied], np.intp)
        self.size = int(self._sizes.sum())

    @classmethod
    def empty(cls) -> Self:
        return cls({})

    @classmethod
    def planted(cls, voiceprints: Mapping[str, Voiceprint]) -> Self:
        """All of these at once, in the subgroups of a fresh pitch tree."""
        leaves = plant({name: voiceprint.pitch_hz for name, voiceprint in voiceprints.items()})
        subgroups = (
            Subgroup.of(number, 1, leaf.low_hz, leaf.high_hz, {name: voiceprints[name] for name in leaf.pitches_hz})
            for number, leaf in enumerate(leaves)
        )
        return cls({subgroup.id: subgroup for subgroup in subgroups})

    def updated(self, changed: Iterable[Subgroup], removed: Iterable[int]) -> Self:
        subgroups = {**self.subgroups, **{subgroup.id: subgroup for subgroup in changed}}
        for subgroup_id in removed:
            subgroups.pop(subgroup_id, None)
        return type(self)(subgroups)

    def rings_around(self, pitch_hz: float | None) -> Iterator[list[Subgroup]]:
        """All subgroups, nearest first, in ever larger batches. Speech with no pitch gets everyone at once."""
        if pitch_hz is None or self.size <= FIRST_RING:
            yield self._occupied
            return
        (low, high), octave = self._octaves, np.log2(pitch_hz)
        order = np.argsort(np.maximum(low - octave, octave - high), kind="stable")
        reached, start, speakers = np.cumsum(self._sizes[order]), 0, FIRST_RING
        while start < len(order):
            stop = int(np.searchsorted(reached, speakers)) + 1
            yield [self._occupied[index] for index in order[start:stop].tolist()]
            start, speakers = stop, speakers * RING_GROWTH

    @cached_property
    def _octaves(self) -> Floats:
        edges_hz = [[each.low_hz for each in self._occupied], [each.high_hz for each in self._occupied]]
        return np.log2(np.maximum(np.array(edges_hz, np.float32), 1))
