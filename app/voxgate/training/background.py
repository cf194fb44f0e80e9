from collections.abc import Sequence
from functools import partial
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from voxgate.audio.decode import decode_file
from voxgate.corpus.folders import audio_files
from voxgate.corpus.recording import Recording
from voxgate.errors import SetupError
from voxgate.terminal import note
from voxgate.training.job import job
from voxgate_models.arrays import Samples
from voxgate_models.training.encoder.recipe import train_encoder


def write_background(
    folders: Sequence[Path], noise: Path | None, speaker_level: int | None, out: Path, seed: int, steps: int
) -> None:
    if find_spec("torch") is None:
        raise SetupError("Training needs PyTorch. In the project's folder, run: pip install '.[train]'")
    with job(folders, speaker_level, out) as (speakers, track):
        noises = [decode_file(file) for file in audio_files(noise)] if noise else []
        encoder = train_encoder([partial(_all_audio, own) for own in speakers], noises, seed, steps, track)
        out.write_bytes(encoder.to_bytes())
    note(f"Wrote {out}. Set VOXGATE_BACKGROUND_MODEL to it, then run `voxgate calibrate` on other speakers.")


def _all_audio(recordings: list[Recording]) -> Samples:
    return np.concatenate([decode_file(recording.path) for recording in recordings])
