from pathlib import Path
from typing import Annotated

import typer

from voxgate.errors import SetupError

SYSTEMS_HELP = (
    "Any of vq, gmm, vq-gmm, distributed-vq-gmm, gaussian-selection, lbg-gmm, lvq, gmm-ubm-lvq, "
    "gmm-ubm-lvq-by-gender, voxgate and (if a neural model can be had) voxgate-neural."
)
LEVEL_HELP = "How deep the speakers' folders lie, where that is ambiguous: 1 is directly inside FOLDER."


def evaluate(
    folder: Annotated[Path, typer.Argument(help="Holds a folder for each speaker. Or a table of id and file.")],
    out: Annotated[Path, typer.Option(help="The folder for results.json and report.html.")],
    # An option takes one word, so the later words of `--sizes 10 50 --systems vq gmm` arrive here.
    more: Annotated[list[str] | None, typer.Argument(hidden=True, metavar="WORD")] = None,
    systems: Annotated[list[str] | None, typer.Option(help=SYSTEMS_HELP, metavar="NAME...", show_default="all")] = None,
    sizes: Annotated[
        list[str] | None, typer.Option(help="Gallery sizes.", metavar="N...", show_default="10 50 100 630 and everyone")
    ] = None,
    speaker_level: Annotated[int | None, typer.Option(min=1, help=LEVEL_HELP)] = None,
    enroll_seconds: Annotated[int, typer.Option(min=2, help="The most audio that a speaker is enrolled from.")] = 24,
    probe_seconds: Annotated[int, typer.Option(min=1, help="Longer test files are cut to this.")] = 5,
    probes: Annotated[int, typer.Option(min=1, help="The most test files for each speaker.")] = 10,
) -> None:
    """Measure how well each system tells your own speakers apart, and write a report. Needs no server."""
    from voxgate.evaluation.command import run_evaluation
    from voxgate.evaluation.split import Amounts

    names, numbers = _words(systems), _words(sizes)
    for word in _words(more):
        if not names and not numbers:
            raise typer.BadParameter(f"{word!r} is one argument too many. Give one folder, in quotes if it has spaces.")
        (numbers if numbers and (word.isdecimal() or not names) else names).append(word)
    if not all(number.isdecimal() and int(number) > 0 for number in numbers):
        raise typer.BadParameter("Give whole numbers of speakers, such as 10 50 100.", param_hint="--sizes")
    amounts = Amounts(enroll_seconds, probe_seconds, probes)
    try:
        run_evaluation(folder, out, names, [int(number) for number in numbers], speaker_level, amounts)
    except (ValueError, OSError) as error:
        raise SetupError(str(error)) from error


def _words(values: list[str] | None) -> list[str]:
    return ",".join(values or ()).replace(",", " ").split()
