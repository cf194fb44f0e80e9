"""The least that each stage of identifying 3 s of speech could take, on one core."""

import io
import os
import timeit
from collections.abc import Callable

import av

from benchmarks.support.cluster import scratch_folder

# The times of bare NumPy prototypes, in ms: marks that tuned code may beat. `search` also runs the built-in network.
FEATURES_MS, PITCH_MS, POSTERIORS_MS = 0.8, 0.9, 0.2
PAGE_BYTES = 4096


def floors_ms(probe: bytes) -> dict[str, str]:
    """By stage. Decoding and the durable write are measured here and now."""

    def decode() -> None:
        with av.open(io.BytesIO(probe), options={"max_probe_packets": "1"}) as container:
            list(container.decode(audio=0))

    with scratch_folder() as folder, (folder / "log").open("wb", buffering=0) as log:

        def write() -> None:
            os.pwrite(log.fileno(), bytes(PAGE_BYTES), 0)
            os.fdatasync(log.fileno())

        return {
            "decode": f"{_least_ms(decode):.2f}, PyAV alone",
            "hear": f"{FEATURES_MS + PITCH_MS:.2f}, prototype MFCC and pitch",
            "search": f"{POSTERIORS_MS:.2f}, prototype UBM posteriors",
            "record": f"{_least_ms(write):.2f}, one page flushed",
        }


def _least_ms(work: Callable[[], None]) -> float:
    return min(timeit.repeat(work, number=5, repeat=5)) / 5 * 1000
