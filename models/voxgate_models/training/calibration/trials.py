"""The engine's evidence on its likeliest speaker, for many attempts in every scene and layout of gallery."""

from dataclasses import dataclass
from itertools import product
from typing import Self

import numpy as np
from numpy.typing import NDArray

from voxgate_models.arrays import Indices, Mask
from voxgate_models.engine import Engine
from voxgate_models.scoring.likelihood_ratio import Evidence
from voxgate_models.search.probe import Probe
from voxgate_models.training.calibration.scenes import SCENES, Stage
from voxgate_models.training.progress import Track


@dataclass(frozen=True)
class Trials:
    """Each array has one value for each trial. A member who was not the likeliest speaker makes no trial."""

    evidence: Evidence
    is_member: Mask
    speaker: Indices
    scene: Indices
    layout: Indices
    gallery_size: Indices

    @classmethod
    def run(cls, engine: Engine, stage: Stage, strangers: int, track: Track) -> Self:
        """strangers: their attempts in each scene and layout."""
        numbers = {speaker.name: number for number, speaker in enumerate(stage.speakers)}
        back_end, probes = engine.calibration.back_end, dict[int, Probe]()
        evidence: list[NDArray[np.float32]] = []
        labels: list[tuple[int, ...]] = []
        cells = list(product(enumerate(SCENES.values()), enumerate(stage.layouts())))
        for (scene_number, scene), (layout_number, layout) in track(cells, description="Trying galleries"):
            for gallery, attempts in stage.draws(scene, layout, strangers):
                for speaker, is_member, heard in attempts:
                    if heard.flaw:
                        continue
                    if id(heard) not in probes:
                        probes[id(heard)] = Probe.of(heard.embeddings, heard.quality, None, back_end)
                    [(ranking, _)] = engine.search(probe := probes[id(heard)], gallery)  # one ring, for want of a pitch
                    if not is_member or ranking.speaker_ids[0] == speaker:
                        evidence.append(np.array(Evidence.of(probe, ranking))[:, 0].copy())
                        labels.append((is_member, numbers[speaker], scene_number, layout_number, gallery.size))
        members, *columns = np.array(labels).T
        return cls(Evidence(*np.array(evidence, np.float64).T.copy()), members > 0, *columns)

    def only(self, rows: Indices | Mask) -> Self:
        labels = (self.is_member, self.speaker, self.scene, self.layout, self.gallery_size)
        return type(self)(Evidence(*(column[rows] for column in self.evidence)), *(column[rows] for column in labels))  # type: ignore[arg-type]
