"""From a ranking to a verdict."""

import math
from dataclasses import dataclass, replace

import numpy as np

from voxgate_models.scoring.calibration import Calibration
from voxgate_models.scoring.likelihood_ratio import Evidence
from voxgate_models.scoring.verdict import Candidate, Verdict
from voxgate_models.search.probe import Probe
from voxgate_models.search.rescoring import Ranking
from voxgate_models.speakers.voiceprint import Voiceprint

# These are policy, and none of them can admit anyone below the threshold. Scores are natural-log likelihood ratios.
RETRY_WITHIN = 2.0  # a score this little below the threshold is worth another try
LEAST_LEAD = 2.0  # a speaker who leads the next by less may be the wrong name, however well both fit
CLAIM_MAY_TRAIL = 2.0  # verification passes even if another speaker is this much likelier
SAME_PERSON_RATE = 0.001  # how often two people may be taken for one, whatever false-accept rate the doors have


@dataclass(frozen=True)
class Judge:
    probe: Probe
    calibration: Calibration
    threshold: float

    def identify(self, ranking: Ranking, top: int) -> Verdict:
        scores = self.calibration.scores(Evidence.of(self.probe, ranking))
        # The GMMs alone rank speakers, so calibration may not lift anyone above a likelier speaker.
        candidates = tuple(map(Candidate, ranking.speaker_ids, np.minimum.accumulate(scores[:top]).tolist()))
        best, twins = candidates[0], self._twins(ranking)
        if best.score >= self.threshold and self._lead(ranking, 1) >= LEAST_LEAD:
            return Verdict("match", None, self.threshold, *best, candidates, twins=twins)
        is_close = best.score >= self.threshold - RETRY_WITHIN or self.score_as_claim(ranking, 0) >= self.threshold
        return replace(self._refusal(candidates, is_close), twins=twins)

    def verify(self, ranking: Ranking, claimed_id: str) -> Verdict:
        place = ranking.speaker_ids.index(claimed_id)
        claimed = Candidate(claimed_id, self.score_as_claim(ranking, place))
        is_likeliest = self._lead(ranking, place) <= CLAIM_MAY_TRAIL
        if is_likeliest and claimed.score >= self.threshold:
            return Verdict("match", None, self.threshold, *claimed, (claimed,))
        return self._refusal((claimed,), is_likeliest and claimed.score >= self.threshold - RETRY_WITHIN)

    def score_as_claim(self, ranking: Ranking, place: int) -> float:
        """A speaker's score without their nearest rival, who may be a relative, or themselves under another id."""
        without_rival = ranking.without(1 if place == 0 else 0)
        return float(self.calibration.scores(Evidence.of(self.probe, without_rival))[max(place - 1, 0)])

    def _lead(self, ranking: Ranking, place: int) -> float:
        """How far the likeliest speaker is ahead of the one in this place."""
        if place >= len(ranking.speaker_ids):
            return math.inf
        return self.calibration.slope * float(ranking.log_likelihoods[0] - ranking.log_likelihoods[place])

    def _twins(self, ranking: Ranking) -> tuple[str, ...]:
        if len(ranking.speaker_ids) < 2 or self.score_as_claim(ranking, 1) < self.threshold:
            return ()
        first, second = ranking.voiceprints[:2]
        likeness = score_against(Probe.of_voiceprint(first), second, self.calibration)
        return tuple(ranking.speaker_ids[:2]) if likeness >= self.calibration.threshold(SAME_PERSON_RATE, 1) else ()

    def _refusal(self, candidates: tuple[Candidate, ...], is_uncertain: bool) -> Verdict:
        if is_uncertain:
            return Verdict("retry", "uncertain", self.threshold, None, candidates[0].score, candidates)
        return Verdict("no_match", "unknown_voice", self.threshold, None, candidates[0].score, candidates)


def score_against(probe: Probe, voiceprint: Voiceprint, calibration: Calibration) -> float:
    """The score in a gallery of this speaker alone."""
    ranking = Ranking.rescored(probe.frames, {"": voiceprint}, calibration.back_end.variance)
    return float(calibration.scores(Evidence.of(probe, ranking))[0])
