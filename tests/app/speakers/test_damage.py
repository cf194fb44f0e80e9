"""A damaged row costs at most what it held, and never stops the service."""

import pytest

from tests.support.door import ADMITTED, REPLAY, open_lobby, told
from tests.support.people import ADA, BEN
from tests.support.service import enrolment, speech, wait_until
from tests.support.stored import enroll_three, faults, flip_a_bit, retire_the_engine


def damage_warning(api):
    found = [each["detail"] for each in api.read("/v1/status")["warnings"] if each["code"] == "damaged_data"]
    return found[0] if found else None


def test_damaged_voiceprint_stops_nobody_and_is_rebuilt(site):
    with site.app() as api:
        enroll_three(api)
    flip_a_bit(site, "voiceprints", speaker_id="ada")
    with site.app() as api:
        assert api.identify(speech(BEN))["speaker_id"] == "ben"
        wait_until(lambda: api.events(kind="speaker.mended", speaker_id="ada"))
        assert api.identify(speech(ADA))["speaker_id"] == "ada" and damage_warning(api) is None
    assert faults(site) == []


def test_request_that_meets_a_damaged_row_mends_it_and_is_answered(site, api, door):
    flip_a_bit(site, "voiceprints", speaker_id="ada")
    assert told(door.verify("ada", speech(ADA))) == ADMITTED
    flip_a_bit(site, "summaries", clip_id=api.read("/v1/speakers/ben")["enrollments"][0]["id"])
    assert len(api.enroll("ben", speech(BEN, 6, 1))["enrollments"]) == 2
    flip_a_bit(site, "fingerprints", speaker_id="ben")
    assert told(door.identify(enrolment(BEN))) == REPLAY
    assert faults(site) == [] and damage_warning(api) is None


def test_damaged_fingerprint_from_a_door_is_set_aside_and_named(site):
    with site.app() as api:
        door = open_lobby(api)
        door.identify(speech(ADA))
        flip_a_bit(site, "fingerprints", speaker_id="ada", clip_id=None)
        assert told(door.identify(speech(ADA, seed=101))) == ADMITTED
        assert "fingerprint of 'ada'" in damage_warning(api)


def test_rebuild_sets_aside_only_the_damaged_clips_and_names_them(site, tmp_path):
    with site.app() as api:
        enroll_three(api)
        clip_id = api.enroll("ada", speech(ADA, 6, 1))["enrollments"][1]["id"]
    flip_a_bit(site, "clips", id=clip_id)
    flip_a_bit(site, "clips", speaker_id="cleo")
    backup = site.command("backup", tmp_path / "backup", backup_passphrase="a passphrase for the tests")
    assert backup.returncode == 0 and f"Damaged: enrollment {clip_id} of 'ada'" in backup.stderr
    retire_the_engine(site)
    with site.app() as api:
        assert [api.identify(speech(voice))["speaker_id"] for voice in (ADA, BEN)] == ["ada", "ben"]
        assert f"enrollment {clip_id} of 'ada'" in damage_warning(api) and "'cleo'" in damage_warning(api)
        assert "voxgate_damaged_rows 2.0" in api.request("GET", "/metrics").text
        cleo = api.read("/v1/speakers/cleo")
        assert (cleo["status"], len(cleo["enrollments"])) == ("enrolling", 1)
        assert api.request("DELETE", f"/v1/speakers/ada/enrollments/{clip_id}").status_code == 204
        assert api.request("DELETE", "/v1/speakers/cleo").status_code == 204
        assert damage_warning(api) is None
    assert faults(site) == []


def test_clip_that_the_engine_fails_on_is_tried_again_at_the_next_start(sqlite_site):
    with sqlite_site.app() as api:
        api.enroll("ada", enrolment(ADA))
    retire_the_engine(sqlite_site)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(type(api.engine), "summarise", lambda *_: 1 / 0)
        with sqlite_site.app() as api:
            assert "'ada'" in damage_warning(api)
    with sqlite_site.app() as api:
        wait_until(lambda: damage_warning(api) is None)
        assert api.identify(speech(ADA))["speaker_id"] == "ada"
