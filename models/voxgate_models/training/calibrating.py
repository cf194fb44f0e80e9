"""Fit a calibration by putting labelled speech to many random galleries, through the engine itself."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from sklearn.cluster import KMeans
from sklearn.linear_model import LogisticRegression

from voxgate_models.arrays import Floats, Mask
from voxgate_models.background import Background
from voxgate_models.calibration import MEASURED_SIZE, USUAL_RATE, Calibration, NeuralCalibration, Scale, chances
from voxgate_models.embedding_map import EmbeddingMap
from voxgate_models.engine import Engine
from voxgate_models.frontend import BANDS, Band
from voxgate_models.gallery import Gallery
from voxgate_models.inquiry import Speech
from voxgate_models.neural.network import SpeakerNetwork
from voxgate_models.training.progress import Track
from voxgate_models.voiceprint import Voiceprint
from voxgate_models.whitening import unit

LEAST_SPEAKERS = 10
STRANGERS = 6000  # attempts measured for each scene and size of gallery
TAIL_FROM = 0.01  # the strangers in this top share are enough to fit an exponential tail to, and rarer rates follow it
# Each case's limit is an estimate, so the highest of many is too high. This quantile of them stands for the hardest.
HARDEST = 0.92
VOICES_A_KIND = 30
UNSCALED = Scale(1.0, dict.fromkeys(BANDS, 0.0), 0.0, (1.0, 1.0))


@dataclass(frozen=True)
class Scene:
    """One way of enrolling and one way of being heard. The threshold will hold in the hardest scene."""

    band: Band
    """In which they meet."""
    voiceprints: Mapping[str, Voiceprint]
    probes: Mapping[str, Sequence[Speech]]
    circles: Sequence[Sequence[str]]
    """The speakers, in groups that share a microphone or an accent. A small gallery's strangers are of its circle."""

    def draws(self, size: int, rng: np.random.Generator) -> Iterator[tuple[Gallery, list[tuple[str, bool, Speech]]]]:
        """Random galleries without end, each with attempts on it: who speaks, whether they are enrolled, and what."""
        everyone = [name for circle in self.circles for name in circle]
        circle_of = {name: circle for circle in self.circles for name in circle if len(circle) > 2 * size}
        heard = [name for name in everyone if self.probes.get(name)]
        while True:
            pool = circle_of.get(heard[rng.integers(len(heard))], everyone)
            shuffled = [pool[index] for index in rng.permutation(len(pool))]
            members, strangers = shuffled[:size], [name for name in shuffled[size:] if self.probes.get(name)]
            speakers = [name for name in members if self.probes.get(name)] + strangers[: max(size, 8)]
            attempts = [(name, name in members, self._any_probe(name, rng)) for name in speakers]
            yield Gallery.planted({name: self.voiceprints[name] for name in members}), attempts

    def _any_probe(self, name: str, rng: np.random.Generator) -> Speech:
        return self.probes[name][int(rng.integers(len(self.probes[name])))]


@dataclass(frozen=True)
class _Margins:
    """Of the best candidate: for strangers, and for members when it was they."""

    band: Band
    size: int
    values: Floats
    is_member: Mask

    @classmethod
    def measured(cls, engine: Engine, scene: Scene, size: int) -> Self:
        rows, strangers = [], 0
        draws = scene.draws(size, np.random.default_rng(size))
        while strangers < STRANGERS:
            gallery, attempts = next(draws)
            for name, is_member, speech in attempts:
                best = engine.rank(speech, gallery, 0).contender(None)
                strangers += not is_member
                if not is_member or best.speaker_id == name:
                    rows.append((best.score, is_member))
        values, members = np.array(rows, np.float32).T
        return cls(scene.band, size, values, members > 0)

    def tail(self) -> tuple[float, float]:
        """Where the strangers' tail starts, and its mean length."""
        strangers = self.values[~self.is_member]
        start = float(np.quantile(strangers, 1 - TAIL_FROM))
        return start, float(np.mean(strangers[strangers >= start] - start))


def speakers_needed(rate: float) -> int:
    """To show a false-accept rate, by the rule of three: enough for 3 / rate pairs of a stranger and a member."""
    return max(math.ceil(0.5 + math.sqrt(0.25 + 3 / rate)), LEAST_SPEAKERS)


def calibrate(
    background: Background,
    network: SpeakerNetwork | None,
    scenes: Sequence[Scene],
    embeddings: Mapping[Band, Floats],
    track: Track,
) -> Calibration:
    """scenes: at least one in each band; embeddings: the network's, of many speakers in each band."""
    unscaled = Calibration(background.identity, UNSCALED)
    built_in = _fitted(Engine(background, unscaled), scenes, track, "Fitting the built-in engine")
    if network is None:
        return replace(unscaled, built_in=built_in)
    maps = {band: _mapped(embeddings[band]) for band in BANDS}
    neural = NeuralCalibration(network.identity, UNSCALED, maps)
    fused = _fitted(Engine(background, replace(unscaled, neural=neural), network), scenes, track, "Fitting the network")
    return Calibration(background.identity, built_in, replace(neural, scale=fused))


def _mapped(embeddings: Floats) -> EmbeddingMap:
    centre = embeddings.mean(axis=0)
    clusters = KMeans(max(len(embeddings) // VOICES_A_KIND, 1), n_init=10, random_state=0)
    rows = np.vstack([centre, clusters.fit(unit(embeddings - centre)).cluster_centers_])
    rounded = [tuple(row) for row in rows.astype(float).round(4).tolist()]
    return EmbeddingMap(rounded[0], tuple(rounded[1:]))


def _fitted(engine: Engine, scenes: Sequence[Scene], track: Track, description: str) -> Scale:
    cases = [(scene, size) for scene in scenes for size in (1, 3, min(MEASURED_SIZE, len(scene.voiceprints) // 2))]
    measured = [_Margins.measured(engine, *case) for case in track(cases, description=description)]
    # One scene has too few strangers in its tail to give the length, so scenes with a gallery of one size pool theirs.
    tails = {size: float(np.mean([each.tail()[1] for each in measured if each.size == size])) for _, size in cases}
    usual = [(each.band, _usual_limit(each, tails[each.size])) for each in measured]
    limits = {band: float(np.quantile([limit for met, limit in usual if met == band], HARDEST)) for band in BANDS}
    # Measured from their own limits, the bands share one line and so one threshold.
    excess = np.concatenate([each.values - limits[each.band] for each in measured])
    is_member = np.concatenate([each.is_member for each in measured])
    line = LogisticRegression(C=1e3, class_weight="balanced").fit(excess[:, None], is_member)
    slope, threshold = float(line.coef_[0, 0]), float(line.intercept_[0])
    offsets = {band: round(threshold - slope * limit, 3) for band, limit in limits.items()}
    shortest, longest = (round(slope * pick(tails.values()), 3) for pick in (min, max))
    return Scale(round(slope, 3), offsets, round(threshold, 3), (shortest, longest))


def _usual_limit(margins: _Margins, tail: float) -> float:
    """The margin that holds USUAL_RATE here, brought back to a gallery of one."""
    return margins.tail()[0] + tail * math.log(TAIL_FROM / USUAL_RATE / chances(margins.size))
