from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from scipy.signal import resample_poly

from tests.support.audio import at_rate, wav
from tests.support.people import ADA, BEN, SILENCE
from tests.support.service import enrolment, problem, speaker_path, speech
from voxgate.enrollment import guards
from voxgate.gallery.voices import VoiceStore
from voxgate_models.synthetic import Voice


def codes(enrolled):
    return {warning["code"] for warning in enrolled["warnings"]}


def test_speaker_is_searched_only_from_five_seconds_of_speech(api):
    first = api.enroll("alice", speech(1, 4, seed=1))
    assert (first["status"], first["subgroup"], first["retrained"]) == ("enrolling", None, [])
    assert first["speech_seconds_wanted"] == pytest.approx(20 - first["speech_seconds"])
    assert api.identify(speech(1))["reason"] == "no_speakers"
    second = api.enroll("alice", enrolment(1))
    assert (second["status"], second["retrained"], second["warnings"]) == ("ready", [second["subgroup"]], [])
    assert api.identify(speech(1))["speaker_id"] == "alice"


def test_same_clip_is_not_added_twice(api):
    first = api.enroll("alice", enrolment(1), enrolment(1))
    again = api.enroll("alice", enrolment(1))
    assert len(first["enrollments"]) == 1 and again["enrollments"] == first["enrollments"]
    assert again["retrained"] == [] and codes(again) == {"duplicate"}


def test_one_bad_clip_is_named_and_nothing_is_enrolled(api):
    response = api.try_enroll("alice", enrolment(1), wav(np.zeros(48000, np.float32)))
    assert problem(response) == (422, "no_speech") and "clip2.wav" in response.json()["detail"]
    assert api.read("/v1/speakers")["items"] == []


def test_failure_late_in_the_transaction_changes_nothing(api, monkeypatch):
    def fail(*_arguments):
        raise RuntimeError("late")

    before = api.events()
    monkeypatch.setattr(VoiceStore, "add_voiceprint", fail)
    with pytest.raises(RuntimeError):
        api.try_enroll("alice", enrolment(1))
    assert api.read("/v1/speakers")["items"] == [] and api.events() == before


def test_another_voice_is_refused_unless_an_admin_forces_it(api):
    assert problem(api.try_enroll("alice", enrolment(1), enrolment(2))) == (409, "different_voice")
    api.enroll("alice", enrolment(1))
    assert problem(api.try_enroll("alice", enrolment(2))) == (409, "different_voice")
    assert problem(api.as_role("enroller").try_enroll("alice", enrolment(2), force=True)) == (403, "forbidden")
    assert len(api.enroll("alice", enrolment(2), force=True)["enrollments"]) == 2
    assert api.events()[0]["detail"]["forced"] is True


def test_poor_recordings_and_a_second_id_earn_warnings(sqlite_site):
    samples = Voice.numbered(1).say(8, seed=3)
    noise = np.random.default_rng(0).normal(0, samples.std() / 3, len(samples)).astype(np.float32)
    with sqlite_site.app() as api:
        api.enroll("alice", enrolment(1))
        assert codes(api.enroll("twin", wav(samples), force=True)) == {"lookalike"}
        for rate, gain in ((16000, 0.5), (44100, 0.5), (48000, 0.5), (48000, 2)):
            loud = wav(np.clip(gain * at_rate(samples, rate) / samples.std(), -1, 1), rate)
            assert "clipping" in codes(api.enroll("loud", loud, force=True))
        assert "noise" in codes(api.enroll("noisy", wav(samples + noise), force=True))
        assert "narrow_band" in codes(api.enroll("phone", wav(resample_poly(samples, 1, 2), 8000), force=True))


def test_a_loop_counts_as_one_playing(sqlite_site):
    with sqlite_site.app() as api:
        looped = api.enroll("alice", wav(np.tile(Voice.numbered(ADA).say(1.5), 15)), force=True)
    assert looped["status"] == "enrolling" and looped["speech_seconds"] < 3


def test_full_speaker_is_refused_and_nothing_is_evicted(site):
    with site.app(max_speaker_seconds=14) as api:
        kept = api.enroll("alice", enrolment(1))["enrollments"]
        assert problem(api.try_enroll("alice", speech(1))) == (409, "speaker_full")
        assert api.enroll("alice", enrolment(1))["enrollments"] == kept


def test_removing_clips_retrains_on_the_rest(api):
    long_clip, short_clip = api.enroll("alice", enrolment(1), speech(1, 4, seed=1))["enrollments"]
    path = f"{speaker_path('alice')}/enrollments"
    assert api.request("DELETE", f"{path}/{long_clip['id']}").status_code == 204
    alice = api.read(speaker_path("alice"))
    assert (alice["status"], alice["enrollments"]) == ("enrolling", [short_clip])
    assert api.identify(speech(1))["reason"] == "no_speakers"
    assert problem(api.request("DELETE", f"{path}/{long_clip['id']}")) == (404, "not_found")
    assert api.request("DELETE", f"{path}/{short_clip['id']}").status_code == 204
    assert api.read(speaker_path("alice"))["speech_seconds"] == 0


def test_enroller_cannot_change_the_clips_of_someone_with_zones(api):
    enroller = api.as_role("enroller")
    (clip,) = enroller.enroll("alice", enrolment(1))["enrollments"]
    api.patch("alice", zones=["lab"])
    assert problem(enroller.try_enroll("alice", speech(1))) == (403, "forbidden")
    removal = enroller.request("DELETE", f"{speaker_path('alice')}/enrollments/{clip['id']}")
    assert problem(removal) == (403, "forbidden")


def test_clips_sent_at_once_through_two_replicas_all_reach_the_voiceprint(api, site):
    clips = [speech(1, 4, seed) for seed in range(6)]
    with site.app() as replica, ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda n: (api, replica)[n % 2].enroll("alice", clips[n], force=True), range(6)))
    alice = api.read(speaker_path("alice"))
    assert len(alice["enrollments"]) == 6
    assert alice["speech_seconds"] == pytest.approx(sum(c["speech_seconds"] for c in alice["enrollments"]), abs=0.1)


def test_refusals_and_warnings_give_the_number_of_their_clip(sqlite_site):
    with sqlite_site.app() as api:
        for bad, code in (
            (b"not audio", "unsupported_audio"),
            (SILENCE, "no_speech"),
            (enrolment(BEN), "different_voice"),
        ):
            refusal = api.try_enroll("ada", enrolment(ADA), speech(ADA, 8), bad).json()
            assert (refusal["code"], refusal["clip"]) == (code, 3)
        warnings = api.enroll("ada", enrolment(ADA), enrolment(ADA))["warnings"]
        assert [warning["clip"] for warning in warnings if warning["code"] == "duplicate"] == [2]
        assert "clip" not in api.try_identify(b"not audio").json()


def test_known_clip_sent_while_its_speaker_is_deleted_enrols_them_anew(api, monkeypatch):
    api.enroll("alice", enrolment(1))
    without_repeats = guards.without_repeats

    def overtaken(*arguments):
        monkeypatch.undo()
        assert api.request("DELETE", "/v1/speakers/alice").status_code == 204
        return without_repeats(*arguments)

    monkeypatch.setattr(guards, "without_repeats", overtaken)
    assert len(api.enroll("alice", enrolment(1))["enrollments"]) == 1
