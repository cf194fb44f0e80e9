"""The method: distributed VQ/GMM, with the embeddings of windows of speech as its frames.

audio → speech detection → windows → encoder → embeddings
  enrol:    pitch → one subgroup → LBG codebook and GMM for the speaker → that subgroup's bank
  identify: nearest subgroups → VQ distortion shortlist → GMM likelihood ratio → calibration → decision
"""

import hashlib
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Self

from voxgate_models.arrays import Samples
from voxgate_models.encoders.encoder import Encoder
from voxgate_models.features.speech import Speech
from voxgate_models.scoring.calibration import Calibration
from voxgate_models.scoring.decision import Judge
from voxgate_models.scoring.verdict import Search, Verdict
from voxgate_models.search.gallery import Gallery
from voxgate_models.search.probe import Probe
from voxgate_models.search.rescoring import Ranking
from voxgate_models.search.shortlist import shortlist_by_distortion
from voxgate_models.speakers.summary import ClipSummary
from voxgate_models.speakers.utterance import Utterance
from voxgate_models.speakers.voiceprint import Voiceprint

RECIPE = 2  # raise this with any change to what summaries or voiceprints hold, so that stored ones are rebuilt
EARLY_SHARE = 0.1  # a search stops before its end only on a score that holds this share of the false-accept rate

Claim = tuple[str, Voiceprint]


@dataclass(frozen=True)
class Engine:
    encoder: Encoder
    calibration: Calibration

    @classmethod
    def load(cls, encoder: Encoder, calibration: Path | None = None) -> Self:
        """The engine on this encoder, with a calibration file or the one that ships."""
        return cls(encoder, Calibration.load(calibration, encoder.identity))

    @cached_property
    def version(self) -> str:
        """Differs between engines that cannot read each other's summaries and voiceprints."""
        back_end = hashlib.sha256(self.calibration.back_end.to_bytes()).hexdigest()[:8]
        return f"{RECIPE}-{back_end}-{self.encoder.identity}"

    def hear(self, samples: Samples) -> Utterance:
        """All of a recording's speech as one voice. `voices.hear_voices` tells several apart."""
        return Utterance.of(Speech.detected(samples), self.encoder)

    def summarise(self, utterance: Utterance) -> ClipSummary:
        return ClipSummary.of(utterance, self.encoder)

    def train(self, clips: Sequence[ClipSummary]) -> Voiceprint:
        """A speaker's codebook and GMM, and the pitch that routes them to a subgroup."""
        return Voiceprint.trained(ClipSummary.joined(clips), self.calibration.back_end)

    def recognise(
        self,
        utterance: Utterance,
        gallery: Gallery,
        max_false_accept: float,
        could_match: int,
        claim: Claim | None = None,
        top: int = 5,
        passed_over: Collection[str] = (),
    ) -> Verdict:
        """Identify the speaker, or verify a claim.

        could_match: how many speakers the request could admit; passed_over: ids to leave out, each one of `twins`.
        """
        threshold = self.calibration.threshold(max_false_accept, could_match)
        if utterance.flaw == "no_speech":
            return Verdict("retry", "no_speech", threshold)
        if not gallery.size and claim is None:
            return Verdict("no_match", "no_speakers", threshold)
        probe = Probe.of(utterance.embeddings, utterance.quality, utterance.pitch_hz, self.calibration.back_end)
        judge = Judge(probe, self.calibration, threshold)
        # Set by the whole gallery, whatever the zone: a known voice must never pass for an allowed one.
        sure = self.calibration.threshold(EARLY_SHARE * max_false_accept, gallery.size)
        for ranking, search in self.search(probe, gallery, claim, passed_over):
            verdict = replace(judge.verify(ranking, claim[0]) if claim else judge.identify(ranking, top), search=search)
            if verdict.decision == "match" and verdict.candidates[0].score >= sure:
                break
        if utterance.flaw or (verdict.decision != "match" and utterance.shortcoming):
            return replace(verdict, decision="retry", reason=utterance.shortcoming, speaker_id=None)
        return verdict

    def search(
        self, probe: Probe, gallery: Gallery, claim: Claim | None = None, passed_over: Collection[str] = ()
    ) -> Iterator[tuple[Ranking, Search]]:
        """Rankings of ever more of the gallery, outward from the probe's pitch. The last one covers everyone."""
        shortlist, subgroups, speakers = dict([claim] if claim else []), 0, 0
        for ring in gallery.rings_around(probe.pitch_hz):
            nearest = shortlist_by_distortion(probe.frames, ring)
            shortlist = {name: nearest[name] for name in nearest if name not in passed_over} | shortlist
            subgroups, speakers = subgroups + len(ring), speakers + sum(subgroup.size for subgroup in ring)
            ranking = Ranking.rescored(probe.frames, shortlist, self.calibration.back_end.variance)
            yield ranking, Search(subgroups, speakers, len(shortlist))
