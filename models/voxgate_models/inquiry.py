"""One question put to a gallery, taken as far as it needs: more subgroups, another band, the neural model."""

from typing import Protocol

from voxgate_models.arrays import Floats
from voxgate_models.background import Background
from voxgate_models.calibration import Calibration
from voxgate_models.frontend import Band
from voxgate_models.gallery import Gallery
from voxgate_models.measurement import Measurement
from voxgate_models.search import BandSearch
from voxgate_models.verdict import Candidate, Ranking, Search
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
    def __init__(
        self, speech: Speech, gallery: Gallery, claim: Claim | None, background: Background, calibration: Calibration
    ) -> None:
        self._speech, self._gallery, self._calibration = speech, gallery, calibration
        self.claimed = claim[0] if claim else None
        # Whoever enrolled by telephone is met in the telephone band, however wide the speech.
        by_telephone = "wide" not in claim[1].bands if claim else gallery.has_narrow_only
        bands: list[Band] = ["narrow"] if by_telephone or speech.band == "narrow" else []
        if speech.band == "wide" and not (claim and by_telephone):
            bands.append("wide")
        self.searches = [BandSearch.begin(band, speech.measurement(band), background.bands[band]) for band in bands]
        if claim:
            self.searches[0].rescore({claim[0]: claim[1].bands[bands[0]]})

    def by_gmm(self, sure: float) -> Ranking:
        """Rank speakers, searching outward from the speech's pitch until one is clearly ahead."""
        subgroups = speakers = 0
        for ring in self._gallery.rings_around(self._speech.pitch_hz):
            subgroups, speakers = subgroups + len(ring), speakers + sum(subgroup.size for subgroup in ring)
            scores: dict[str, float] = {}
            for search in self.searches:
                search.widen(ring)
                scores |= search.scores(self._calibration.built_in[search.band])
            ranking = _ranked(scores, Search(subgroups, speakers, len(scores)))
            if ranking.is_settled(self.claimed, sure):
                break
        return ranking

    def with_network(self) -> Ranking:
        """Rank again, after the network has searched everyone: in noise, the GMMs' shortlist misses too often."""
        everyone = next(self._gallery.rings_around(None))
        scores: dict[str, float] = {}
        for search in self.searches:
            search.widen_by_embedding(everyone, self._speech.embedding(search.band))
            scores |= search.scores(self._calibration.fused[search.band])
        return _ranked(scores, Search(len(everyone), self._gallery.size, len(scores), neural=True))


def _ranked(scores: dict[str, float], search: Search) -> Ranking:
    best_first = sorted(scores.items(), key=lambda item: (-item[1], item[0]))
    return Ranking(tuple(Candidate(*item) for item in best_first), search)
