"""The few constants that turn similarities into log-likelihood ratios, and a false-accept rate into a threshold."""

import math
from dataclasses import dataclass
from importlib import resources
from pathlib import Path

import numpy as np
from pydantic import TypeAdapter

from voxgate_models.arrays import Floats
from voxgate_models.frontend import Band


@dataclass(frozen=True)
class Scale:
    """A straight line from evidence to natural-log likelihood ratios."""

    weights: tuple[float, ...]
    offset: float

    def __call__(self, evidence: Floats) -> Floats:
        """evidence: (S, terms); returns (S,)."""
        scores: Floats = evidence @ np.array(self.weights, np.float32) + self.offset
        return scores


@dataclass(frozen=True)
class Calibration:
    network: str | None
    """The identity of the neural model that `fused` was fitted to."""
    built_in: dict[Band, Scale]
    fused: dict[Band, Scale]
    slack: float
    """How far below the bound that holds for any true likelihood ratio the threshold was measured to be safe."""

    def threshold(self, max_false_accept: float, could_match: int) -> float:
        """A stranger outscores t against one speaker with a chance under exp(-t), and tries every speaker at once."""
        return math.log(max(could_match, 1) / max_false_accept) - self.slack

    def save(self, path: Path) -> None:
        path.write_bytes(TypeAdapter(Calibration).dump_json(self, indent=1) + b"\n")


def load_calibration(path: Path | None, network: str | None) -> Calibration:
    """The calibration in a file, or the one that ships, checked against the neural model in use."""
    shipped = resources.files("voxgate_models") / "data" / f"calibration-{network or 'built-in'}.json"
    advice = "Run `voxgate calibrate FOLDER` with this model set, and point VOXGATE_CALIBRATION at the file it writes."
    if path is None and not shipped.is_file():
        raise ValueError(f"No calibration ships for this neural model. {advice}")
    try:
        calibration = TypeAdapter(Calibration).validate_json((path or shipped).read_bytes())
    except (OSError, ValueError) as error:
        raise ValueError(f"Cannot load the calibration {path}: {error}") from error
    if calibration.network != network:
        raise ValueError(f"The calibration {path} was fitted with another choice of neural model. {advice}")
    return calibration
