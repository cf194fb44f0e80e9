"""The speaker network's CPU time a probe beside sherpa-onnx's, and its memory over clips of differing lengths.

Usage: python benchmarks/network.py [--clips 5000]. Needs the neural and dev extras, VOXGATE_SHARED, and Linux.
"""

import argparse
import os
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import soundfile
from threadpoolctl import threadpool_limits

from voxgate_models.arrays import RATE, Floats, Samples, unit
from voxgate_models.encoders.neural.export import parse
from voxgate_models.encoders.neural.network import SpeakerNetwork
from voxgate_models.encoders.neural.runtime import Session
from voxgate_models.encoders.neural.source import load_network

SHARED = Path(os.environ.get("VOXGATE_SHARED", "../shared"))
MODEL = SHARED / "peers" / "campplus.onnx"
MAX_GROWTH_MB = 20

Embedder = Callable[[Samples], Floats]


def sherpa() -> Embedder:
    import sherpa_onnx  # after `runtime`, which turns ONNX Runtime's telemetry off

    config = sherpa_onnx.SpeakerEmbeddingExtractorConfig(model=str(MODEL), num_threads=1)
    extractor = sherpa_onnx.SpeakerEmbeddingExtractor(config)

    def embed(samples: Samples) -> Floats:
        stream = extractor.create_stream()
        stream.accept_waveform(RATE, samples)
        stream.input_finished()
        return unit(np.array(extractor.compute(stream), np.float32))

    return embed


def compare_speed(network: SpeakerNetwork, probes: Sequence[Samples]) -> None:
    floats = SpeakerNetwork("floats", network.front_end, Session(parse(MODEL.read_bytes())))
    embeddings = {}
    for name, embed in {"voxgate": network.embed, "voxgate in floats": floats.embed, "sherpa-onnx": sherpa()}.items():
        embed(probes[0])
        start = time.process_time()
        embeddings[name] = np.array([embed(probe) for probe in probes])
        print(f"{name:18} {(time.process_time() - start) / len(probes) * 1000:5.1f} ms of CPU a probe")
    cosines = (embeddings["voxgate"] * embeddings["voxgate in floats"]).sum(axis=1)
    print(f"cosine of int8 with floats: median {np.median(cosines):.4f}, least {cosines.min():.4f}")


def memory_growth_mb(network: SpeakerNetwork, speech: Samples, clips: int) -> float:
    """Growth of resident memory after the first tenth of the clips, each from 0.3 to 4 s long."""
    resident_mb = []
    for tenth, lengths in enumerate(np.random.default_rng(0).integers(0.3 * RATE, 4 * RATE, (10, clips // 10)), 1):
        for length in lengths:
            network.embed(speech[:length])
        resident_mb.append(int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 2**20)
        print(f"{tenth * len(lengths):6} clips {resident_mb[-1]:6.0f} MB resident")
    return max(resident_mb) - resident_mb[0]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clips", type=int, default=5000)
    clips = parser.parse_args().clips
    if not MODEL.exists():
        print(f"Skipped: {MODEL} is absent. Set VOXGATE_SHARED.")
        return
    start = time.process_time()
    network = load_network(str(MODEL))
    print(f"loaded {network.identity} in {time.process_time() - start:.1f} s of CPU")
    voices = [soundfile.read(path, dtype="float32")[0] for path in sorted(SHARED.glob("speech/eval/*/enroll-01.opus"))]
    lengths = np.random.default_rng(0).integers(2.5 * RATE, 3.5 * RATE, len(voices))
    growth_mb = memory_growth_mb(network, voices[0], clips)
    print(f"{len(voices)} probes of 2.5 to 3.5 s:")
    compare_speed(network, [voice[:length] for voice, length in zip(voices, lengths, strict=True)])
    if growth_mb > MAX_GROWTH_MB:
        sys.exit(f"Memory grew by {growth_mb:.0f} MB.")


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
