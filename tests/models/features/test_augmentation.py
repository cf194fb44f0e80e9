import numpy as np
import pytest

from voxgate_models.arrays import RATE
from voxgate_models.features.augmentation import coloured_noise, hum, in_noise, on_telephone, room_response


@pytest.mark.parametrize("order", [2, 4])
@pytest.mark.parametrize(
    ("hz", "least", "most"), [(60, 0, 0.05), (300, 0.69, 0.72), (1000, 0.99, 1.01), (3300, 0.99, 1.01), (4100, 0, 1e-4)]
)
def test_only_the_telephone_band_passes(order, hz, least, most):
    tone = (np.hanning(12_345) * np.sin(2 * np.pi * hz * np.arange(12_345) / RATE)).astype(np.float32)
    limited = on_telephone(tone, order=order)
    assert (limited.dtype, limited.shape) == (tone.dtype, tone.shape)
    assert least <= limited.std() / tone.std() <= most


@pytest.mark.parametrize("noise", [coloured_noise, hum])
def test_noise_is_added_at_the_ratio_asked_for(noise):
    rng = np.random.default_rng(0)
    speech = rng.standard_normal(RATE + 1, np.float32)
    added = in_noise(speech, noise(len(speech), rng), 20) - speech
    assert added.std() == pytest.approx(0.1 * speech.std(), rel=1e-3)


def test_room_has_the_direct_to_reverberant_ratio_asked_for():
    response = room_response(np.random.default_rng(0), 0.6, -6)
    assert 10 * np.log10(response[0] ** 2 / np.square(response[1:]).sum()) == pytest.approx(-6, abs=0.01)
