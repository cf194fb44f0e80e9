import numpy as np
import pytest
from scipy import signal

from voxgate_models.arrays import RATE
from voxgate_models.neural.telephone import received, telephone


@pytest.mark.parametrize("limit", [telephone, received])
@pytest.mark.parametrize(
    ("hz", "least", "most"), [(60, 0, 0.05), (300, 0.69, 0.72), (1000, 0.99, 1.01), (3300, 0.99, 1.01), (4100, 0, 1e-4)]
)
def test_only_the_telephone_band_passes(limit, hz, least, most):
    tone = (np.hanning(12_345) * np.sin(2 * np.pi * hz * np.arange(12_345) / RATE)).astype(np.float32)
    limited = limit(tone)
    assert (limited.dtype, limited.shape) == (tone.dtype, tone.shape)
    assert least <= limited.std() / tone.std() <= most


def test_a_call_embeds_alike_whichever_resampler_it_came_through(campplus, real_voices):
    for voice in real_voices[:4]:
        call = signal.resample_poly(voice[: 3 * RATE], 1, 2)
        leaky, sharp = signal.resample_poly(call, 2, 1), signal.resample(call, 2 * len(call))
        assert campplus.embed(received(leaky)) @ campplus.embed(received(sharp)) > 0.98
