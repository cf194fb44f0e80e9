"""Search a gallery in one band: nearest subgroups first, a VQ shortlist, GMM rescoring."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import accumulate
from typing import Self

import numpy as np

from voxgate_models.arrays import Floats
from voxgate_models.background import BandModel
from voxgate_models.calibration import NeuralCalibration, Scale
from voxgate_models.frontend import Band
from voxgate_models.gallery import Bank, Subgroup
from voxgate_models.measurement import Measurement
from voxgate_models.scoring import BUILT_IN, BUILT_IN_SHARE, FUSED
from voxgate_models.speaker_model import Probe, SpeakerModel, similarities

SHORTLIST = (
    32  # a ring's speakers who are rescored; each costs a few microseconds and fewer lose the right one in noise
)
NEURAL_SHORTLIST = 16
COHORT_SHORTLIST = 16


@dataclass
class BandSearch:
    """The speakers rescored so far."""

    band: Band
    probe: Probe
    cohort_cosines: Floats
    models: dict[str, SpeakerModel] = field(default_factory=dict)
    cosines: Floats = field(default_factory=lambda: np.zeros(0, np.float32))

    @classmethod
    def begin(cls, band: Band, measurement: Measurement, model: BandModel) -> Self:
        probe = model.space.probe(measurement)
        return cls(band, probe, model.cohort.nearest(probe, COHORT_SHORTLIST))

    def widen(self, subgroups: Sequence[Subgroup]) -> None:
        banks = self._banks(subgroups)
        self.rescore(shortlist(banks, [bank.keys @ self.probe.query for bank in banks], SHORTLIST))

    def widen_by_embedding(self, subgroups: Sequence[Subgroup], embedding: Floats) -> None:
        banks = self._banks(subgroups)
        self.rescore(shortlist(banks, [bank.embeddings @ embedding for bank in banks], NEURAL_SHORTLIST))

    def rescore(self, models: Mapping[str, SpeakerModel]) -> None:
        if new := {name: model for name, model in models.items() if name not in self.models}:
            self.models |= new
            self.cosines = np.concatenate([self.cosines, similarities(self.probe, list(new.values()))])

    def scores(self, scale: Scale) -> dict[str, float]:
        if not self.models:
            return {}
        margins = BUILT_IN.margins(self.cosines, self.cohort_cosines, 0.0, self.probe, list(self.models.values()))
        return self._scored(scale, margins)

    def fused_scores(self, embedding: Floats, neural: NeuralCalibration) -> dict[str, float]:
        if not self.models:
            return {}
        models = list(self.models.values())
        cosines, kinship = neural.maps[self.band].compare(embedding, np.array([model.embedding for model in models]))
        margins = FUSED.margins(cosines + BUILT_IN_SHARE * self.cosines, cosines[:0], kinship, self.probe, models)
        return self._scored(neural.scale, margins)

    def _scored(self, scale: Scale, margins: Floats) -> dict[str, float]:
        return dict(zip(self.models, (scale.slope * margins + scale.offsets[self.band]).tolist(), strict=True))

    def _banks(self, subgroups: Sequence[Subgroup]) -> list[Bank]:
        return [subgroup.banks[self.band] for subgroup in subgroups if self.band in subgroup.banks]


def shortlist(banks: Sequence[Bank], scores: Sequence[Floats], count: int) -> dict[str, SpeakerModel]:
    """The `count` speakers with the highest scores, which come as an array a bank."""
    if not banks:
        return {}
    flat, starts = np.concatenate(scores), np.array([0, *accumulate(map(len, scores))])
    best = flat.argpartition(-min(count, len(flat)))[-count:]
    homes = starts[1:].searchsorted(best, side="right")
    places = zip(homes.tolist(), (best - starts[homes]).tolist(), strict=True)
    return {banks[home].speaker_ids[row]: banks[home].models[row] for home, row in places}
