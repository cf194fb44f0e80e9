"""Bring decoded audio of any rate to the engine's rate."""

from collections.abc import Iterable, Iterator

import av
import numpy as np

from voxgate_models.arrays import RATE, Floats, Samples

# Twice FFmpeg's default length keeps the band flat up to 7 kHz, for half a millisecond on a 3 s clip.
_RESAMPLER_OPTIONS = {"filter_size": "64"}


def resampled(blocks: Iterable[Floats], rate_hz: int) -> Iterator[Samples]:
    """Consecutive mono blocks, at `RATE`."""
    if rate_hz == RATE:
        yield from blocks
        return
    resampler = av.AudioResampler("flt", "mono", RATE, options=_RESAMPLER_OPTIONS, threads=1)
    for block in blocks:
        frame = av.AudioFrame.from_ndarray(block[None], "flt", "mono")
        frame.sample_rate = rate_hz
        yield from map(_samples, resampler.resample(frame))
    yield from map(_samples, resampler.resample(None))


def _samples(frame: av.AudioFrame) -> Samples:
    return np.asarray(frame.to_ndarray()[0], dtype=np.float32)
