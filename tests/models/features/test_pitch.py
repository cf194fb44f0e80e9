import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from voxgate_models.arrays import RATE
from voxgate_models.features.pitch import mean_pitch_hz, pitch_track_hz

NOISE = np.random.default_rng(0).standard_normal(RATE, np.float32)


def buzz(pitch_hz, harmonics=range(1, 13)):
    phase = 2 * np.pi * pitch_hz * np.arange(RATE) / RATE
    return sum(0.1 * np.sin(order * phase) / order for order in harmonics).astype(np.float32)


def pitch_of(samples):
    track_hz = pitch_track_hz(samples)
    return mean_pitch_hz(track_hz[track_hz > 0])


@settings(derandomize=True, deadline=None, database=None, max_examples=50)
@given(pitch_hz=st.floats(75, 480), gain=st.sampled_from([0.001, 1.0]))
def test_a_known_pitch_is_found_at_any_volume(pitch_hz, gain):
    assert pitch_of(gain * buzz(pitch_hz)) == pytest.approx(pitch_hz, rel=0.02)


@pytest.mark.parametrize("pitch_hz", [100, 140, 210])
def test_pitch_is_found_without_its_fundamental(pitch_hz):
    assert pitch_of(buzz(pitch_hz, range(3, 13))) == pytest.approx(pitch_hz, rel=0.02)


def test_pitch_is_found_in_noise_and_over_an_offset():
    assert pitch_of(buzz(130) + 0.04 * NOISE + 0.3) == pytest.approx(130, rel=0.02)


@pytest.mark.parametrize("samples", [NOISE, 0 * NOISE, buzz(130)[:100]], ids=["noise", "silence", "an instant"])
def test_what_is_not_voiced_has_no_pitch(samples):
    assert pitch_of(samples) is None


def test_octave_errors_do_not_move_the_mean():
    assert mean_pitch_hz(np.float32([120] * 10 + [240, 240, 240, 60])) == pytest.approx(120)
