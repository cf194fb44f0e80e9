"""A speaker model small enough to make in a test."""

import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper


@pytest.fixture
def tiny_model(tmp_path):
    """Writes a one-layer speaker model. Keyword arguments replace its metadata; None leaves a key out."""

    def write(seed=0, shape=("N", "T", 80), **changes):
        weights = np.random.default_rng(seed).normal(0, 0.1, (shape[2], 32)).astype(np.float32)
        nodes = [
            helper.make_node("MatMul", ["x", "weights"], ["hidden"]),
            helper.make_node("Sin", ["hidden"], ["bent"]),
            helper.make_node("ReduceMean", ["bent"], ["embedding"], axes=[1], keepdims=0),
        ]
        graph = helper.make_graph(
            nodes,
            "tiny",
            [helper.make_tensor_value_info("x", onnx.TensorProto.FLOAT, shape)],
            [helper.make_tensor_value_info("embedding", onnx.TensorProto.FLOAT, ["N", 32])],
            [numpy_helper.from_array(weights, "weights")],
        )
        model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)], ir_version=8)
        metadata = {
            "framework": "3d-speaker",
            "language": "en",
            "sample_rate": "16000",
            "output_dim": "32",
            "normalize_samples": "1",
            "feature_normalize_type": "global-mean",
        } | changes
        helper.set_model_props(model, {key: value for key, value in metadata.items() if value is not None})
        path = tmp_path / f"tiny-{seed}.onnx"
        onnx.save(model, path)
        return path

    return write
