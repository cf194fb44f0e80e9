"""What the service runs, as one more system to compare."""

from itertools import chain, islice

import numpy as np

from voxgate_models.arrays import Indices, Samples
from voxgate_models.engine import Engine
from voxgate_models.published.system import Prediction, Sex, System
from voxgate_models.search.gallery import Gallery
from voxgate_models.speakers.utterance import Utterance


class Voxgate(System[Utterance]):
    shortlists = True

    def __init__(self, engine: Engine, max_false_accept: float = 0.001) -> None:
        self.engine, self.max_false_accept = engine, max_false_accept
        self.front_end = self._hear

    def _hear(self, samples: Samples, sex: Sex | None = None) -> Utterance:
        return self.engine.hear(samples)

    def _fit(self, enrolments: list[list[Utterance]]) -> None:
        """Clips that the service would refuse are left out. A speaker who has no others is never found."""
        voiceprints = {
            name: self.engine.train(summaries)
            for name, clips in zip(self.classes_, enrolments, strict=True)
            if (summaries := [self.engine.summarise(clip) for clip in clips if not clip.flaw])
        }
        self._gallery = Gallery.planted(voiceprints)
        self._places = {name: place for place, name in enumerate(self.classes_)}
        self._members = {
            number: np.array([self._places[name] for name in subgroup.speaker_ids], np.intp)
            for number, subgroup in self._gallery.subgroups.items()
        }

    def rank(self, clip: Utterance) -> Prediction:
        size = max(self._gallery.size, 1)
        verdict = self.engine.recognise(clip, self._gallery, self.max_false_accept, size, top=size)
        return Prediction(
            np.array([self._places[candidate.speaker_id] for candidate in verdict.candidates], np.intp),
            np.array([candidate.score for candidate in verdict.candidates], np.float32),
            self._searched(clip, verdict.search.subgroups),
            threshold=verdict.threshold,
            admitted=verdict.decision == "match",
        )

    def _searched(self, clip: Utterance, subgroups: int) -> Indices:
        """The members of the nearest `subgroups`."""
        if subgroups >= len(self._members):
            return np.arange(len(self.classes_))
        nearest = islice(chain.from_iterable(self._gallery.rings_around(clip.pitch_hz)), subgroups)
        return np.concatenate([np.zeros(0, np.intp), *(self._members[subgroup.id] for subgroup in nearest)])
