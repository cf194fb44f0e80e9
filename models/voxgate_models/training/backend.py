"""Everything in the background model that follows the network: GMMs, whitening, cohorts and speech detectors."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.utils.extmath import randomized_svd

from voxgate_models.arrays import Floats, Frames, Indices
from voxgate_models.background import BandModel, Cohort, VoiceSpace, in_eight_bits
from voxgate_models.features import Features, activations
from voxgate_models.frontend import Band, log_mels
from voxgate_models.gmm import Gmm
from voxgate_models.measurement import Measurement
from voxgate_models.speech import Activity
from voxgate_models.tdnn import Tdnn
from voxgate_models.training import noises
from voxgate_models.training.intonation import pitch_shifts
from voxgate_models.training.material import SPEEDS, Harshness, Material
from voxgate_models.whitening import Whitening

COMPONENTS = 128
EM_ITERATIONS = 12
SUPERVECTOR_NUISANCES = 48  # removing more takes the voice with them
ACTIVATION_NUISANCES = 256
COHORT_SIZE = 256  # each costs 12 KB of the model file
VOICES = 3000
TAKES = 4  # crops of each voice
PROBE_FRAMES = 160
COHORT_FRAMES = 900
BATCH = 100

VARIED = Harshness(room=0.6, noise=0.5, colour_db=6.0)
HARSH = Harshness(room=0.9, noise=0.55, colour_db=10.0)  # all that must still count as speech

Result = TypeVar("Result")


@dataclass(frozen=True)
class BandTrainer:
    material: Material
    tdnn: Tdnn
    band: Band
    voices: int
    """How many to measure the variation of."""
    rng: np.random.Generator

    def train(self) -> BandModel:
        ubm = self._ubm()
        voices = np.repeat(self._some_voices(self.voices), TAKES)
        measured = self._each(voices, lambda features: Measurement.of(features, ubm))
        supervectors, units = zip(
            *((each.supervector(ubm), activations(each.moments)) for each in measured), strict=True
        )
        whitened = _whitening(np.concatenate(units), ACTIVATION_NUISANCES)
        embed = replace(self.tdnn.embed, bias=-whitened.mean @ self.tdnn.embed.weights)
        space = VoiceSpace(ubm, _whitening(np.concatenate(supervectors), SUPERVECTOR_NUISANCES), whitened, embed)
        return BandModel(space, self._cohort(space), self._detectors())

    def _some_voices(self, count: int) -> Indices:
        """Those with much speech are likelier: two crops of a short clip hold the same words."""
        weights = np.square(np.minimum(self.material.lengths, 800))
        return self.rng.choice(len(weights), count, p=weights / weights.sum())

    def _each(self, voices: Indices, work: Callable[[Features], Result]) -> Iterator[Result]:
        """Work on a probe's length of each voice, in batches."""
        for batch in np.array_split(voices, -(-len(voices) // BATCH)):
            crops = log_mels(self.material.crops(batch, PROBE_FRAMES, VARIED, self.rng))
            yield work(self._features(crops @ pitch_shifts(len(batch), self.rng)))

    def _features(self, crops: Frames) -> Features:
        return Features.of(crops, self.band, self.tdnn)

    def _ubm(self) -> Gmm:
        batches = self._each(self._some_voices(self.voices), lambda features: np.concatenate(features.frames[:, ::4]))
        frames = np.concatenate(list(batches))
        spread = frames.std(axis=0)
        start = Gmm.by_lbg(frames[::3] / spread, COMPONENTS)
        start = replace(start, means=start.means * spread, variances=start.variances * spread**2)
        return start.refined(frames, EM_ITERATIONS)

    def _cohort(self, space: VoiceSpace) -> Cohort:
        """Real voices, at their own speed."""
        real = np.arange(0, len(self.material.lengths), len(SPEEDS))
        ample = real[np.argsort(-self.material.lengths[real], kind="stable")[: 2 * COHORT_SIZE]]
        keys, vectors = [], []
        for voice in self.rng.permutation(ample)[:COHORT_SIZE]:
            crop = log_mels(self.material.crops(voice[None], COHORT_FRAMES, VARIED, self.rng))[0]
            measurement = Measurement.of(self._features(crop), space.ubm)
            probe = space.probe(measurement)
            keys.append(space.key(probe, measurement.frames))
            vectors.append(in_eight_bits(probe.vector))
        levels, steps = zip(*vectors, strict=True)
        return Cohort(np.array(keys), np.array(levels), np.array(steps, np.float32))

    def _detectors(self) -> Floats:
        """One for each other kind of sound, since no single plane parts speech from them all."""
        material, rng = self.material, self.rng
        alone = self._heard(1.5, lambda frames: material.crops(self._some_voices(1), frames, HARSH, rng)[0])
        over_others = self._heard(0.7, lambda frames: material.crowd(frames, rng, lead_db=rng.uniform(5, 18)))
        speech = np.concatenate([alone, over_others])
        others = (
            self._heard(1, lambda frames: material.crowd(frames, rng)),
            self._heard(1, lambda frames: material.noise_crops(1, frames, rng)[0]),
            self._heard(0.5, lambda frames: noises.music(1, rng)[:frames] * noises.colours(1, 2.0, rng)[0]),
        )
        return np.stack([_detector(speech, other) for other in others], axis=1)

    def _heard(self, share: float, sound: Callable[[int], Frames]) -> Floats:
        """Activations for sounds of varied length, after speech detection as in service."""
        rows = []
        for frames in self.rng.integers(60, 240, int(share * self.voices)).tolist():
            power = sound(frames)
            heard = power[Activity.of(power).speech]
            rows.append(activations(self._features(log_mels(heard if len(heard) >= 40 else power)).moments))
        return np.array(rows)


def _detector(speech: Floats, other: Floats) -> Floats:
    rows = np.concatenate([speech, other])
    mean, spread = rows.mean(axis=0), rows.std(axis=0) + 1e-2
    fitted = LogisticRegression(C=0.02, class_weight="balanced", max_iter=500)
    fitted.fit((rows - mean) / spread, np.arange(len(rows)) < len(speech))
    weights = fitted.coef_[0] / spread
    return np.append(weights, fitted.intercept_[0] - weights @ mean).astype(np.float32)


def _whitening(vectors: Floats, nuisances: int) -> Whitening:
    """vectors: TAKES consecutive rows for each voice. The leading directions shrink to the level of the rest."""
    takes = vectors.reshape(-1, TAKES, vectors.shape[1])
    within = (takes - takes.mean(axis=1, keepdims=True)).reshape(vectors.shape)
    _, spreads, directions = randomized_svd(within, nuisances, n_iter=2, random_state=0)
    rest = np.sqrt((np.vdot(within, within) - spreads @ spreads) / (vectors.shape[1] - nuisances))
    removed = np.maximum(1 - rest / spreads, 0)
    return Whitening(vectors.mean(axis=0), (directions * np.sqrt(removed)[:, None]).astype(np.float32))
