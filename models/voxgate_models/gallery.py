"""Everyone who can be recognised, as immutable subgroups along the pitch axis."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from voxgate_models.arrays import Floats
from voxgate_models.frontend import BANDS, Band
from voxgate_models.pitch_tree import plant
from voxgate_models.speaker_model import SpeakerModel
from voxgate_models.voiceprint import Voiceprint

FIRST_RING = 256  # speakers; a smaller ring costs as much to search and holds the right one less often
RING_GROWTH = 4


@dataclass(frozen=True)
class Bank:
    """A subgroup's codebook and GMMs in one band."""

    speaker_ids: tuple[str, ...]
    models: tuple[SpeakerModel, ...]
    keys: Floats
    """The models' keys as rows."""
    embeddings: Floats
    """Their embeddings as rows; empty without a neural model."""

    @classmethod
    def of(cls, models: Mapping[str, SpeakerModel]) -> Self:
        keys = np.array([model.key for model in models.values()])
        embeddings = np.array([model.embedding for model in models.values()])
        levels = np.array([model.levels for model in models.values()])
        # The models share the matrices' memory, so that a large gallery holds each row once, and no buffer of its own.
        shared = (
            replace(model, key=keys[row], levels=levels[row], embedding=embeddings[row])
            for row, model in enumerate(models.values())
        )
        return cls(tuple(models), tuple(shared), keys, embeddings)


@dataclass(frozen=True)
class Subgroup:
    id: int
    version: int
    low_hz: float
    high_hz: float
    banks: dict[Band, Bank]
    """Only the bands in which it has someone."""
    size: int
    has_narrow_only: bool
    """Whether someone in it enrolled by telephone."""

    @classmethod
    def of(cls, id: int, version: int, low_hz: float, high_hz: float, voiceprints: Mapping[str, Voiceprint]) -> Self:
        banks = {}
        for band in BANDS:
            if models := {
                name: voice.bands[band] for name, voice in sorted(voiceprints.items()) if band in voice.bands
            }:
                banks[band] = Bank.of(models)
        has_narrow_only = any("wide" not in voice.bands for voice in voiceprints.values())
        return cls(id, version, low_hz, high_hz, banks, len(voiceprints), has_narrow_only)

    @property
    def speaker_ids(self) -> tuple[str, ...]:
        return self.banks["narrow"].speaker_ids if self.size else ()


class Gallery:
    def __init__(self, subgroups: Mapping[int, Subgroup]) -> None:
        self.subgroups = subgroups
        self._peopled = [subgroup for _, subgroup in sorted(subgroups.items()) if subgroup.size]
        self._sizes = np.array([subgroup.size for subgroup in self._peopled], np.intp)
        self.size = int(self._sizes.sum())
        self.has_narrow_only = any(subgroup.has_narrow_only for subgroup in self._peopled)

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
        return cls.empty().updated(subgroups, ())

    def updated(self, changed: Iterable[Subgroup], removed: Iterable[int]) -> Self:
        subgroups = {**self.subgroups, **{subgroup.id: subgroup for subgroup in changed}}
        for subgroup_id in removed:
            subgroups.pop(subgroup_id, None)
        return type(self)(subgroups)

    @cached_property
    def _octaves(self) -> Floats:
        edges_hz = [[subgroup.low_hz for subgroup in self._peopled], [subgroup.high_hz for subgroup in self._peopled]]
        return np.log2(np.maximum(np.array(edges_hz, np.float32), 1))

    def rings_around(self, pitch_hz: float | None) -> Iterator[list[Subgroup]]:
        """All subgroups, nearest first, in ever larger batches. Speech with no pitch gets everyone at once."""
        if pitch_hz is None or self.size <= FIRST_RING:
            yield self._peopled
            return
        (low, high), octave = self._octaves, np.log2(pitch_hz)
        order = np.argsort(np.maximum(low - octave, octave - high), kind="stable")
        reached, start, speakers = np.cumsum(self._sizes[order]), 0, FIRST_RING
        while start < len(order):
            stop = int(np.searchsorted(reached, speakers)) + 1
            yield [self._peopled[index] for index in order[start:stop].tolist()]
            start, speakers = stop, speakers * RING_GROWTH
