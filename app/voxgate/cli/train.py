"""`voxgate train-background` and `voxgate calibrate`, which make the engine's files from recordings."""

from pathlib import Path
from typing import Annotated

import typer

from voxgate.cli.evaluate import LEVEL_HELP

CORPUS_HELP = "Holds a folder for each speaker. Or a table of id and file."
Corpus = Annotated[Path, typer.Argument(help=CORPUS_HELP)]
SpeakerLevel = Annotated[int | None, typer.Option(min=1, help=LEVEL_HELP)]


def train_background(
    folders: Annotated[list[Path], typer.Argument(help=f"{CORPUS_HELP} An id means one person in all of them.")],
    noise: Annotated[Path | None, typer.Option(help="A folder of recordings without speech, to mix in.")] = None,
    out: Annotated[Path, typer.Option(help="The file to write.")] = Path("background.safetensors"),
    seed: Annotated[int, typer.Option(min=0, help="The same seed and recordings give the same model.")] = 0,
    steps: Annotated[int, typer.Option(min=1, help="Of the network's training.")] = 22_000,
    speaker_level: SpeakerLevel = None,
) -> None:
    """Train a background model on speakers who will never be enrolled. Needs the `train` extra."""
    from voxgate.training.background import write_background

    write_background(folders, noise, speaker_level, out, seed, steps)


def calibrate(
    folder: Corpus,
    out: Annotated[Path, typer.Option(help="The file to write.")] = Path("calibration.json"),
    background: Annotated[Path | None, typer.Option(help="Other speakers, to fit the whitening and cohort on.")] = None,
    leave_out: Annotated[list[str] | None, typer.Option(help="A speaker whose labels are wrong. Repeatable.")] = None,
    speaker_level: SpeakerLevel = None,
) -> None:
    """Fit scores and thresholds to your own recordings, for the models and the rate that the settings name."""
    from voxgate.training.calibration import write_calibration

    write_calibration(folder, background, leave_out or [], speaker_level, out)
