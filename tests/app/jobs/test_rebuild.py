import contextlib
import threading

import pytest

from tests.support.people import ADA, BEN, CLEO, DEV
from tests.support.service import enrolment, problem, speaker_path, speech, wait_until
from tests.support.stored import faults, rebuild_held, retire_the_engine, speaker_ids
from tests.support.vectors import save_other_calibration
from voxgate.jobs import rebuild
from voxgate_models.engine import Engine
from voxgate_models.voices import hear_voices

PEOPLE = {"alice": ADA, "bo": BEN, "cy": CLEO}


@pytest.fixture(scope="module")
def second_model(tmp_path_factory):
    return save_other_calibration(tmp_path_factory.mktemp("models") / "second.json")


@pytest.fixture
def trained(monkeypatch):
    """Grows by one each time that a voiceprint is trained."""
    calls, train = [], Engine.train
    monkeypatch.setattr(Engine, "train", lambda *arguments: calls.append(1) or train(*arguments))
    return calls


def enroll_everyone(api):
    for speaker_id, voice in PEOPLE.items():
        api.enroll(speaker_id, enrolment(voice))


def stored_versions(site):
    return [version for (version,) in site.sql("SELECT engine_version FROM voiceprints")]


def is_rebuilt(api):
    return api.read("/v1/status")["rebuilding"] is None


def test_restart_retrains_nothing(site, trained):
    with site.app() as api:
        enroll_everyone(api)
        subgroups, score = api.read("/v1/subgroups"), api.identify(speech(ADA))["score"]
    trained.clear()
    with site.app() as api:
        assert (api.read("/v1/subgroups"), api.identify(speech(ADA))["score"], trained) == (subgroups, score, [])


def test_interrupted_rebuild_resumes_where_it_stopped(site, second_model, trained, monkeypatch):
    with site.app() as api:
        enroll_everyone(api)
    trained.clear()
    build_speaker = rebuild.build_speaker

    def fail_after_one(*arguments):
        if trained:
            raise RuntimeError("interrupted")
        build_speaker(*arguments)

    with monkeypatch.context() as patch:
        patch.setattr(rebuild, "build_speaker", fail_after_one)
        with site.app(ready=False, calibration=second_model) as api:
            wait_until(lambda: len(stored_versions(site)) == 4)
            assert api.read("/v1/status")["rebuilding"] == {"done": 1, "total": 3}
    with site.app() as api:
        assert api.identify(speech(ADA))["speaker_id"] == "alice"
    with site.app(calibration=second_model) as api:
        assert len(trained) == 3 and stored_versions(site) == [api.engine.version] * 3
        assert api.identify(speech(BEN))["speaker_id"] == "bo"
        assert len(api.events(kind="models.rebuilt")) == 1


def test_replica_with_another_engine_waits_for_its_neighbours_and_misses_none_of_their_changes(site, second_model):
    with contextlib.ExitStack() as old_replica:
        old = old_replica.enter_context(site.app())
        enroll_everyone(old)
        with site.app(ready=False, calibration=second_model) as new:
            wait_until(lambda: len(stored_versions(site)) == 6)
            assert old.identify(speech(ADA))["speaker_id"] == new.identify(speech(ADA))["speaker_id"] == "alice"
            old.request("DELETE", speaker_path("cy"))
            alice = old.enroll("alice", speech(ADA, 8))
            old_replica.close()
            wait_until(lambda: is_rebuilt(new))
            assert new.read(speaker_path("alice"))["speech_seconds"] == alice["speech_seconds"]
            assert stored_versions(site) == [new.engine.version] * 2
            assert new.identify(speech(ADA))["speaker_id"] == "alice"


def test_old_engine_answers_and_enrols_until_the_switch_which_leaves_no_gap(site, second_model):
    with site.app() as api:
        enroll_everyone(api)
    with rebuild_held(site, calibration=second_model) as (api, let_go):
        assert api.is_ready() and api.read("/v1/status")["rebuilding"] == {"done": 0, "total": 3}
        api.enroll("di", enrolment(DEV))
        assert api.identify(speech(DEV))["speaker_id"] == "di" and api.engine.version not in stored_versions(site)
        let_go()
        wait_until(lambda: api.identify(speech(DEV))["speaker_id"] == "di" and is_rebuilt(api))
        assert stored_versions(site) == [api.engine.version] * 4
    assert faults(site, calibration=second_model) == []


@pytest.mark.parametrize("call", ["identify", "enroll"])
def test_request_that_the_switch_overtakes_is_done_again_by_the_new_engine(
    sqlite_site, second_model, monkeypatch, call
):
    with sqlite_site.app() as api:
        enroll_everyone(api)
    with rebuild_held(sqlite_site, calibration=second_model) as (api, let_go):

        def hear_across_the_switch(engine, channels):
            if engine is not api.engine:
                let_go()
                wait_until(lambda: set(stored_versions(sqlite_site)) == {api.engine.version})
            return hear_voices(engine, channels)

        for module in ("recognition.decide", "enrollment.clips"):
            monkeypatch.setattr(f"voxgate.{module}.hear_voices", hear_across_the_switch)
        answer = api.identify(speech(ADA)) if call == "identify" else api.enroll("alice", speech(ADA, 6))
        assert answer["speaker_id"] == "alice" and stored_versions(sqlite_site) == [api.engine.version] * 3


def test_all_but_voices_goes_on_while_the_old_engine_cannot_run(site):
    with site.app() as api:
        enroll_everyone(api)
        alice = api.read("/v1/speakers/alice")
    retire_the_engine(site)
    with rebuild_held(site) as (api, let_go):
        for refused in (api.try_identify(speech(ADA)), api.try_enroll("di", enrolment(DEV))):
            assert problem(refused) == (503, "not_ready_to_serve") and refused.headers["Retry-After"]
        assert not api.is_ready() and api.read("/v1/speakers/alice") == alice
        assert api.request("DELETE", f"/v1/keys/{api.create_key('door', '*')['id']}").status_code == 204
        assert api.patch("bo", enabled=False)["status"] == "ready"
        assert api.request("GET", "/v1/speakers/cy/export").status_code == 200
        assert api.request("DELETE", "/v1/speakers/cy").status_code == 204
        assert api.events()[0]["kind"] == "speaker.deleted" and speaker_ids(api) == ["alice", "bo"]
        assert "voxgate_gallery_speakers 2.0" in api.request("GET", "/metrics").text
        assert api.read("/v1/status")["rebuilding"] == {"done": 0, "total": 2}
        let_go()
        wait_until(api.is_ready)
        assert api.identify(speech(ADA))["speaker_id"] == "alice"
    assert faults(site) == []


def test_workers_build_side_by_side(site, monkeypatch):
    with site.app() as api:
        enroll_everyone(api)
    retire_the_engine(site)
    builders, build_speaker = set(), rebuild.build_speaker

    def build_once_both_have_begun(*arguments):
        builders.add(threading.current_thread())
        wait_until(lambda: len(builders) == 2, 20)
        build_speaker(*arguments)

    monkeypatch.setattr(rebuild, "build_speaker", build_once_both_have_begun)
    monkeypatch.setattr("voxgate.jobs.keeper.START_WAIT_SECONDS", 0)
    with site.app(ready=False), site.app() as api:
        assert len(builders) == 2 and len(api.events(kind="models.rebuilt")) == 1
    assert faults(site) == []
