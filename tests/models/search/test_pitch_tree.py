from itertools import pairwise

from hypothesis import given, settings
from hypothesis import strategies as st

from voxgate_models.search.pitch_tree import (
    BRANCH_EDGES_HZ,
    LEAF_CAPACITY,
    Leaf,
    branch_of,
    merge_partner,
    merged,
    plant,
    split_to_fit,
)

pitches = st.one_of(st.floats(20, 1000), st.sampled_from(BRANCH_EDGES_HZ))
galleries = st.lists(st.tuples(pitches, st.integers(1, 40)), max_size=20).map(
    lambda runs: {f"{run}-{n}": pitch for run, (pitch, count) in enumerate(runs) for n in range(count)}
)


def leaf_of(size, low_hz=120.0, high_hz=130.0):
    return Leaf(low_hz, high_hz, {f"{low_hz}-{n}": low_hz + n / 100 for n in range(size)})


@settings(derandomize=True, max_examples=100, deadline=None)
@given(galleries)
def test_everyone_is_in_one_leaf_that_covers_their_pitch_and_no_leaf_is_overfull(gallery):
    leaves = plant(gallery)
    assert sorted(member for leaf in leaves for member in leaf.pitches_hz) == sorted(gallery)
    for leaf in leaves:
        assert 1 <= len(leaf.pitches_hz) <= LEAF_CAPACITY
        assert all(leaf.covers(pitch) for pitch in leaf.pitches_hz.values())


@settings(derandomize=True, max_examples=100, deadline=None)
@given(galleries)
def test_leaves_tile_their_branch(gallery):
    leaves = plant(gallery)
    for branch in {leaf.branch for leaf in leaves}:
        own = [leaf for leaf in leaves if leaf.branch == branch]
        assert (own[0].low_hz, own[-1].high_hz) == BRANCH_EDGES_HZ[branch : branch + 2]
        assert all(lower.high_hz == upper.low_hz for lower, upper in pairwise(own))


def test_voices_fall_into_four_branches():
    assert [branch_of(hz) for hz in (30, 114.9, 115, 159.9, 160, 209.9, 210, 900)] == [0, 0, 1, 1, 2, 2, 3, 3]


def test_one_speaker_has_a_whole_branch():
    assert plant({"alice": 200.0}) == [Leaf(160.0, 210.0, {"alice": 200.0})]


def test_a_gallery_of_one_pitch_still_splits():
    assert [len(leaf.pitches_hz) for leaf in plant({str(n): 120.0 for n in range(100)})] == [25] * 4


def test_a_leaf_splits_only_when_over_capacity_and_merging_undoes_it():
    assert split_to_fit(leaf_of(32)) == [leaf_of(32)]
    lower, upper = split_to_fit(leaf_of(33))
    assert (len(lower.pitches_hz), len(upper.pitches_hz)) == (16, 17)
    assert merged(upper, lower) == leaf_of(33)


def test_a_nearly_empty_leaf_joins_its_smaller_neighbour_if_there_is_room():
    assert merge_partner(leaf_of(4), [leaf_of(20), leaf_of(10)]) == 1
    assert merge_partner(leaf_of(5), [leaf_of(10)]) is None
    assert merge_partner(leaf_of(4), [leaf_of(30)]) is None
    assert merge_partner(leaf_of(0), [leaf_of(32)]) == 0
    assert merge_partner(leaf_of(0), []) is None
