import pytest

from tests.support.vectors import built_in_engine, directions, gallery_of, summary, voiceprint
from voxgate_models.guards import agreements, enrolled_as, is_another_voice
from voxgate_models.search.gallery import Gallery


def odd_clips(new, earlier=()):
    scores = agreements(built_in_engine(), new, earlier)
    return [index for index, score in scores.items() if is_another_voice(built_in_engine(), score)]


@pytest.mark.parametrize("place", range(4))
def test_odd_clip_is_picked_out_wherever_it_stands(place):
    own, odd = [summary(1, 3, seed=seed) for seed in range(3)], summary(2, 3, seed=9)
    assert odd_clips(own) == []
    assert odd_clips([*own[:place], odd, *own[place:]]) == [place]


def test_two_clips_of_another_person_do_not_vouch_for_each_other():
    clips = [summary(voice, 3, seed=seed) for seed, voice in enumerate((1, 1, 2, 2))]
    assert odd_clips(clips)[0] == 2
    assert odd_clips(clips[2:], earlier=clips[:2])[0] == 0


def test_voice_is_found_under_each_of_its_ids_and_no_other():
    assert enrolled_as(built_in_engine(), summary(2, seed=50), gallery_of(range(12))) == ["v2"]
    assert enrolled_as(built_in_engine(), summary(directions(77), seed=50), gallery_of(range(12))) == []
    twins = Gallery.planted({"a": voiceprint(1), "b": voiceprint(1, seed=1), "c": voiceprint(2, seed=2)})
    assert enrolled_as(built_in_engine(), voiceprint(1), twins) == ["a", "b"]
