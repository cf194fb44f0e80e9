"""What `voxgate evaluate` does, step by step, with its progress on the terminal."""

from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryFile

from rich.console import Console
from rich.progress import Progress
from rich.table import Column, Table

from voxgate.corpus.reader import by_speaker, read_corpus
from voxgate.evaluation.choice import chosen_systems
from voxgate.evaluation.evaluation import Evaluation
from voxgate.evaluation.galleries import closed_sets, gallery_sizes, open_sets
from voxgate.evaluation.report import write_report, write_results
from voxgate.evaluation.results import SystemResult
from voxgate.evaluation.split import Amounts, Speaker, split_speaker
from voxgate.evaluation.trials import Bench

SKIPPED_SHOWN = 10


def run_evaluation(
    corpus: Path, out: Path, names: Sequence[str], sizes: Sequence[int], speaker_level: int | None, amounts: Amounts
) -> None:
    """Whatever the user must put right raises ValueError or SetupError before the long work starts."""
    console = Console(markup=False, highlight=False, emoji=False)
    recordings = by_speaker(read_corpus(corpus, speaker_level))
    console.print(f"Found {len(recordings)} speakers and {sum(map(len, recordings.values()))} files.")
    systems = chosen_systems(names)
    _make_writable(out)
    with Progress(console=console, transient=True, disable=not console.is_terminal) as progress:
        read = [split_speaker(own, amounts) for own in progress.track(recordings.values(), description="Decoding")]
        skipped = [reason for speaker in read for reason in speaker.skipped]
        for reason in skipped[:SKIPPED_SHOWN]:
            console.print(f"Skipped: {reason}", soft_wrap=True)
        if len(skipped) > SKIPPED_SHOWN:
            console.print(f"Skipped {len(skipped) - SKIPPED_SHOWN} more files, which the report lists.")
        speakers = [speaker for speaker in read if speaker.enrolment]
        _check_enough(speakers, sizes, console)
        sizes = gallery_sizes(sizes, len(speakers))
        draws = [draw for size in sizes for draw in closed_sets(speakers, size)] + open_sets(speakers, max(sizes))
        task = progress.add_task("Testing", total=len(systems) * sum(len(draw.tested) for draw in draws))
        bench, results = Bench(speakers, lambda: progress.advance(task)), {}
        for place, (name, system) in enumerate(systems.items(), 1):
            console.print(f"Testing {name} ({place} of {len(systems)})")
            results[name] = SystemResult.measured(system, bench, speakers, sizes)
    evaluation = Evaluation(corpus.resolve().name, speakers, skipped, amounts, sizes, results)
    console.print(_summary(evaluation))
    write_results(evaluation, out / "results.json")
    write_report(evaluation, out / "report.html")
    console.print(f"Wrote {out / 'results.json'} and {out / 'report.html'}", soft_wrap=True)


def _make_writable(out: Path) -> None:
    try:
        out.mkdir(parents=True, exist_ok=True)
        TemporaryFile(dir=out).close()
    except OSError as error:
        raise ValueError(f"Cannot write to the folder {out}: {error.strerror}. Choose another --out.") from error


def _check_enough(speakers: Sequence[Speaker], sizes: Sequence[int], console: Console) -> None:
    tested = sum(bool(speaker.probes) for speaker in speakers)
    if tested < 2:
        raise ValueError(
            f"Only {tested} of the speakers can be tested, and it takes two. "
            "Give each at least two different recordings: one to enrol and one to test."
        )
    if tested < len(speakers):
        console.print(f"{len(speakers) - tested} speakers have no second file to test, and only fill the gallery.")
    if max(sizes, default=0) > len(speakers):
        console.print(f"There are {len(speakers)} usable speakers, so that is the largest gallery.")


def _summary(evaluation: Evaluation) -> Table:
    (first, *headings), rows = evaluation.summary()
    columns = [Column(first, no_wrap=True), *(Column(heading, justify="right") for heading in headings)]
    table = Table(*columns, caption=f"{evaluation.counts['probes']} probes; 95% intervals in brackets")
    for row in rows:
        table.add_row(*row)
    return table
