"""The recognition engine: hear a recording, train a voiceprint, recognise a speaker."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

from voxgate_models.arrays import Samples
from voxgate_models.background import Background
from voxgate_models.calibration import Calibration, load_calibration
from voxgate_models.gallery import Gallery
from voxgate_models.inquiry import Claim, Inquiry, Speech
from voxgate_models.neural.network import SpeakerNetwork
from voxgate_models.utterance import Utterance
from voxgate_models.verdict import Ranking, Verdict
from voxgate_models.voiceprint import ClipSummary, Voiceprint

RECIPE = 1  # raise this with any change to what summaries or voiceprints hold, so that stored ones are rebuilt
EARLY_SHARE = 0.1  # of the false-accept rate that is spent on answers given before everything has been searched
# A clip that scores less against the speaker's other clips is clearly someone else. Under 1% of true clips do.
OTHER_VOICE, OTHER_VOICE_BY_NETWORK = -8.5, -10.0
USUAL_SEMITONES, SEMITONE_COST = 4.0, 0.7  # a pitch further from theirs than people usually move counts against it
LOOKALIKE_RATE = 0.001  # of new voices that are wrongly said to be enrolled already


@dataclass(frozen=True)
class Engine:
    background: Background
    calibration: Calibration
    network: SpeakerNetwork | None = None

    @classmethod
    def load(
        cls,
        background: Background | None = None,
        network: SpeakerNetwork | None = None,
        calibration: Path | None = None,
    ) -> Self:
        """The engine with the given background model and calibration file, or with those that ship."""
        model = background or Background.shipped()
        return cls(model, load_calibration(calibration, model.identity, network.identity if network else None), network)

    @cached_property
    def version(self) -> str:
        """Differs between engines that cannot read each other's summaries and voiceprints."""
        version = f"{RECIPE}-{self.background.seed}-{self.background.identity}"
        return f"{version}+{self.network.identity}" if self.network else version

    def hear(self, samples: Samples) -> Utterance:
        return Utterance.of(samples, self.background, self.network)

    def summarise(self, utterance: Utterance) -> ClipSummary:
        return ClipSummary.of(utterance)

    def train(self, clips: Sequence[ClipSummary]) -> Voiceprint:
        return Voiceprint.of(clips, self.background)

    def recognise(
        self,
        utterance: Utterance,
        gallery: Gallery,
        max_false_accept: float,
        could_match: int,
        claim: Claim | None = None,
        top: int = 5,
    ) -> Verdict:
        """Identify the speaker, or verify a claim. `could_match` is how many speakers the request could admit."""
        threshold, flaw = self.threshold(max_false_accept, could_match), utterance.flaw
        if flaw == "no_speech":
            return Verdict("retry", flaw, threshold)
        if not gallery.size and claim is None:
            return Verdict("no_match", "no_speakers", threshold)
        ranking = self.rank(utterance, gallery, max_false_accept, claim)
        return Verdict.on(ranking, threshold, claim[0] if claim else None, flaw, top)

    def threshold(self, max_false_accept: float, could_match: int) -> float:
        scale = self.calibration.neural.scale if self.calibration.neural else self.calibration.built_in
        return scale.threshold(max_false_accept * (1 - EARLY_SHARE), could_match)

    def rank(self, speech: Speech, gallery: Gallery, max_false_accept: float, claim: Claim | None = None) -> Ranking:
        """The GMM stage's ranking if it is sure or stands alone, else that fused with the network's.

        At a rate of zero, nothing is sure and everything is searched.
        """
        sure = fused_sure = math.inf
        if max_false_accept:
            # By the whole gallery, whatever the zone: a known voice must never pass for an allowed one.
            early_rate = max_false_accept * EARLY_SHARE
            fused_sure = self.threshold(early_rate, gallery.size)
            final = self.threshold(max_false_accept, gallery.size)
            sure = max(self.calibration.built_in.threshold(early_rate, gallery.size), final)
        inquiry = Inquiry(speech, gallery, claim, self.background)
        ranking = inquiry.by_gmm(self.calibration.built_in, sure)
        if self.calibration.neural is None or ranking.is_settled(claim[0] if claim else None, sure):
            return ranking
        return inquiry.with_network(self.calibration.neural, fused_sure)

    def other_voice(self, new: Sequence[ClipSummary], earlier: Sequence[ClipSummary]) -> int | None:
        """Which new clip, if any, is clearly not the voice of the clips before it."""
        for index, clip in enumerate(new):
            if (before := [*earlier, *new[:index]]) and self._differs(clip, before):
                # When the first two disagree, the third says which of them is the odd one.
                first_is_odd = not earlier and index == 1 and len(new) > 2 and not self._differs(new[2], [clip])
                return 0 if first_is_odd else index
        return None

    def lookalike(self, clips: Sequence[ClipSummary], gallery: Gallery, other_than: str) -> str | None:
        """The id under which the voice of these clips seems to be enrolled already."""
        if not gallery.size:
            return None
        ranking = self.rank(ClipSummary.joined(clips), gallery, 0)
        threshold = self.threshold(LOOKALIKE_RATE, gallery.size)
        alike = (other.speaker_id for other in ranking.best(2) if other.score >= threshold)
        return next((name for name in alike if name != other_than), None)

    def _differs(self, clip: ClipSummary, others: Sequence[ClipSummary]) -> bool:
        voiceprint = Voiceprint.of(others, self.background, searchable=False)
        score = self.rank(clip, Gallery.empty(), 0, ("", voiceprint)).scores[""]
        semitones = 12 * abs(math.log2((clip.pitch_hz or voiceprint.pitch_hz) / voiceprint.pitch_hz))
        score -= SEMITONE_COST * max(semitones - USUAL_SEMITONES, 0)
        return score < (OTHER_VOICE_BY_NETWORK if self.network else OTHER_VOICE)
