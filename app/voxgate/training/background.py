from functools import partial
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from voxgate.audio.decode import decode_file
from voxgate.corpus.recording import Recording
from voxgate.errors import SetupError
from voxgate.terminal import note
from voxgate.training.job import job
from voxgate_models.arrays import Samples
from voxgate_models.training.recipe import train_background


def write_background(folder: Path, speaker_level: int | None, out: Path, seed: int, steps: int) -> None:
    if find_spec("torch") is None:
        raise SetupError("Training needs PyTorch. In the project's folder, run: pip install '.[train]'")
    with job(folder, speaker_level, out) as (speakers, track):
        train_background([partial(_all_audio, own) for own in speakers], seed, steps, track).save(out)
    note(f"Wrote {out}. Set VOXGATE_BACKGROUND_MODEL to it, then run `voxgate calibrate` on other speakers.")


def _all_audio(recordings: list[Recording]) -> Samples:
    return np.concatenate([decode_file(recording.path) for recording in recordings])
