"""Both papers' tables on the shared speech, as Markdown.

Usage: python benchmarks/papers.py [--systems NAME ...] [--sizes N ...] [--tables thesis lvq]. Needs VOXGATE_SHARED.
Set VOXGATE_NEURAL_MODEL to add voxgate-neural. Exits with 1 if, among 630 speakers, voxgate is not both ten times as
fast as gmm and more accurate.
"""

import argparse
import os
import sys
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import numpy as np

from voxgate.corpus.reader import Recording, by_speaker, read_corpus
from voxgate.evaluation.choice import chosen_systems
from voxgate.evaluation.galleries import USUAL_SIZES, Draw, closed_sets
from voxgate.evaluation.results import ClosedSet
from voxgate.evaluation.split import Amounts, Speaker, split_speaker
from voxgate.evaluation.trials import Bench
from voxgate_models.published.system import System
from voxgate_models.published.ubm_lvq import GmmUbmLvq, GmmUbmLvqByGender, Lvq

SPEECH = Path(os.environ.get("VOXGATE_SHARED", "../shared")) / "speech"
EVERY_PROBE = Amounts(probes=1000)
LEAST_SPEEDUP = 10
SAME, OTHER = "top1_same_session", "top1_other_session"
# Background speakers who sound like probed ones under a second id.
LIKELY_ALIASES = {"so-0003", "so-0092", "so-1039", "so-1502", "so-3021", "so-5432"}

THESIS = {  # top-1 in percent, training and testing in seconds
    "vq": (59.5, 1923, 4975),
    "gmm": (97.1, 4022, 8948),
    "vq-gmm": (56.7, 1923, 4647),
    "distributed-vq-gmm": (98.9, 1665, 1762),
    "gaussian-selection": (95.1, 1725, 3222),
    "lbg-gmm": (99.5, 4028, 8766),
}


def bystanders(count: int) -> list[Speaker]:
    """The background speakers with the longest recordings. They fill the gallery and are never probed."""
    recordings = sorted(read_corpus(SPEECH / "background"), key=lambda r: (-float(r.columns["seconds"]), r.speaker))
    usable = [own[:1] for name, own in by_speaker(recordings).items() if name not in LIKELY_ALIASES]
    return [split_speaker(own, EVERY_PROBE) for own in usable[: max(count, 0)]]


def thesis_tables(corpus: list[Recording], systems: dict[str, System], sizes: list[int]) -> dict[str, ClosedSet]:
    """Returns the results at the largest size, which alone is also probed from other sessions."""
    speakers = [split_speaker(own, EVERY_PROBE) for own in by_speaker(corpus).values()]
    speakers += bystanders(sizes[-1] - len(speakers))
    one_session = [replace(each, probes=[p for p in each.probes if not p.other_session]) for each in speakers]
    small, large = Bench(one_session), Bench(speakers)
    results, by_size = {}, {}
    for name, system in systems.items():
        print(name, file=sys.stderr)
        by_size[name] = [ClosedSet.of(small.run(system, closed_sets(speakers, size))) for size in sizes[:-1]]
        results[name] = ClosedSet.of(large.run(system, closed_sets(speakers, sizes[-1])))
    others = [probe.other_session for speaker in speakers for probe in speaker.probes]
    print(f"Top-1, %: {others.count(False)} probes from the enrolment's session, {others.count(True)} from others.\n")
    table(
        ["System", "Published", *sizes, f"{sizes[-1]}, other sessions"],
        (
            [
                name,
                THESIS.get(name, [None])[0],
                *(top1(each) for each in by_size[name]),
                own.rates[SAME],
                own.rates[OTHER],
            ]
            for name, own in results.items()
        ),
    )
    table(
        ["System", "Published training, s", "Ours, s", "Published speed", "Ours", "Ours, ms a probe"],
        (times(name, own, results.get("gmm")) for name, own in results.items()),
    )
    table(
        ["System", "Kept by routing, %", "Still on the shortlist, %"],
        (
            [name, *kept]
            for name, own in results.items()
            if any(kept := (own.rates["routing_kept"], own.rates["shortlist_kept"]))
        ),
    )
    return results


