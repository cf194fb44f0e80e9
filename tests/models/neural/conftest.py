import os
from pathlib import Path

import numpy as np
import onnx
import pytest
import soundfile
from onnx import helper, numpy_helper

from voxgate_models.neural.source import load_network

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # for sherpa-onnx's own copy of the runtime


@pytest.fixture(scope="session")
def campplus_path():
    path = Path(os.environ.get("VOXGATE_SHARED", "../shared")) / "peers" / "campplus.onnx"
    if not path.exists():
        pytest.skip(f"needs {path}: set VOXGATE_SHARED")
    return path


@pytest.fixture(scope="session")
def campplus(campplus_path):
    return load_network(str(campplus_path))


@pytest.fixture(scope="session")
def real_voices(campplus_path):
    """24 s from each of ten speakers across the corpora."""
    folders = sorted({path.parent for path in campplus_path.parents[1].glob("speech/eval/*/enroll-01.opus")})
    return [
        np.concatenate([soundfile.read(path, dtype="float32")[0] for path in sorted(folder.glob("enroll-*"))])
        for folder in folders[:: len(folders) // 10]
    ]


@pytest.fixture
def sherpa():
    """Builds sherpa-onnx's embedding function for a model file."""
    import sherpa_onnx

    def embedder(path):
        config = sherpa_onnx.SpeakerEmbeddingExtractorConfig(model=str(path), num_threads=1)
        extractor = sherpa_onnx.SpeakerEmbeddingExtractor(config)

        def embed(samples):
            stream = extractor.create_stream()
            stream.accept_waveform(16_000, samples)
            stream.input_finished()
            vector = np.array(extractor.compute(stream))
            return vector / np.linalg.norm(vector)

        return embed

    return embedder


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
