import tracemalloc

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from voxgate_models.arrays import RATE
from voxgate_models.neural.source import load_network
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


def test_ten_minutes_take_less_memory_than_their_own_samples(tiny_model, speech):
    network, long = load_network(str(tiny_model())), np.tile(speech, 200)
    tracemalloc.start()
    embedding = network.embed(long)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < long.nbytes
    assert embedding @ network.embed(np.tile(speech, 5)) > 0.99


def test_a_blip_is_refused(tiny_model, speech):
    with pytest.raises(ValueError, match="at least"):
        load_network(str(tiny_model())).embed(speech[:100])
