"""Fit the built-in encoder's linear heads on the trained network's pooled statistics."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from sklearn.decomposition import PCA
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.preprocessing import StandardScaler

from voxgate_models.arrays import Floats, Frames, Indices, Mask
from voxgate_models.encoders.built_in.encoder import BuiltInEncoder
from voxgate_models.encoders.built_in.network import Linear, Network
from voxgate_models.features.mel import TELEPHONE_MELS, log_mels
from voxgate_models.features.voice_activity import VoiceActivity
from voxgate_models.training.encoder import noises
from voxgate_models.training.encoder.intonation import pitch_shifts
from voxgate_models.training.encoder.training_set import Augmentation, TrainingSet, in_mixed_bands
from voxgate_models.training.wccn import wccn

DIMENSIONS = 384  # of an embedding; 256 loses about a point of accuracy, and each costs every speaker memory
WCCN_FLOOR = 0.03
EMBEDDING_LAYER_WEIGHT = 0.7  # beside the whitened statistics: it is better in noise, and they are on other days
FULL_DEGRADATION = 2.5  # the spread of a crop's log mels around their clean values that counts as 1
MOST_VOICES, CROPS_A_VOICE, CROP_FRAMES = 6000, 4, 160

USUAL = Augmentation(room=0.6, noise=0.5, colour_db=6.0)
HARSH = Augmentation(room=0.9, noise=0.55, colour_db=10.0)  # the worst that must still count as speech


@dataclass(frozen=True)
class HeadTrainer:
    training_set: TrainingSet
    network: Network
    rng: np.random.Generator

    def encoder(self, embedding_layer: Floats) -> BuiltInEncoder:
        count = min(MOST_VOICES, 4 * len(self.training_set.lengths))
        statistics, degradations = map(np.array, zip(*map(self._crops_of, self._some_voices(count)), strict=True))
        rows = statistics.reshape(-1, statistics.shape[-1])
        degradation = _standardised_fit(Ridge(100.0), rows, degradations.ravel())
        projection = _projection(statistics, embedding_layer)
        return BuiltInEncoder(self.network, projection, degradation, self._speech_detectors(count // 2))

    def _some_voices(self, count: int) -> Indices:
        """Voices with much speech are likelier, since two crops of a short clip hold the same words."""
        weights = np.square(np.minimum(self.training_set.lengths, 800))
        return self.rng.choice(len(weights), count, p=weights / weights.sum())

    def _crops_of(self, voice: int) -> tuple[Floats, Floats]:
        """Pooled statistics of a few degraded crops, and how far each is from its clean original."""
        places = self.training_set.places(np.full(CROPS_A_VOICE, voice), CROP_FRAMES, self.rng)
        power = self.training_set.degraded(places, USUAL, self.rng)
        errors = (log_mels(power) - log_mels(self.training_set.clean(places)))[..., TELEPHONE_MELS]
        return self._statistics(power), errors.std(axis=1).mean(axis=1) / FULL_DEGRADATION

    def _statistics(self, power: Floats) -> Floats:
        inputs = in_mixed_bands(log_mels(power) @ pitch_shifts(len(power), self.rng), self.rng)
        return np.array([self.network.pooled_statistics(crop) for crop in inputs])

    def _speech_detectors(self, count: int) -> Linear:
        """One for each other kind of sound, since no single plane parts speech from them all."""
        sounds, rng = self.training_set, self.rng
        alone = self._heard(3 * count // 2, lambda frames: sounds.crops(self._some_voices(1), frames, HARSH, rng)[0])
        over_others = self._heard(2 * count // 3, lambda frames: sounds.crowd(frames, rng, rng.uniform(5, 18)))
        speech = np.concatenate([alone, over_others])
        others = (
            self._heard(count, lambda frames: sounds.crowd(frames, rng)),
            self._heard(count, lambda frames: sounds.noise_crops(1, frames, rng)[0]),
            self._heard(count // 2, lambda frames: noises.music(1, rng)[:frames] * noises.colours(1, 2.0, rng)[0]),
        )
        detectors = [
            _standardised_fit(
                LogisticRegression(C=0.02, class_weight="balanced", max_iter=500),
                np.concatenate([speech, other]),
                np.arange(len(speech) + len(other)) < len(speech),
            )
            for other in others
        ]
        return Linear(np.hstack([each.weights for each in detectors]), np.hstack([each.bias for each in detectors]))

    def _heard(self, count: int, sound: Callable[[int], Frames]) -> Floats:
        """Pooled statistics of sounds of varied length, after voice activity detection as in the service."""
        rows = []
        for frames in self.rng.integers(60, 240, count).tolist():
            power = sound(frames)
            active = power[VoiceActivity.of(power).speech]
            rows.append(self._statistics((active if len(active) >= 40 else power)[None]))
        return np.concatenate(rows)


def _projection(statistics: Floats, embedding_layer: Floats) -> Linear:
    """WCCN of the statistics beside the network's own embedding, reduced by PCA. statistics: (voices, crops, D)."""
    mean = statistics.mean(axis=(0, 1))
    voices = statistics.mean(axis=1) - mean
    parts = (1.0, wccn(list(statistics), WCCN_FLOOR)), (EMBEDDING_LAYER_WEIGHT, embedding_layer)
    joined = np.hstack([weight * part / np.linalg.norm((statistics[:, 0] - mean) @ part) for weight, part in parts])
    components = PCA(min(DIMENSIONS, len(voices)), svd_solver="covariance_eigh").fit(voices @ joined).components_
    weights = (joined @ components.T).astype(np.float32)
    weights /= np.abs(weights).max()  # keeps them within the range of the 16 bits that they are stored in
    return Linear(weights, -mean @ weights)


def _standardised_fit(model: Ridge | LogisticRegression, rows: Floats, targets: Floats | Mask) -> Linear:
    """Fit a linear model on standardised rows, and fold the standardisation into its weights."""
    scaler = StandardScaler().fit(rows)
    spread = scaler.scale_ + 1e-2
    model.fit((rows - scaler.mean_) / spread, targets)
    weights = (model.coef_.ravel() / spread).astype(np.float32)
    return Linear(weights[:, None], np.atleast_1d(model.intercept_ - weights @ scaler.mean_).astype(np.float32))
