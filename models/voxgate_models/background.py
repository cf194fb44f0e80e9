"""The background model: what voices in general are like, learnt from people who are not enrolled."""

import hashlib
from dataclasses import dataclass, replace
from importlib import resources
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from voxgate_models.arrays import Floats, Frames
from voxgate_models.features import DELTAS, Features, activations
from voxgate_models.frontend import Band
from voxgate_models.gmm import Gmm
from voxgate_models.measurement import Measurement
from voxgate_models.packing import Packed
from voxgate_models.speaker_model import Probe, SpeakerModel
from voxgate_models.tdnn import Layer, Tdnn
from voxgate_models.vq import lbg, squared_distances
from voxgate_models.whitening import Whitening, unit

CODEBOOK_SIZE = 32
SHARES = (0.55, 0.27, 0.18)  # of a similarity: the GMM, the network's activations, its embedding
DISTORTION_WEIGHT = 0.1  # of relative VQ distortion in the shortlist's score, beside the sketches' cosine
NEIGHBOURS = 20  # the background voices that set a speaker's popularity


@dataclass(frozen=True)
class VoiceSpace:
    """Turns measurements in one band into vectors that can be compared."""

    ubm: Gmm
    supervectors: Whitening
    activations: Whitening
    embed: Layer
    """From activations to the network's own embedding, which is short enough to compare with everyone's."""

    def probe(self, measurement: Measurement) -> Probe:
        units = activations(measurement.moments)
        sketch = unit(self.embed(units))
        parts = self.supervectors(measurement.supervector(self.ubm)), self.activations(units), sketch
        return Probe(
            np.concatenate([measurement.counts / measurement.counts.sum(), sketch]),
            np.concatenate([share**0.5 * part for share, part in zip(SHARES, parts, strict=True)]),
            float(measurement.damage),
            measurement.speech_seconds,
        )

    def key(self, probe: Probe, frames: Frames) -> Floats:
        """Train a codebook on the frames, and tabulate the distortion it leaves at each background component.

        A probe is quantised to those components once, so its distortion against any codebook is one dot product.
        """
        cells = self.ubm.means[:, :-DELTAS]
        distortion = squared_distances(cells, lbg(frames[:, :-DELTAS], CODEBOOK_SIZE)).min(axis=1)
        relative = distortion / (self.ubm.weights @ distortion)
        return np.concatenate([-DISTORTION_WEIGHT * relative, probe.query[len(cells) :]])


def in_eight_bits(vector: Floats) -> tuple[NDArray[np.int8], float]:
    step = float(np.abs(vector).max()) / 127
    return np.rint(vector / step).astype(np.int8), step


@dataclass(frozen=True)
class Cohort:
    """Background voices that stand in for everyone who is not enrolled; rows of `SpeakerModel` fields."""

    keys: Floats
    levels: NDArray[np.int8]
    steps: Floats

    def nearest(self, probe: Probe, count: int) -> Floats:
        """The probe's similarity to the voices that the shortlist picks: (count,) at most."""
        rows = np.argsort(self.keys @ probe.query)[-count:]
        cosines: Floats = self.levels[rows].astype(np.float32) @ probe.vector * self.steps[rows]
        return cosines


@dataclass(frozen=True)
class BandModel:
    space: VoiceSpace
    cohort: Cohort
    detectors: Floats
    """Columns of logistic weights on the activations, then a bias: one person speaking, against another sound."""

    def speaker_model(self, measurement: Measurement, embedding: Floats, searchable: bool) -> SpeakerModel:
        probe = self.space.probe(measurement)
        popularity = float(self.cohort.nearest(probe, NEIGHBOURS).mean())
        key = self.space.key(probe, measurement.frames) if searchable else probe.query[:0]
        return SpeakerModel(
            key, *in_eight_bits(probe.vector), probe.damage, probe.speech_seconds, popularity, embedding
        )

    def speech_log_odds(self, features: Features) -> float:
        return float((activations(features.moments) @ self.detectors[:-1] + self.detectors[-1]).min())


@dataclass(frozen=True)
class Background(Packed):
    seed: int
    tdnn: Tdnn
    bands: dict[Band, BandModel]

    @property
    def identity(self) -> str:
        """The same for models that score alike."""
        return hashlib.sha256(replace(self, seed=0).to_bytes()).hexdigest()[:12]

    @classmethod
    def shipped(cls) -> Self:
        return cls.from_bytes(resources.files("voxgate_models").joinpath("data/background.safetensors").read_bytes())

    @classmethod
    def load(cls, path: Path) -> Self:
        try:
            return cls.from_bytes(path.read_bytes())
        except (OSError, ValueError) as error:
            raise ValueError(f"Cannot load the background model {path}: {error}") from error

    def save(self, path: Path) -> None:
        path.write_bytes(self.to_bytes())
