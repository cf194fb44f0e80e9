"""`voxgate calibrate` and `voxgate train-background`, on synthetic voices."""

import pytest

from tests.support.people import run_command
from tests.support.service import enrolment, speech
from voxgate.errors import SetupError
from voxgate_models.encoders.built_in.encoder import BuiltInEncoder


@pytest.fixture
def corpus(tmp_path, monkeypatch):
    for module in ("fit", "check"):
        monkeypatch.setattr(f"voxgate_models.training.calibration.{module}.ATTEMPTS_A_SPEAKER", 5)
    for voice in range(12):
        (folder := tmp_path / "voices" / f"v{voice}").mkdir(parents=True)
        for take in range(3):
            (folder / f"{take}.wav").write_bytes(speech(voice, 4, take))
    return tmp_path / "voices"


def test_calibration_says_how_many_speakers_the_rate_needs(corpus, tmp_path, monkeypatch, capsys):
    ran = run_command(monkeypatch, capsys, "calibrate", corpus, "--out", tmp_path / "fitted.json")
    assert ran.status == 2
    assert "12 speakers are too few to support a false-accept rate of 0.001: it takes 56" in ran.err
    assert not (tmp_path / "fitted.json").exists()


def test_another_network_starts_only_once_it_is_calibrated(corpus, sqlite_site, tiny_model, monkeypatch, capsys):
    model, fitted = str(tiny_model()), corpus.parent / "fitted.json"
    with pytest.raises(SetupError, match="voxgate calibrate FOLDER"), sqlite_site.app(neural_model=model):
        pass
    monkeypatch.setenv("VOXGATE_NEURAL_MODEL", model)
    monkeypatch.setenv("VOXGATE_MAX_FALSE_ACCEPT", "0.03")
    ran = run_command(monkeypatch, capsys, "calibrate", corpus, "--out", fitted)
    assert ran.status == 0 and "in all: " in ran.out
    with pytest.raises(SetupError, match=r"rates from 0\.023 to 0\.5, and not 0\.001"):
        sqlite_site.app(neural_model=model, calibration=fitted, max_false_accept=0.001).__enter__()
    with sqlite_site.app(neural_model=model, calibration=fitted) as api:
        api.enroll("member", enrolment(0), force=True)
        member, stranger = (api.identify(speech(voice)) for voice in (0, 1))
        assert member["score"] > stranger["score"] and stranger["speaker_id"] is None


def test_site_calibration_keeps_the_stored_voiceprints(corpus, sqlite_site, monkeypatch, capsys):
    monkeypatch.setenv("VOXGATE_MAX_FALSE_ACCEPT", "0.03")
    arguments = "--out", (fitted := corpus.parent / "fitted.json"), "--leave-out", "v11"
    assert "from all 11 speakers" in run_command(monkeypatch, capsys, "calibrate", corpus, *arguments).err
    with sqlite_site.app() as shipped, sqlite_site.app(calibration=fitted) as own:
        assert own.engine.version == shipped.engine.version
        assert own.engine.calibration.operating_points != shipped.engine.calibration.operating_points


def test_output_that_cannot_be_written_is_refused_before_the_work(corpus, monkeypatch, capsys):
    ran = run_command(monkeypatch, capsys, "calibrate", corpus, "--out", corpus / "missing" / "fitted.json")
    assert (ran.status, "Cannot write" in ran.err) == (2, True)


def test_same_seed_trains_the_same_background(corpus, tmp_path, monkeypatch, capsys):
    pytest.importorskip("torch", reason="needs the train extra")
    models = []
    for seed in (0, 0, 1):
        arguments = "--out", tmp_path / "model", "--seed", seed, "--steps", 2
        assert run_command(monkeypatch, capsys, "train-background", corpus, *arguments).status == 0
        models.append(BuiltInEncoder.load(tmp_path / "model").identity)
    assert models[0] == models[1] != models[2]
