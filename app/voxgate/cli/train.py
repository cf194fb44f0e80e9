"""`voxgate train-background` and `voxgate calibrate`, which make the engine's files from recordings."""

from pathlib import Path
from typing import Annotated

import typer

from voxgate.cli.evaluate import LEVEL_HELP

Corpus = Annotated[Path, typer.Argument(help="Holds a folder for each speaker. Or a table of id and file.")]
SpeakerLevel = Annotated[int | None, typer.Option(min=1, help=LEVEL_HELP)]


def train_background(
    folder: Corpus,
    out: Annotated[Path, typer.Option(help="The file to write.")] = Path("background.safetensors"),
    seed: Annotated[int, typer.Option(min=0, help="The same seed and recordings give the same model.")] = 0,
    steps: Annotated[int, typer.Option(min=1, help="Of the network's training.")] = 16_000,
    speaker_level: SpeakerLevel = None,
) -> None:
    """Train a background model on speakers who will never be enrolled. Needs the `train` extra."""
    from voxgate.training.background import write_background

    write_background(folder, speaker_level, out, seed, steps)


def calibrate(
    folder: Corpus,
    out: Annotated[Path, typer.Option(help="The file to write.")] = Path("calibration.json"),
    speaker_level: SpeakerLevel = None,
) -> None:
    """Fit scores and thresholds to your own recordings, for the models and the rate that the settings name."""
    from voxgate.training.calibration import write_calibration

    write_calibration(folder, speaker_level, out)
