"""Every fitted constant that scoring uses, and the threshold that holds a false-accept rate."""

import base64
import math
from bisect import bisect
from dataclasses import dataclass
from importlib import resources
from pathlib import Path
from typing import Annotated, NamedTuple, Self

from pydantic import PlainSerializer, PlainValidator, TypeAdapter, ValidationError

from voxgate_models.arrays import Floats
from voxgate_models.scoring.likelihood_ratio import Evidence, StrangerModel
from voxgate_models.speakers.back_end import BackEnd

SCORING = "gmm-likelihood-ratio-1"  # change this with the meaning of any constant, so that older files are refused
REFIT = "Run `voxgate calibrate FOLDER` with the same settings, and set VOXGATE_CALIBRATION to the file it writes."

_StoredBackEnd = Annotated[
    BackEnd,
    PlainValidator(lambda text: BackEnd.from_bytes(base64.b64decode(str(text)))),
    PlainSerializer(lambda back_end: base64.b64encode(back_end.to_bytes()).decode()),
]


class OperatingPoint(NamedTuple):
    false_accept_rate: float
    threshold: float


@dataclass(frozen=True)
class Calibration:
    scoring: str
    encoder: str
    """The scoring and the encoder's identity that it was fitted for."""
    stranger_model: StrangerModel
    slope: float
    offset: float
    """Linear calibration, which makes a score a natural-log likelihood ratio."""
    operating_points: tuple[OperatingPoint, ...]
    """From the loosest rate to the strictest that the calibration's speakers could show."""
    largest_gallery: int
    """The most speakers that were enrolled when the operating points were measured."""
    same_voice_score: float
    """Nearly every clip scores at least this against its own speaker's other clips."""
    back_end: _StoredBackEnd

    @classmethod
    def load(cls, path: Path | None, encoder: str) -> Self:
        """The calibration in a file, or else the one that ships, provided that it is for this encoder."""
        shipped = f"data/calibration-{'campplus' if '+' in encoder else 'built-in'}.json"
        source = path or resources.files("voxgate_models") / shipped
        try:
            calibration = TypeAdapter(cls).validate_json(source.read_bytes())
        except OSError as error:
            raise ValueError(f"Cannot read the calibration {source}: {error.strerror}.") from error
        except ValidationError:
            calibration = None
        if calibration is None or calibration.scoring != SCORING:
            unset = "Or unset it, to use the calibration that ships."
            raise ValueError(f"{source} is not a calibration for this version of voxgate. {REFIT} {unset}")
        if calibration.encoder != encoder:
            raise ValueError(f"The calibration {source} was not fitted to this neural or background model. {REFIT}")
        return calibration

    def save(self, path: Path) -> None:
        path.write_bytes(TypeAdapter(Calibration).dump_json(self, indent=2) + b"\n")

    def scores(self, evidence: Evidence) -> Floats:
        return self.slope * self.stranger_model.log_likelihood_ratios(evidence) + self.offset

    def require_rate(self, max_false_accept: float) -> None:
        loosest, strictest = (self.operating_points[end].false_accept_rate for end in (0, -1))
        if not strictest <= max_false_accept <= loosest:
            raise ValueError(
                f"The calibration supports false-accept rates from {strictest:g} to {loosest:g}, and not "
                f"{max_false_accept:g}. Change VOXGATE_MAX_FALSE_ACCEPT; a stricter rate needs `voxgate calibrate` on "
                "more speakers."
            )

    def threshold(self, max_false_accept: float, could_match: int) -> float:
        """The score that holds this rate when `could_match` speakers could be admitted.

        It is linear in the log of the rate between operating points, and goes on so beyond the last.
        """
        rate, points = max_false_accept / chances(could_match, self.largest_gallery), self.operating_points
        at = bisect(points, -rate, 1, len(points) - 1, key=lambda point: -point.false_accept_rate)
        (loose_rate, low), (strict_rate, high) = points[at - 1 : at + 1]
        return low + (high - low) * math.log(rate / loose_rate) / math.log(strict_rate / loose_rate)


def chances(could_match: int, largest_gallery: int) -> float:
    """How many times as often a stranger may beat a threshold against so many speakers as against one.

    More speakers are more targets but also more rivals, and in calibration the two about cancel. Nobody has measured
    that beyond the largest gallery there, so each further gallery of that size counts as one more chance.
    """
    return 1 + (max(could_match, 1) - 1) / largest_gallery
