"""Group a recording's speech by who is speaking."""

from collections.abc import Callable, Sequence
from itertools import combinations

import numpy as np

from voxgate_models.arrays import Floats, Frames, Indices, unit
from voxgate_models.encoders.encoder import Encoder
from voxgate_models.features.speech import Speech
from voxgate_models.speakers.back_end import BackEnd
from voxgate_models.speakers.utterance import WINDOW_SECONDS

SEGMENT_SECONDS = 1.7  # shorter segments follow quicker turns, and their embeddings are noisier
LEAST_SEGMENTS = 3  # with fewer, nothing shows how much one voice varies
MOST_SEGMENTS = 120  # a longer recording gets longer segments, of which only the middle is encoded
MOST_VOICES = 8
# Two groups of segments are two people above this `_separation`. About 1 in 100 recordings of one person exceeds it.
SEPARATION = 0.5
AMPLE_SEGMENTS = 8  # more in a group make no smaller a difference count, since one voice drifts over a long recording


def group_into_voices(speech: Speech, encoder: Encoder, back_end: BackEnd) -> list[Speech]:
    """Each voice's share of the speech, in the order in which they first speak."""

    def encoded(segments: Sequence[Speech]) -> Frames:
        middles = (parts[len(parts) // 2] for parts in (segment.divided(WINDOW_SECONDS) for segment in segments))
        return back_end.frames(np.array([encoder.encode(middle.window()).embedding for middle in middles]))

    segments = speech.divided(SEGMENT_SECONDS, MOST_SEGMENTS)
    if len(segments) < LEAST_SEGMENTS:
        return [speech]
    frames = encoded(segments)
    groups = _clusters(frames)
    if len(groups) == 1:
        return [speech]
    centres, labels = unit(np.array([frames[group].mean(axis=0) for group in groups])), np.zeros(len(frames), np.intp)
    for label, group in enumerate(groups):
        labels[group] = label
    by_frame = np.concatenate(
        [
            _resegmented(segments[at], labels[max(at - 1, 0) : at + 2], labels[at], centres, encoded)
            for at in range(len(segments))
        ]
    )
    return [speech.only(speech.frames[by_frame == label]) for label in dict.fromkeys(by_frame.tolist())]


def _resegmented(
    segment: Speech, nearby: Indices, label: int, centres: Floats, encoded: Callable[[Sequence[Speech]], Frames]
) -> Indices:
    """Each frame's voice. A segment next to another voice's may hold the change, so each half is judged alone."""
    if (nearby == label).all():
        return np.full(len(segment.frames), label)
    halves = [segment.only(frames) for frames in np.array_split(segment.frames, 2)]
    nearest = nearby[(encoded(halves) @ centres[nearby].T).argmax(axis=1)]
    return np.repeat(nearest, [len(half.frames) for half in halves])


def _clusters(frames: Frames) -> list[Indices]:
    """Split groups in two while the halves are different people, then join any that a split wrongly parted."""
    cosines, groups, settled = frames @ frames.T, [np.arange(len(frames))], list[Indices]()
    while groups:
        group = groups.pop(0)
        has_room = len(group) >= LEAST_SEGMENTS and len(groups) + len(settled) + 2 <= MOST_VOICES
        if has_room and _separation(cosines, *(halves := _halves(frames, group))) > SEPARATION:
            groups += halves
        else:
            settled.append(group)
    while len(settled) > 2:
        pairs = {
            pair: _separation(cosines, *(settled[at] for at in pair)) for pair in combinations(range(len(settled)), 2)
        }
        first, second = closest = min(pairs, key=pairs.__getitem__)
        if pairs[closest] > SEPARATION:
            break
        settled[first] = np.concatenate([settled[first], settled.pop(second)])
    return settled


def _halves(frames: Frames, group: Indices) -> tuple[Indices, Indices]:
    """Parted along their first principal direction, then by two rounds of k-means."""
    vectors = frames[group]
    centred = vectors - vectors.mean(axis=0)
    side = np.linalg.eigh(centred @ centred.T)[1][:, -1] > 0
    for _ in range(2):
        nearer = vectors @ (unit(vectors[side].sum(axis=0)) - unit(vectors[~side].sum(axis=0))) > 0
        side = nearer if nearer.any() and not nearer.all() else side
    return group[side], group[~side]


def _separation(cosines: Floats, first: Indices, second: Indices) -> float:
    """How much less alike segments are across the two groups than within them, discounted if the groups are small."""
    groups = first, second
    pairs_within = sum(len(group) * (len(group) - 1) for group in groups)
    if not (len(first) and len(second)):
        return 0.0
    if not pairs_within:  # two single segments, which earlier splits have already told apart
        return 1.0
    within = sum(cosines[np.ix_(group, group)].sum() - len(group) for group in groups) / pairs_within
    across = cosines[np.ix_(first, second)].mean()
    scarcity = sum(1 / min(len(group), AMPLE_SEGMENTS) for group in groups)
    return float((1 - across / max(within, 1e-3)) / scarcity**0.25)
