"""The pitch tree: low or high voice, each half in two, then leaves that split when full and merge when nearly empty.

A branch's leaves tile its range of pitch. Their bounds are closed, so many speakers of one pitch can fill
several leaves, some of no width.
"""

from bisect import bisect_right
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

# 160 Hz parts most men from most women; the other two cut each half near its median.
BRANCH_EDGES_HZ = (40.0, 115.0, 160.0, 210.0, 800.0)
# The thesis's size. Smaller leaves are cheaper to reload and make more of them to visit.
LEAF_CAPACITY = 32
NEARLY_EMPTY = 4
# Below capacity, so that a merge is not undone by the next enrolment.
MERGED_AT_MOST = 24


@dataclass(frozen=True)
class Leaf:
    """A range of pitch within one branch, and the pitch of each speaker in it."""

    low_hz: float
    high_hz: float
    pitches_hz: Mapping[str, float]

    @classmethod
    def whole_branch(cls, branch: int, pitches_hz: Mapping[str, float]) -> "Leaf":
        return cls(BRANCH_EDGES_HZ[branch], BRANCH_EDGES_HZ[branch + 1], pitches_hz)

    @property
    def branch(self) -> int:
        return branch_of(self.low_hz)

    def covers(self, pitch_hz: float) -> bool:
        return branch_of(pitch_hz) == self.branch and self.low_hz <= within_range(pitch_hz) <= self.high_hz


def within_range(pitch_hz: float) -> float:
    return min(max(pitch_hz, BRANCH_EDGES_HZ[0]), BRANCH_EDGES_HZ[-1])


def branch_of(pitch_hz: float) -> int:
    """0 to 3, from the lowest voices to the highest."""
    return bisect_right(BRANCH_EDGES_HZ[1:-1], pitch_hz)


def split_to_fit(leaf: Leaf) -> list[Leaf]:
    """The leaf itself if it is within capacity, or else its parts, halved by pitch order, lowest first."""
    if len(leaf.pitches_hz) <= LEAF_CAPACITY:
        return [leaf]
    members = sorted(leaf.pitches_hz.items(), key=lambda member: (member[1], member[0]))
    half = len(members) // 2
    cut_hz = within_range((members[half - 1][1] + members[half][1]) / 2)
    lower, upper = Leaf(leaf.low_hz, cut_hz, dict(members[:half])), Leaf(cut_hz, leaf.high_hz, dict(members[half:]))
    return split_to_fit(lower) + split_to_fit(upper)


def merge_partner(leaf: Leaf, neighbours: Sequence[Leaf]) -> int | None:
    """Index of the adjacent leaf that should absorb this one, if it is nearly empty and there is room."""
    size = len(leaf.pitches_hz)
    if size > NEARLY_EMPTY or not neighbours:
        return None
    neighbour_size, index = min((len(neighbour.pitches_hz), index) for index, neighbour in enumerate(neighbours))
    return index if size == 0 or size + neighbour_size <= MERGED_AT_MOST else None


def merged(first: Leaf, second: Leaf) -> Leaf:
    pitches_hz = {**first.pitches_hz, **second.pitches_hz}
    return Leaf(min(first.low_hz, second.low_hz), max(first.high_hz, second.high_hz), pitches_hz)


def plant(pitches_hz: Mapping[str, float]) -> list[Leaf]:
    """The leaves of a whole gallery at once, lowest first. A branch with nobody in it has none."""
    branches: dict[int, dict[str, float]] = {}
    for speaker_id, pitch_hz in pitches_hz.items():
        branches.setdefault(branch_of(pitch_hz), {})[speaker_id] = pitch_hz
    return [leaf for branch in sorted(branches) for leaf in split_to_fit(Leaf.whole_branch(branch, branches[branch]))]
