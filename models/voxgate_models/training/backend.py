"""Everything in the background model that follows the network: GMMs, whitening, cohorts and speech detectors."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.utils.extmath import randomized_svd

from voxgate_models.arrays import Floats, Frames, Indices
from voxgate_models.background import BandModel, Cohort, VoiceSpace, in_eight_bits
from voxgate_models.frontend import Band, log_mels
from voxgate_models.gmm import Gmm
from voxgate_models.measurement import Measurement, mfccs
from voxgate_models.speech import Activity
from voxgate_models.tdnn import Tdnn
from voxgate_models.training.material import SPEEDS, Harshness, Material
from voxgate_models.whitening import Whitening

COMPONENTS = 128
EM_ITERATIONS = 12
SUPERVECTOR_NUISANCES = 32  # removing more takes the voice with them
ACTIVATION_NUISANCES = 256
SKETCH_SIZE = 160
COHORT_SIZE = 256  # each costs 12 KB of the model file
VOICES = 3000  # whose variation is measured
TAKES = 4  # crops of each
PROBE_FRAMES = 160
COHORT_FRAMES = 900
BATCH = 100

# The GMM spends its components on whatever it is shown, so it is shown less than the network.
MILD = Harshness(room=0.3, noise=0.3, colour_db=3.0)
HARSH = Harshness(room=0.35, noise=0.4, colour_db=7.0)
CLEAN = Harshness(room=0.0, noise=0.0, colour_db=0.0)


@dataclass(frozen=True)
class BandTrainer:
    material: Material
    tdnn: Tdnn
    band: Band
    rng: np.random.Generator

    def train(self) -> BandModel:
        ubm = self._ubm()
        voices = np.repeat(self._some_voices(VOICES), TAKES)
        supervectors = self._each(voices, MILD, lambda crops: self._measure(crops, ubm).supervector(ubm))
        activations = self._each(voices, HARSH, lambda crops: self._measure(crops, ubm).activations())
        whitening = _whitening(activations, ACTIVATION_NUISANCES, scale=1 / (activations.std(axis=0) + 1e-3))
        voice_means = whitening(activations).reshape(-1, TAKES, activations.shape[1]).mean(axis=1)
        sketch = np.ascontiguousarray(randomized_svd(voice_means, SKETCH_SIZE, random_state=0)[2].T)
        plain = np.ones(supervectors.shape[1], np.float32)
        space = VoiceSpace(ubm, _whitening(supervectors, SUPERVECTOR_NUISANCES, plain), whitening, sketch)
        return BandModel(space, self._cohort(space), self._detector(ubm))

    def _some_voices(self, count: int) -> Indices:
        """Those with much speech are likelier: two crops of a short clip hold the same words."""
        weights = np.square(np.minimum(self.material.lengths, 800))
        return self.rng.choice(len(weights), count, p=weights / weights.sum())

    def _each(self, voices: Indices, harshness: Harshness, work: Callable[[Frames], Floats]) -> Floats:
        batches = np.array_split(voices, -(-len(voices) // BATCH))
        crops = (self.material.crops(batch, PROBE_FRAMES, harshness, self.rng) for batch in batches)
        return np.concatenate([work(log_mels(power)) for power in crops])

    def _measure(self, crops: Frames, ubm: Gmm) -> Measurement:
        return Measurement.of(crops, self.band, ubm, self.tdnn)

    def _ubm(self) -> Gmm:
        crops = self._each(self._some_voices(VOICES), MILD, lambda crops: mfccs(crops, self.band)[:, ::4])
        frames = crops.reshape(-1, crops.shape[-1])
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
            crop = log_mels(self.material.crops(voice[None], COHORT_FRAMES, CLEAN, self.rng))[0]
            probe = space.probe(self._measure(crop, space.ubm))
            keys.append(space.key(probe, mfccs(crop, self.band)))
            vectors.append(in_eight_bits(probe.vector))
        levels, steps = zip(*vectors, strict=True)
        return Cohort(np.array(keys), np.array(levels), np.array(steps, np.float32))

    def _detector(self, ubm: Gmm) -> Floats:
        """Both kinds of sound go through speech detection and vary in length, as they will in service."""
        rows, is_speech = [], []
        for turn, voice in enumerate(self._some_voices(3 * VOICES)):
            frames = int(self.rng.integers(60, 250))
            if turn % 2:
                power = self.material.crops(voice[None], frames, HARSH, self.rng)[0]
            else:
                power = self.material.noise_crops(1, frames, self.rng)[0]
            heard = power[Activity.of(power).speech]
            rows.append(self._measure(log_mels(heard if len(heard) >= 40 else power), ubm).activations())
            is_speech.append(turn % 2)
        mean, spread = np.mean(rows, axis=0), np.std(rows, axis=0) + 1e-2
        fitted = LogisticRegression(C=0.01, max_iter=500).fit((rows - mean) / spread, is_speech)
        weights = fitted.coef_[0] / spread
        return np.append(weights, fitted.intercept_[0] - weights @ mean).astype(np.float32)


def _whitening(vectors: Floats, nuisances: int, scale: Floats) -> Whitening:
    """vectors: TAKES consecutive rows for each voice. The leading directions shrink to the level of the rest."""
    takes = vectors.reshape(-1, TAKES, vectors.shape[1])
    within = (takes - takes.mean(axis=1, keepdims=True)).reshape(vectors.shape)
    within *= scale
    _, spreads, directions = randomized_svd(within, nuisances, n_iter=2, random_state=0)
    rest = np.sqrt((np.vdot(within, within) - spreads @ spreads) / (vectors.shape[1] - nuisances))
    removed = np.maximum(1 - rest / spreads, 0)
    return Whitening(vectors.mean(axis=0), scale, (directions * np.sqrt(removed)[:, None]).astype(np.float32))
