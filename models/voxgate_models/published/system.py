"""The interface that every system has, after scikit-learn's classifiers."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Generic, Literal, Self, TypeVar

import numpy as np

from voxgate_models.arrays import Floats, Indices, Samples

Sex = Literal["F", "M"]
Features = TypeVar("Features")


@dataclass(frozen=True)
class Prediction:
    """One clip's outcome. Speakers are positions in the system's `classes_`."""

    speakers: Indices
    """Those who reached the last stage, best first."""
    scores: Floats
    routed: Indices | None = None
    """Those whom routing left in the search, in a system that routes."""
    threshold: float | None = None
    admitted: bool = False
    """The system's own threshold and decision. The published ones have neither: their set is closed."""

    @classmethod
    def of(cls, scores: Floats, speakers: Indices | None = None, routed: Indices | None = None) -> Self:
        """scores: one for each of `speakers`, or else for everyone."""
        order = np.argsort(-scores)
        return cls(order if speakers is None else speakers[order], scores[order], routed)


class System(ABC, Generic[Features]):
    """Clips are given as what `front_end` makes of them, so that systems with equal front ends can share the work."""

    front_end: Callable[[Samples, Sex | None], Features]
    classes_: list[str]
    shortlists = False

    def fit(self, clips: Sequence[Features], speakers: Sequence[str]) -> Self:
        """Enrol each clip under its speaker, in place of whoever was enrolled before."""
        enrolments: dict[str, list[Features]] = {speaker: [] for speaker in sorted(speakers)}
        for clip, speaker in zip(clips, speakers, strict=True):
            enrolments[speaker].append(clip)
        self.classes_ = list(enrolments)
        self._fit(list(enrolments.values()))
        return self

    def predict(self, clips: Sequence[Features]) -> list[str | None]:
        """The best speaker for each clip, or None where nobody could be scored."""
        best = (self.rank(clip).speakers for clip in clips)
        return [self.classes_[speakers[0]] if len(speakers) else None for speakers in best]

    def decision_function(self, clips: Sequence[Features]) -> Floats:
        """Higher is likelier, and -inf for a speaker whom the search ruled out: (clips, classes)."""
        scores = np.full((len(clips), len(self.classes_)), -np.inf, np.float32)
        for row, ranking in zip(scores, map(self.rank, clips), strict=True):
            row[ranking.speakers] = ranking.scores
        return scores

    @abstractmethod
    def rank(self, clip: Features) -> Prediction: ...

    @abstractmethod
    def _fit(self, enrolments: list[list[Features]]) -> None:
        """enrolments: each speaker's clips, in the order of `classes_`."""
