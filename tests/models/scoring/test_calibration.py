import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.vectors import built_in_engine
from voxgate_models.scoring.calibration import Calibration


@pytest.fixture(params=["", "+campplus"], ids=["built-in", "campplus"], scope="module")
def shipped(request):
    return Calibration.load(None, built_in_engine().encoder.identity + request.param)


@settings(derandomize=True, deadline=None, database=None, max_examples=100)
@given(rate=st.floats(1e-4, 0.25), size=st.integers(1, 100_000))
def test_threshold_rises_with_the_gallery_and_with_a_stricter_rate(shipped, rate, size):
    assert shipped.threshold(2 * rate, size) < shipped.threshold(rate, size) < shipped.threshold(rate, size + 1)


def test_threshold_for_one_speaker_is_the_measured_one(shipped):
    for rate, threshold in shipped.operating_points:
        assert shipped.threshold(rate, 1) == pytest.approx(threshold)


def test_rate_that_the_speakers_could_not_show_is_refused(shipped):
    for rate in (0.0001, 0.001, 0.5):
        shipped.require_rate(rate)
    for rate in (0.00001, 0.6):
        with pytest.raises(ValueError, match=r"supports false-accept rates from .* to 0\.5"):
            shipped.require_rate(rate)


def test_saved_calibration_loads_as_it_was(shipped, tmp_path):
    shipped.save(tmp_path / "own.json")
    loaded = Calibration.load(tmp_path / "own.json", shipped.encoder)
    assert loaded.back_end.to_bytes() == shipped.back_end.to_bytes()
    assert (loaded.stranger_model, loaded.operating_points) == (shipped.stranger_model, shipped.operating_points)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda own: own | {"scoring": "another"}, "not a calibration for this version"),
        (lambda own: own | {"back_end": "AAAA"}, "not a calibration for this version"),
        (lambda own: {"background": "7f9399e2ca8e", "built_in": {"slope": 51}}, "not a calibration for this version"),
        (lambda own: own | {"encoder": "another"}, "not fitted to this neural or background model"),
    ],
)
def test_calibration_for_anything_else_is_refused_with_the_remedy(shipped, tmp_path, change, cause):
    shipped.save(file := tmp_path / "own.json")
    file.write_text(json.dumps(change(json.loads(file.read_text()))))
    with pytest.raises(ValueError, match=f"{cause}.*voxgate calibrate FOLDER"):
        Calibration.load(file, shipped.encoder)
