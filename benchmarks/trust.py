"""Members admitted and strangers let in, by scene and size of gallery: python -m benchmarks.trust FOLDER [BACKGROUND]

It measures the engine that the settings name, through its own decisions, and prints Markdown. FOLDER is read as
`voxgate evaluate` reads it. The speakers in BACKGROUND fill the largest gallery.
"""

import argparse
from pathlib import Path

from threadpoolctl import threadpool_limits

from voxgate.corpus.reader import by_speaker, read_corpus
from voxgate.engine import build_engine
from voxgate.settings import Settings
from voxgate.training.calibration import encode_background, encode_corpus
from voxgate_models.training.calibration.check import Outcomes
from voxgate_models.training.calibration.scenes import SCENES, Stage


def untracked(items, description):
    return items


def cell(outcomes: Outcomes) -> str:
    admitted = outcomes.members_in / outcomes.members
    return f"{100 * admitted:.0f} / {100 * outcomes.strangers_in.total() / outcomes.strangers.total():.2f}"


def report(engine, stage: Stage, rate: float, strangers: int) -> None:
    layouts, everything = stage.layouts(), []
    print(f"| Members admitted / strangers in, % | {' | '.join(map(str, layouts))} |\n{'|---' * (len(layouts) + 1)}|")
    for title, scene in SCENES.items():
        everything += (row := [Outcomes.of(engine, stage, scene, layout, rate, strangers) for layout in layouts])
        print(f"| {title.capitalize()} | {' | '.join(map(cell, row))} |", flush=True)
    print(f"\nIn all: {Outcomes.joined(everything)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("background", type=Path, nargs="?")
    parser.add_argument("--leave-out", action="append", default=[], metavar="SPEAKER")
    parser.add_argument("--strangers", type=int, default=3000, help="attempts for each cell")
    args, settings = parser.parse_args(), Settings.load()
    engine = build_engine(settings)
    corpus = [own for name, own in sorted(by_speaker(read_corpus(args.folder)).items()) if name not in args.leave_out]
    speakers = encode_corpus(corpus, engine.encoder, untracked)
    background = encode_background(args.background, engine.encoder, untracked) if args.background else []
    report(engine, Stage(engine, speakers, background), settings.max_false_accept, args.strangers)


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
