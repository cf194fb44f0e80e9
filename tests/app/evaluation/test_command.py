import json
import re

import pytest
from typer.testing import CliRunner

from tests.support.audio import wav
from voxgate.cli import build_cli
from voxgate.errors import SetupError
from voxgate_models.published.catalogue import PUBLISHED
from voxgate_models.synthetic import Voice

MARKUP = "<img src=x>[red]"


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    """Five speakers, the last of whom is the first again."""
    root = tmp_path_factory.mktemp("voices")
    for place, name in enumerate(["ann", "bo", "cy", "di", MARKUP]):
        (root / name).mkdir()
        for take, seconds in enumerate([10, 3, 3]):
            (root / name / f"{take}.wav").write_bytes(wav(Voice.numbered(place % 4).say(seconds, seed=take)))
    (root / "bo" / "broken.wav").write_text("not audio")
    return root


def evaluate(corpus, out, *options):
    return CliRunner().invoke(build_cli(), ["evaluate", str(corpus), "--out", str(out), *options])


def test_every_system_is_measured_and_reported(corpus, tmp_path):
    result = evaluate(corpus, tmp_path / "new", "--enroll-seconds", "10")
    assert result.exit_code == 0, result.exception
    assert result.output.startswith("Found 5 speakers")
    results = json.loads((tmp_path / "new/results.json").read_text())
    assert list(results["systems"]) == [*PUBLISHED, "voxgate"]
    assert (results["probes"], results["sizes"]) == (10, [5])
    assert "broken.wav" in results["skipped"][0]
    # The twins are enrolled from the same audio, so exactly one of each pair of their probes can be right.
    assert results["systems"]["gmm"]["top1"] == results["systems"]["voxgate"]["top1"] == 80
    assert {results["systems"]["gmm"]["confused"][0][side] for side in ("speaker", "taken_for")} == {"ann", MARKUP}

    page = (tmp_path / "new/report.html").read_text(encoding="utf-8")
    assert page.count("<svg") == 3
    assert "&lt;img src=x&gt;[red]" in page
    assert not re.search(r'<img|<script|<link|https?:|href="[^#]', page)


def test_systems_and_sizes_are_given_as_lists(corpus, tmp_path):
    evaluate(corpus, tmp_path, "--systems", "vq", "gmm", "--sizes", "1", "2,3")
    systems = json.loads((tmp_path / "results.json").read_text())["systems"]
    assert list(systems) == ["vq", "gmm"]
    assert list(systems["vq"]["sizes"]) == ["1", "2", "3"]
    assert systems["vq"]["sizes"]["1"]["top1"] == 100
    assert systems["vq"]["top1"] == systems["vq"]["sizes"]["3"]["top1"]


@pytest.mark.parametrize(
    ("options", "remedy"),
    [(["--systems", "svm"], "Choose from vq"), (["--systems", "voxgate-neural"], "VOXGATE_NEURAL_MODEL")],
)
def test_a_system_that_cannot_run_is_refused_at_once(corpus, tmp_path, options, remedy):
    error = evaluate(corpus, tmp_path / "out", *options).exception
    assert isinstance(error, SetupError) and remedy in str(error)
    assert not (tmp_path / "out").exists()


def test_a_size_must_be_a_count(corpus, tmp_path):
    assert "whole numbers" in evaluate(corpus, tmp_path, "--sizes", "0").output


def test_one_recording_each_is_too_few(corpus, tmp_path):
    (tmp_path / "few.csv").write_text(f"id,file\nann,{corpus}/ann/0.wav\nbo,{corpus}/bo/0.wav\n")
    assert "at least two different recordings" in str(evaluate(tmp_path / "few.csv", tmp_path).exception)


def test_a_file_in_the_way_of_the_report_is_left_alone(corpus, tmp_path):
    (tmp_path / "out").write_text("mine")
    assert "another --out" in str(evaluate(corpus, tmp_path / "out", "--systems", "vq").exception)
    assert (tmp_path / "out").read_text() == "mine"


def test_fallback_is_never_reported_as_the_neural_system(corpus, tmp_path, monkeypatch):
    monkeypatch.setenv("VOXGATE_NEURAL_MODEL", "auto")
    result = evaluate(corpus, tmp_path / "out", "--systems", "voxgate-neural")
    assert "CAM++ is not available" in result.output and "needs a model" in str(result.exception)
