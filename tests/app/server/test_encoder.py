"""Which encoder a start chooses."""

import shutil

import pytest

from tests.support.hub import pin, run_first, serving_model
from tests.support.people import ADA
from tests.support.service import enrolment, free_port, speech, wait_until
from tests.support.shared import shared
from tests.support.stored import faults, rebuild_held
from voxgate.errors import SetupError

DEFAULT = {"neural_model": None}


@pytest.fixture
def hub(tmp_path, monkeypatch):
    """It serves a file that fails the check."""
    with serving_model(b"not the pinned model", tmp_path, monkeypatch) as hub:
        yield hub


def test_default_downloads_once_and_is_left_only_when_asked(sqlite_site, hub, tmp_path, monkeypatch):
    hub.content = shared("peers/campplus.onnx").read_bytes()
    pin(hub.content, tmp_path, monkeypatch)
    with sqlite_site.serve(**DEFAULT) as server:
        server.api.enroll("ada", enrolment(ADA))
        status = server.api.as_role("monitor").read("/v1/status")
        assert status.pop("version")
        assert status == {"encoder": "campplus", "speakers": 1, "rebuilding": None, "warnings": []}
        assert server.api.identify(speech(ADA))["search"]["neural"] is True and hub.requests

    hub.status = 403
    with monkeypatch.context() as patch:
        patch.setenv("HF_HOME", str(tmp_path / "an empty cache"))
        refused = sqlite_site.command("serve", port=free_port(), **DEFAULT)
    assert refused.returncode == 2 and "has run on a neural model" in refused.stderr

    hub.requests.clear()
    assert sqlite_site.command("check", **DEFAULT).stdout == "Checked 1 speaker: no faults.\n"
    with sqlite_site.serve(neural_model="none") as server:
        wait_until(lambda: server.api.read("/v1/status")["rebuilding"] is None)
        assert server.api.identify(speech(ADA))["search"]["neural"] is False
        assert "Answering with the campplus encoder" in server.log.read_text()
    assert hub.requests == []


@pytest.mark.parametrize(
    ("fault", "cause"), [("refusal", "Could not download"), ("wrong file", "SHA-256"), ("no runtime", "neural extra")]
)
def test_default_falls_back_and_says_why(sqlite_site, hub, tmp_path, monkeypatch, fault, cause):
    hub.status = 403 if fault == "refusal" else 200
    if fault == "no runtime":
        run_first("import sys; sys.modules['onnxruntime'] = None", tmp_path, monkeypatch)
    with sqlite_site.serve(**DEFAULT) as server:
        server.api.enroll("ada", enrolment(ADA))
        assert server.api.identify(speech(ADA))["speaker_id"] == "ada"
        status = server.api.read("/v1/status")
        (warning,) = status["warnings"]
        assert (status["encoder"], warning["code"]) == ("built-in", "encoder_fallback")
        for text in (warning["detail"], server.log.read_text()):
            assert cause in text and "turns away many more members" in text


def test_model_that_is_named_stops_the_start_if_it_is_missing(sqlite_site):
    for name in ("campplus", "no-such-file.onnx"):
        with pytest.raises(SetupError, match=r"Could not download|Cannot read"), sqlite_site.app(neural_model=name):
            pass


def test_model_file_answers_during_the_change_from_it_only_while_it_is_there(sqlite_site, tmp_path):
    model = shutil.copy(shared("peers/campplus.onnx"), tmp_path / "mine.onnx")
    with sqlite_site.app(neural_model=str(model)) as api:
        api.enroll("ada", enrolment(ADA))
    assert faults(sqlite_site, neural_model="auto") == []
    with rebuild_held(sqlite_site) as (api, _):
        assert api.read("/v1/status")["encoder"] == "mine.onnx"
        assert api.identify(speech(ADA))["search"]["neural"] is True
    with sqlite_site.app(neural_model=str(model)):
        model.unlink()
    with rebuild_held(sqlite_site) as (api, _):
        assert not api.is_ready()


def test_fallback_leaves_alone_neural_models_that_a_replica_made_after_its_start(sqlite_site, monkeypatch):
    monkeypatch.setattr("voxgate.jobs.keeper.CHECK_EVERY_SECONDS", 0.01)
    with sqlite_site.app(neural_model="auto") as api:
        sqlite_site.sql("UPDATE state SET engine_version = 'another+network'")
        engines, answers = api.service.engines, []
        may_replace = engines.may_replace
        engines.may_replace = lambda version: answers.append(version) or may_replace(version)
        wait_until(lambda: len(answers) > 3)
        assert sqlite_site.sql("SELECT engine_version FROM state") == [("another+network",)]
