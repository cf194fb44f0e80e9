"""Who is enrolled together, and who is tested against them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from voxgate.evaluation.split import Speaker

USUAL_SIZES = (10, 50, 100, 630)


@dataclass(frozen=True)
class Draw:
    """One gallery. Whoever is tested without being enrolled is a stranger."""

    enrolled: list[str]
    tested: list[str]


def gallery_sizes(asked: Sequence[int], speakers: int) -> list[int]:
    """The sizes asked for, or else the usual ones and everyone, with none above the number of speakers."""
    return sorted({min(size, speakers) for size in asked or (*USUAL_SIZES, speakers)})


def closed_sets(speakers: Sequence[Speaker], size: int) -> list[Draw]:
    """As many galleries of this size as it takes to test everyone once. Others fill up the last."""
    tested, untested = _shuffled(speakers)
    return [
        Draw((tested[start:] + tested[:start] + untested)[:size], tested[start : start + size])
        for start in range(0, len(tested), size)
    ]


def open_sets(speakers: Sequence[Speaker], largest: int) -> list[Draw]:
    """Two folds: each half of the speakers is enrolled in turn, while the other half plays the strangers."""
    tested, _ = _shuffled(speakers)
    halves, size = (tested[0::2], tested[1::2]), min(largest, len(tested) // 2)
    return [Draw(members[:size], members[:size] + strangers) for members, strangers in (halves, halves[::-1])]


def _shuffled(speakers: Sequence[Speaker]) -> tuple[list[str], list[str]]:
    """Those who have probes and those who have none, in an order that is the same on every run."""
    shuffled = [speakers[index] for index in np.random.default_rng(0).permutation(len(speakers))]
    return [each.name for each in shuffled if each.probes], [each.name for each in shuffled if not each.probes]
