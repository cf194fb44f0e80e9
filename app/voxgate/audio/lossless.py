"""Keep samples as 24-bit FLAC, so that a model rebuilt from stored audio is the very same model."""

import io
import math

import av
import numpy as np

from voxgate_models.arrays import RATE, Samples

STEPS = 2**23  # between silence and full scale
QUIETEST_PEAK_EXPONENT = -8  # a peak of 2**-9 still leaves 14 bits for the waveform


def on_grid(samples: Samples) -> Samples:
    """Round to 24 bits, first turning down what would clip and turning up what would be lost in the rounding."""
    lowest, highest = float(samples.min()), float(samples.max())
    peak = max(-lowest, highest)
    if lowest < -1 or highest > 1 - 1 / STEPS:
        steps = np.clip(samples * (STEPS / peak), -STEPS, STEPS - 1)
    elif (doublings := QUIETEST_PEAK_EXPONENT - math.frexp(peak)[1]) > 0:
        steps = np.ldexp(samples * STEPS, doublings)
    else:
        steps = samples * STEPS
    np.rint(steps, out=steps)
    steps /= STEPS
    steps += 0  # FLAC has no negative zero
    return np.asarray(steps, dtype=np.float32)


def pack(samples: Samples) -> bytes:
    """A FLAC file that holds exactly these samples, if they came from `on_grid`, as decoded audio does."""
    steps = np.clip(np.rint(samples * STEPS), -STEPS, STEPS - 1).astype(np.int32)
    frame = av.AudioFrame.from_ndarray(steps[None] << 8, "s32", "mono")
    frame.sample_rate = RATE
    file = io.BytesIO()
    with av.open(file, "w", "flac", container_options={"metadata_header_padding": "0"}) as container:
        stream = container.add_stream("flac", RATE, {"compression_level": "0", "frame_size": "4096"})
        stream.codec_context.format, stream.codec_context.layout = "s32", "mono"
        container.mux(stream.encode(frame) + stream.encode(None))
    return file.getvalue()


def unpack(data: bytes) -> Samples:
    with av.open(io.BytesIO(data), "r", "flac") as container:
        pieces = [frame.to_ndarray()[0] for frame in container.decode(audio=0)]
    return np.concatenate(pieces).astype(np.float32) / np.float32(2**31)
