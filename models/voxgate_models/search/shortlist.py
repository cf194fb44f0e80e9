"""The first stage of a search: the speakers whose codebooks quantize the probe with the least distortion."""

from collections.abc import Sequence
from itertools import accumulate

import numpy as np

from voxgate_models.arrays import Frames
from voxgate_models.search.gallery import Subgroup
from voxgate_models.speakers.voiceprint import CODEBOOK_SIZE, Voiceprint

SHORTLIST = 24  # each costs a few microseconds to rescore, and fewer lose the right speaker in noise


def shortlist_by_distortion(frames: Frames, subgroups: Sequence[Subgroup]) -> dict[str, Voiceprint]:
    """The members with the least mean squared distance from each frame to their nearest code vector."""
    if not subgroups:
        return {}
    # Code vectors have unit length, so a squared distance is |frame|² + 1 - 2 frame·code, of which only the last
    # term differs between speakers.
    products = np.concatenate([subgroup.codebook @ frames.T for subgroup in subgroups])
    nearest = np.maximum.reduce([products[code::CODEBOOK_SIZE] for code in range(CODEBOOK_SIZE)])
    distortions = -nearest.sum(axis=1)
    best = distortions.argpartition(min(SHORTLIST, len(distortions)) - 1)[:SHORTLIST]
    starts = np.array([0, *accumulate(subgroup.size for subgroup in subgroups)])
    homes = starts.searchsorted(best, side="right") - 1
    places = zip(homes.tolist(), (best - starts[homes]).tolist(), strict=True)
    return {subgroups[home].speaker_ids[row]: subgroups[home].voiceprints[row] for home, row in places}
