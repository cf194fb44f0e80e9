import os

import numpy as np
import pytest
import soundfile

from tests.support.shared import shared
from voxgate_models.encoders.neural.source import load_network

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # for sherpa-onnx's own copy of the runtime


@pytest.fixture(scope="session")
def campplus_path():
    return shared("peers/campplus.onnx")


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
