import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from voxgate_models.arrays import RATE
from voxgate_models.encoders.neural.source import load_network
from voxgate_models.synthetic import Voice


@pytest.fixture(scope="module")
def speech():
    return Voice.numbered(1).say(3)


@pytest.mark.parametrize(
    "metadata", [{}, {"framework": "wespeaker", "normalize_samples": "0", "feature_normalize_type": None}]
)
def test_features_follow_the_metadata_as_sherpa_does(tiny_model, sherpa, speech, metadata):
    path = tiny_model(**metadata)
    network, reference = load_network(str(path)), sherpa(path)

    @settings(derandomize=True, max_examples=25, deadline=None, suppress_health_check=list(HealthCheck))
    @given(st.integers(int(0.3 * RATE), len(speech)))
    def agrees(length):
        embedding = network.embed(speech[:length])
        assert embedding.dtype == np.float32
        assert embedding @ reference(speech[:length]) == pytest.approx(1, abs=1e-4)

    agrees()
