from concurrent.futures import ThreadPoolExecutor

import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper
from scipy import signal

from voxgate_models.arrays import RATE
from voxgate_models.encoders.built_in.encoder import BuiltInEncoder
from voxgate_models.encoders.neural.encoder import NeuralEncoder
from voxgate_models.encoders.neural.source import load_network
from voxgate_models.features.windows import Window


def saved(model, folder):
    onnx.save(model, folder / "model.onnx")
    return str(folder / "model.onnx")


@pytest.mark.parametrize("seconds", [2, 4, 8])
def test_embeddings_agree_with_sherpa_on_whole_segments(campplus, campplus_path, sherpa, real_voices, seconds):
    reference = sherpa(campplus_path)
    for voice in real_voices[:5]:
        samples = voice[: seconds * RATE]
        assert campplus.embed(samples) @ reference(samples) >= 0.99


def test_embeddings_agree_with_sherpa_at_any_length(campplus, campplus_path, sherpa, real_voices, tmp_path):
    # The runtime inside sherpa-onnx 2.0 averages a last, partial 2 s segment as if it were whole, unlike PyTorch.
    # The pools have no padding, so clearing this flag changes nothing but that.
    model = onnx.load(campplus_path)
    for attribute in (attribute for node in model.graph.node for attribute in node.attribute):
        if attribute.name == "count_include_pad":
            attribute.i = 0
    reference = sherpa(saved(model, tmp_path))
    for index, seconds in enumerate([0.3, 0.51, 0.97, 1.49, 1.5, 1.77, 2.02, 2.5, 2.93, 3, 3.141, 4.02, 5.5, 9.3, 23]):
        samples = real_voices[index % len(real_voices)][RATE // 2 :][: int(seconds * RATE)]
        assert campplus.embed(samples) @ reference(samples) >= (0.99 if seconds >= 1.5 else 0.97), seconds


def test_a_call_embeds_alike_whichever_resampler_it_came_through(campplus, real_voices):
    encoder = NeuralEncoder(campplus, BuiltInEncoder.load())
    for voice in real_voices[:4]:
        call = signal.resample_poly(voice[: 3 * RATE], 1, 2)
        leaky, sharp = signal.resample_poly(call, 2, 1), signal.resample(call, 2 * len(call))
        first, second = (encoder.encode(Window.of(each, "narrow")).embedding for each in (leaky, sharp))
        assert first @ second > 0.98


def test_threads_get_the_answers_that_one_caller_gets(campplus, real_voices):
    clips = [voice[: RATE + 4321 * index] for index, voice in enumerate(real_voices)]
    with ThreadPoolExecutor(4) as pool:
        assert np.array_equal(list(pool.map(campplus.embed, clips)), [campplus.embed(clip) for clip in clips])


def test_digital_silence_has_a_finite_embedding(campplus):
    assert np.isfinite(campplus.embed(np.zeros(3 * RATE, np.float32))).all()


def test_another_export_is_recognised_and_runs_in_int8(campplus, campplus_path, real_voices, tmp_path, caplog):
    model = onnx.load(campplus_path)
    model.producer_name = "another exporter"
    for index, node in enumerate(model.graph.node):
        node.name = f"node{index}"
    other = load_network(saved(model, tmp_path))
    assert other.identity == campplus.identity == "campplus"
    assert not caplog.records
    assert np.array_equal(other.embed(real_voices[0][: 3 * RATE]), campplus.embed(real_voices[0][: 3 * RATE]))


def test_export_with_other_layers_runs_in_floats_and_says_so(campplus, campplus_path, real_voices, tmp_path, caplog):
    model = onnx.load(campplus_path)
    model.graph.initializer.append(numpy_helper.from_array(np.ones((1, 1, 1), np.float32), "one"))
    model.graph.node.append(helper.make_node("Conv", ["one", "one"], ["unused"]))
    other = load_network(saved(model, tmp_path))
    assert other.identity == "campplus"
    assert "runs in floats" in caplog.text
    assert other.embed(real_voices[0][: 3 * RATE]) @ campplus.embed(real_voices[0][: 3 * RATE]) >= 0.99


def test_fine_tuned_weights_are_not_taken_for_campplus(campplus_path, tmp_path):
    model = onnx.load(campplus_path)
    random = np.random.default_rng(0)
    for tensor in model.graph.initializer:
        if len(tensor.dims) == 3:
            weights = numpy_helper.to_array(tensor)
            tensor.raw_data = (weights * random.normal(1, 0.02, weights.shape)).astype(np.float32).tobytes()
    assert load_network(saved(model, tmp_path)).identity != "campplus"


def test_export_whose_weights_cannot_be_read_still_runs(campplus, campplus_path, real_voices, tmp_path, caplog):
    model = onnx.load(campplus_path)
    first = next(node for node in model.graph.node if node.op_type == "Conv")
    model.graph.node.insert(0, helper.make_node("Cast", [first.input[1]], ["cast"], to=onnx.TensorProto.FLOAT))
    first.input[1] = "cast"
    other = load_network(saved(model, tmp_path))
    assert (other.identity, "runs in floats" in caplog.text) == ("campplus", True)
    assert other.embed(real_voices[0][: 3 * RATE]) @ campplus.embed(real_voices[0][: 3 * RATE]) >= 0.99
