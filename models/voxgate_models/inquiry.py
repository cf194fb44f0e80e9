"""One question put to a gallery, taken as far as it needs: more subgroups, another band, the neural model."""

from collections.abc import Iterator
from typing import Protocol

from voxgate_models.arrays import Floats
from voxgate_models.background import Background
from voxgate_models.calibration import NeuralCalibration, Scale
from voxgate_models.frontend import Band
from voxgate_models.gallery import Gallery
from voxgate_models.measurement import Measurement
from voxgate_models.search import BandSearch
from voxgate_models.verdict import Ranking, Search
from voxgate_models.voiceprint import Voiceprint

Claim = tuple[str, Voiceprint]


class Speech(Protocol):
    """An utterance, or the summary of one."""

    @property
    def band(self) -> Band: ...

    @property
    def pitch_hz(self) -> float | None: ...

    def measurement(self, band: Band) -> Measurement: ...

    def embedding(self, band: Band) -> Floats: ...


class Inquiry:
    def __init__(self, speech: Speech, gallery: Gallery, claim: Claim | None, background: Background) -> None:
        self._speech, self._gallery, self._claim, self._background = speech, gallery, claim, background
        self._claimed = claim[0] if claim else None
        self._searches: dict[Band, BandSearch] = {}

    def by_gmm(self, scale: Scale, sure: float) -> Ranking:
        """Rank speakers, searching outward from the speech's pitch until one is clearly ahead."""
        subgroups = speakers = 0
        scores: dict[str, float] = {}
        for search in self._each_band():
            earlier = scores
            for ring in self._gallery.rings_around(self._speech.pitch_hz):
                search.widen(ring)
                if speakers < self._gallery.size:  # a second band goes over the same ground
                    subgroups, speakers = subgroups + len(ring), speakers + sum(subgroup.size for subgroup in ring)
                scores = search.scores(scale) | earlier
                ranking = Ranking.of(scores, Search(subgroups, speakers, len(scores)))
                if ranking.is_settled(self._claimed, sure):
                    return ranking
        return ranking

    def with_network(self, neural: NeuralCalibration, sure: float) -> Ranking:
        """Rank again, after the network has searched everyone: in noise, the GMMs' shortlist misses too often."""
        everyone, scores = next(self._gallery.rings_around(None)), dict[str, float]()
        for search in self._each_band():
            embedding = self._speech.embedding(search.band)
            search.widen_by_embedding(everyone, embedding)
            scores = search.fused_scores(embedding, neural) | scores
            ranking = Ranking.of(scores, Search(len(everyone), self._gallery.size, len(scores), neural=True))
            if ranking.is_settled(self._claimed, sure):
                break
        return ranking

    def _each_band(self) -> Iterator[BandSearch]:
        """The speech's own band. Whoever enrolled by telephone is then met in that band, however wide the speech."""
        bands = [self._speech.band]
        if self._claim and "wide" not in self._claim[1].bands:
            bands = ["narrow"]
        elif not self._claim and self._gallery.has_narrow_only and bands == ["wide"]:
            bands.append("narrow")
        for band in bands:
            if band not in self._searches:
                search = BandSearch.begin(band, self._speech.measurement(band), self._background.bands[band])
                search.rescore({self._claim[0]: self._claim[1].bands[band]} if self._claim else {})
                self._searches[band] = search
            yield self._searches[band]