def top1(result: ClosedSet) -> str:
    return f"{result.rates[SAME].value:.1f}"


def times(name: str, own: ClosedSet, gmm: ClosedSet | None) -> list[object]:
    """Speed is how many times as fast as gmm a system identifies."""
    _, training, testing = THESIS.get(name, (None, None, None))
    published, ours = (
        testing and f"{THESIS['gmm'][2] / testing:.2f}",
        gmm and f"{gmm.identify_ms / own.identify_ms:.1f}",
    )
    return [name, training, f"{own.train_seconds:.1f}", published, ours, f"{own.identify_ms:.2f}"]


def lvq_table(corpus: list[Recording]) -> None:
    """18 women and 31 men, drawn from the LibriSpeech readers, who are the nearest thing here to TIMIT's."""
    readers = by_speaker(recording for recording in corpus if recording.columns["corpus"] == "librispeech")
    shuffled = np.random.default_rng(0).permutation(sorted(readers)).tolist()
    women, men = ([name for name in shuffled if readers[name][0].sex == sex][:n] for sex, n in (("F", 18), ("M", 31)))
    everyone = women + men
    bench = Bench([split_speaker(readers[name], EVERY_PROBE) for name in everyone])
    sweeps = [
        *(
            (f"{n} a speaker, 12 static MFCCs", p, GmmUbmLvq(n, 12, 0), everyone)
            for n, p in enumerate((65, 76, 82, 86), 1)
        ),
        *((f"{n} a speaker, LVQ alone", p, Lvq(n, 12, 0), everyone) for n, p in enumerate((10, 12, 15, 15), 1)),
        *((f"{n} static MFCCs", p, GmmUbmLvq(4, n, 0), everyone) for n, p in ((8, 81), (16, 86), (20, 82))),
        ("12 with deltas", 85, GmmUbmLvq(4, 12, 1), everyone),
        ("12 with deltas and double deltas", 90, GmmUbmLvq(), everyone),
        ("The 18 women alone, with their UBM", 93, GmmUbmLvq(), women),
        ("The 31 men alone, with their UBM", 97, GmmUbmLvq(), men),
        ("All 49, with a UBM for each sex", None, GmmUbmLvqByGender(), everyone),
    ]
    rows = []
    for varied, published, system, names in sweeps:
        rates = ClosedSet.of(bench.run(system, [Draw(names, names)])).rates
        rows.append([varied, published, rates[SAME], rates[OTHER]])
    table(["Varied", "Published", "Ours", "Ours, other sessions"], rows)


def table(headings: list[object], rows: Iterable[list[object]]) -> None:
    for row in (headings, ["---"] * len(headings), *rows):
        print("|", " | ".join("" if cell is None else str(cell) for cell in row), "|")
    print(flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--systems", nargs="+", default=[], help="for the thesis's tables (default: all)")
    parser.add_argument("--sizes", nargs="+", type=int, default=USUAL_SIZES)
    parser.add_argument("--tables", nargs="+", choices=("thesis", "lvq"), help="default: both; with --systems, thesis")
    arguments = parser.parse_args()
    if not SPEECH.is_dir():
        print(f"Skipped: {SPEECH} is absent. Set VOXGATE_SHARED.")
        return
    tables = arguments.tables or (["thesis"] if arguments.systems else ["thesis", "lvq"])
    corpus, sizes = read_corpus(SPEECH / "eval"), sorted(arguments.sizes)
    results = thesis_tables(corpus, chosen_systems(arguments.systems), sizes) if "thesis" in tables else {}
    if "lvq" in tables:
        lvq_table(corpus)
    if sizes[-1] == USUAL_SIZES[-1] and (ours := results.get("voxgate")) and (gmm := results.get("gmm")):
        speedup, lead = gmm.identify_ms / ours.identify_ms, ours.rates["top1"].value - gmm.rates["top1"].value
        print(f"voxgate against gmm: {speedup:.1f} times as fast, and {lead:+.1f} points of top-1.")
        sys.exit(speedup < LEAST_SPEEDUP or lead <= 0)


if __name__ == "__main__":
    main()
