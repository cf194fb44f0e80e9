"""Records the shipped reference: `python -m voxgate_models.encoders.neural.record MODEL.onnx SPEECH_FOLDER`.

The folder holds 16 kHz mono Opus clips. Reading them needs soundfile, from the dev extra.
"""

import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import soundfile

from voxgate_models.arrays import RATE, Frames, unit
from voxgate_models.encoders.neural.export import front_end_of, parse
from voxgate_models.encoders.neural.layers import measure_ranges
from voxgate_models.encoders.neural.network import FrontEnd
from voxgate_models.encoders.neural.reference import SHIPPED, Reference, fixed_signal
from voxgate_models.encoders.neural.runtime import Session
from voxgate_models.features.augmentation import on_telephone

CLIPS = 80


def record(model_path: Path, speech: Path) -> Reference:
    model = parse(model_path.read_bytes())
    front_end = front_end_of(model)
    response = unit(Session(model)(front_end.frames(fixed_signal())))
    return Reference(response, [layer.packed() for layer in measure_ranges(model, _clips(speech, front_end))])


def _clips(speech: Path, front_end: FrontEnd) -> Iterator[Frames]:
    """Each clip as it is, in noise, between digital silences and on the telephone band, so that ranges suit all."""
    random = np.random.default_rng(0)
    paths = sorted(speech.rglob("*.opus"))
    for index in random.choice(len(paths), CLIPS, replace=False):
        samples, _ = soundfile.read(paths[index], frames=3 * RATE, dtype="float32")
        yield front_end.frames(samples)
        yield front_end.frames(samples + samples.std() / 3 * random.standard_normal(len(samples), np.float32))
        yield front_end.frames(np.pad(samples, RATE // 2))
        yield front_end.frames(on_telephone(samples))


if __name__ == "__main__":
    record(Path(sys.argv[1]), Path(sys.argv[2])).save(SHIPPED)
