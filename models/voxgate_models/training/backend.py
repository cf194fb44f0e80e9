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
from voxgate_models.training.intonation import pitch_shifts
from voxgate_models.training.material import SPEEDS, Harshness, Material
from voxgate_models.whitening import Whitening

COMPONENTS = 128
EM_ITERATIONS = 12
SUPERVECTOR_NUISANCES = 32  # removing more takes the voice with them
ACTIVATION_NUISANCES = 256
COHORT_SIZE = 256  # each costs 12 KB of the model file
VOICES = 3000
TAKES = 4  # crops of each voice
PROBE_FRAMES = 160
COHORT_FRAMES = 900
BATCH = 100

VARIED = Harshness(room=0.35, noise=0.35, colour_db=6.0)
HARSH = Harshness(room=0.55, noise=0.4, colour_db=10.0)  # all that must still count as speech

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
        return BandModel(space, self._cohort(space), self._detector())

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

    def _detector(self) -> Floats:
        """Both kinds of sound go through speech detection and vary in length, as they will in service."""
        rows, is_speech = [], []
        for turn, voice in enumerate(self._some_voices(3 * self.voices)):
            frames = int(self.rng.integers(60, 250))
            if turn % 2:
                power = self.material.crops(voice[None], frames, HARSH, self.rng)[0]
            else:
                power = self.material.noise_crops(1, frames, self.rng)[0]
            heard = power[Activity.of(power).speech]
            rows.append(activations(self._features(log_mels(heard if len(heard) >= 40 else power)).moments))
            is_speech.append(turn % 2)
        mean, spread = np.mean(rows, axis=0), np.std(rows, axis=0) + 1e-2
        fitted = LogisticRegression(C=0.01, max_iter=500).fit((rows - mean) / spread, is_speech)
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
