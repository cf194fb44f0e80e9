"""Bring decoded audio of any rate and channel count to one channel at the engine's rate."""

from collections.abc import Iterable, Iterator

import av
import numpy as np

from voxgate_models.arrays import RATE, Floats, Samples

LEVEL_WINDOW_SECONDS = 0.03
# Twice FFmpeg's default length keeps the band flat up to 7 kHz, for half a millisecond on a 3 s clip.
_RESAMPLER_OPTIONS = {"filter_size": "64"}


def liveliest_channel(blocks: Iterable[Floats], rate_hz: int) -> Iterator[Floats]:
    """From each block (C, N), the channel whose level has varied most so far: (N,).

    An average would cancel channels in opposite phase and add a dead channel's noise. Speech comes and goes,
    whereas hum, hiss and an offset are steady however loud they are.
    """
    window = round(LEVEL_WINDOW_SECONDS * rate_hz)
    liveliness = np.zeros(1)
    for block in blocks:
        channels, length = block.shape
        if channels > 1 and length >= window:
            levels = block[:, : length - length % window].reshape(channels, -1, window).std(axis=2)
            liveliness = liveliness + levels.var(axis=1) * length
        yield block[liveliness.argmax()]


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
