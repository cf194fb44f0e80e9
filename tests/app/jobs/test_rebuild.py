import contextlib
import dataclasses

import pytest

from tests.support.service import enrolment, problem, speaker_path, speech, wait_until
from voxgate.jobs import rebuild
from voxgate_models.background import Background
from voxgate_models.engine import Engine

PEOPLE = {"alice": 1, "bo": 2, "cy": 3}


@pytest.fixture(scope="module")
def second_model(tmp_path_factory):
    path = tmp_path_factory.mktemp("models") / "second.npz"
    dataclasses.replace(Background.shipped(), seed=1).save(path)
    return path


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


def test_restart_retrains_nothing(site, trained):
    with site.app() as api:
        enroll_everyone(api)
        subgroups, score = api.read("/v1/subgroups"), api.identify(speech(1))["score"]
    trained.clear()
    with site.app() as api:
        assert (api.read("/v1/subgroups"), api.identify(speech(1))["score"], trained) == (subgroups, score, [])


def test_interrupted_rebuild_gives_no_answers_and_resumes_where_it_stopped(site, second_model, trained, monkeypatch):
    with site.app() as api:
        enroll_everyone(api)
        score = api.identify(speech(2))["score"]
    trained.clear()
    build_speaker = rebuild.build_speaker

    def fail_after_one(*arguments):
        if trained:
            raise RuntimeError("interrupted")
        build_speaker(*arguments)

    with monkeypatch.context() as patch:
        patch.setattr(rebuild, "build_speaker", fail_after_one)
        with site.app(ready=False, background_model=second_model) as api:
            wait_until(lambda: len(stored_versions(site)) == 4)
            assert not api.is_ready() and problem(api.try_identify(speech(1)))[0] == 503
    with site.app() as api:
        assert api.identify(speech(1))["speaker_id"] == "alice"
    with site.app(background_model=second_model) as api:
        assert len(trained) == 3 and stored_versions(site) == [api.service.engine.version] * 3
        answer = api.identify(speech(2))
        assert answer["speaker_id"] == "bo" and answer["score"] == pytest.approx(score, abs=0.01)
        assert len(api.events(kind="models.rebuilt")) == 1


def test_replica_with_another_engine_waits_for_its_neighbours_and_misses_none_of_their_changes(site, second_model):
    with contextlib.ExitStack() as old_replica:
        old = old_replica.enter_context(site.app())
        enroll_everyone(old)
        with site.app(ready=False, background_model=second_model) as new:
            wait_until(lambda: len(stored_versions(site)) == 6)
            for refused in (new.try_identify(speech(1)), new.try_enroll("di", enrolment(4))):
                assert problem(refused) == (503, "not_ready_to_serve") and refused.headers["Retry-After"]
            assert old.identify(speech(1))["speaker_id"] == "alice" and not new.is_ready()
            old.request("DELETE", speaker_path("cy"))
            alice = old.enroll("alice", speech(1, 8))
            old_replica.close()
            wait_until(new.is_ready)
            assert new.read(speaker_path("alice"))["speech_seconds"] == alice["speech_seconds"]
            assert [new.identify(speech(voice))["speaker_id"] for voice in (1, 2, 3)] == ["alice", "bo", None]
