"""The few constants that turn margins into log-likelihood ratios, and a false-accept rate into a threshold."""

import math
from dataclasses import dataclass
from importlib import resources
from pathlib import Path

from pydantic import TypeAdapter

from voxgate_models.embedding_map import EmbeddingMap
from voxgate_models.frontend import Band

USUAL_RATE = 0.001
MEASURED_SIZE = 100  # the largest gallery that calibration tries
CHECKED_SIZE = 630  # and the largest in which the rate has been checked
GROWTH, CROWD_GROWTH = 0.1, 0.5  # of a stranger's chances, as powers of the size, up to each of those


def chances(speakers: int) -> float:
    """How many times as often a stranger beats a threshold against so many speakers as against one.

    More speakers are more targets but also more rivals, so this grows slowly. Beyond CHECKED_SIZE, every further
    speaker is counted in full.
    """
    few, crowd = min(max(speakers, 1), MEASURED_SIZE), min(max(speakers, MEASURED_SIZE), CHECKED_SIZE)
    return math.pow(few, GROWTH) * math.pow(crowd / MEASURED_SIZE, CROWD_GROWTH) * max(speakers / CHECKED_SIZE, 1)


@dataclass(frozen=True)
class Scale:
    """One stage's straight line from margins to scores, and where strangers end on it."""

    slope: float
    offsets: dict[Band, float]
    usual_threshold: float
    """What holds USUAL_RATE for one speaker."""
    tails: tuple[float, float]
    """The least and the most that a threshold was seen to move for e times as many strangers."""

    def threshold(self, max_false_accept: float, could_match: int) -> float:
        """Relaxed at the gentler of the two slopes and tightened at the steeper, so that it errs high both ways."""
        strictness = math.log(chances(could_match) * USUAL_RATE / max_false_accept)
        return self.usual_threshold + max(tail * strictness for tail in self.tails)


@dataclass(frozen=True)
class NeuralCalibration:
    network: str
    scale: Scale
    maps: dict[Band, EmbeddingMap]


@dataclass(frozen=True)
class Calibration:
    background: str
    built_in: Scale
    neural: NeuralCalibration | None = None

    def save(self, path: Path) -> None:
        path.write_bytes(TypeAdapter(Calibration).dump_json(self) + b"\n")


def load_calibration(path: Path | None, background: str, network: str | None) -> Calibration:
    """The calibration in a file, or the one that ships, checked against the identities of the models in use."""
    source = path or resources.files("voxgate_models") / "data/calibration.json"
    try:
        calibration = TypeAdapter(Calibration).validate_json(source.read_bytes())
    except (OSError, ValueError) as error:
        raise ValueError(f"Cannot load the calibration {source}: {error}") from error
    advice = "Run `voxgate calibrate FOLDER` with the same settings, and set VOXGATE_CALIBRATION to the file it writes."
    if calibration.background != background:
        raise ValueError(f"The calibration was not fitted to this background model. {advice}")
    if network is None:
        return Calibration(background, calibration.built_in)
    if calibration.neural is None or calibration.neural.network != network:
        raise ValueError(f"The calibration was not fitted to this neural model. {advice}")
    return calibration
