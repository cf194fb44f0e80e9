import random
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import pytest

from tests.support.people import ADA, BEN, CLEO
from tests.support.service import enrolment, speaker_path, speech
from tests.support.stored import all_rows, put_back
from voxgate.gallery.voices import VoiceStore
from voxgate_models.search import pitch_tree
from voxgate_models.search.pitch_tree import branch_of


def checked_subgroups(api):
    """The subgroups by id, after checking that they, the speakers and the worker's gallery agree."""
    listed = api.read("/v1/subgroups")["items"]
    subgroups = {subgroup["id"]: subgroup for subgroup in listed}
    ready = [speaker for speaker in api.read("/v1/speakers")["items"] if speaker["status"] == "ready"]
    assert Counter(speaker["subgroup"] for speaker in ready) == {s["id"]: s["speakers"] for s in listed}
    assert all(subgroup["speakers"] <= pitch_tree.LEAF_CAPACITY for subgroup in listed)
    assert all(lower["high_hz"] <= upper["low_hz"] for lower, upper in pairwise(listed))
    for speaker in ready:
        assert subgroups[speaker["subgroup"]]["low_hz"] <= speaker["pitch_hz"]
        assert speaker["pitch_hz"] <= subgroups[speaker["subgroup"]]["high_hz"]
    return subgroups


def test_concurrent_enrolments_through_two_processes_split_and_lose_nobody(api, site):
    with site.serve() as other, ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda n: (api, other.api)[n % 2].enroll(f"p{n}", speech(1, 8), force=True), range(36)))
        assert sorted(subgroup["speakers"] for subgroup in checked_subgroups(api).values()) == [16, 20]
        assert api.service.engines.own.gallery.latest().gallery.size == 36
        for number in range(1, 36):
            assert api.request("DELETE", speaker_path(f"p{number}")).status_code == 204
        assert len(checked_subgroups(api)) == 1
        assert [found["speaker_id"] for found in other.api.identify(speech(1))["candidates"]] == ["p0"]


def test_random_changes_keep_the_tree_sound_and_enrolments_touch_only_what_they_report(api, monkeypatch):
    for name, small in (("LEAF_CAPACITY", 3), ("NEARLY_EMPTY", 1), ("MERGED_AT_MOST", 2)):
        monkeypatch.setattr(pitch_tree, name, small)
    chance, before, enrolled = random.Random(0), {}, set()
    for _ in range(50):
        speaker_id = f"p{chance.randrange(16)}"
        if speaker_id in enrolled and chance.random() < 0.5:
            api.request("DELETE", speaker_path(speaker_id))
            enrolled.remove(speaker_id)
            before = checked_subgroups(api)
            continue
        retrained = set(api.enroll(speaker_id, speech(chance.randrange(1, 5), 8), force=True)["retrained"])
        enrolled.add(speaker_id)
        after = checked_subgroups(api)
        assert {id for id in before | after if before.get(id) != after.get(id)} == retrained and len(retrained) <= 3
        before = after
    assert api.service.engines.own.gallery.latest().gallery.size == len(enrolled)


def test_replica_catches_up_by_loading_only_the_subgroup_that_moved(api, site, monkeypatch):
    alice, bo = api.enroll("alice", enrolment(1)), api.enroll("bo", enrolment(2))
    assert branch_of(alice["pitch_hz"]) != branch_of(bo["pitch_hz"])
    loaded, members = [], VoiceStore.members
    with site.app() as replica:
        retrained = api.enroll("bo", speech(2, 8))["retrained"]
        api.patch("alice", name="Alice")
        monkeypatch.setattr(VoiceStore, "members", lambda *args: loaded.append(args[-1]) or members(*args))
        for _ in range(2):
            assert replica.identify(speech(1))["name"] == "Alice"
    assert loaded == retrained


@pytest.mark.parametrize("further_changes", [0, 3])
def test_worker_notices_a_rollback_though_the_revision_has_caught_up(site, api, further_changes):
    api.enroll("cleo", enrolment(CLEO))
    with site.app() as replica:
        earlier = all_rows(site)
        api.enroll("guest", enrolment(ADA))
        assert api.identify(speech(ADA))["speaker_id"] == "guest"
        put_back(site, earlier)
        replica.enroll("guest", enrolment(BEN))
        for _ in range(further_changes):
            replica.patch("cleo", name="Cleo")
    assert [api.identify(speech(voice))["speaker_id"] for voice in (ADA, BEN)] == [None, "guest"]
