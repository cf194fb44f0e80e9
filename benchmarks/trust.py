"""The false-accept rate and members admitted, over many random galleries: python -m benchmarks.trust [options]

Set VOXGATE_NEURAL_MODEL to measure the neural stage beside the built-in engine. Prints Markdown.
"""

import argparse
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.scenes import BYSTANDERS, SCENES, Stage, trials
from voxgate.engine import build_models
from voxgate.settings import Settings
from voxgate_models.calibration import MEASURED_SIZE, Calibration, load_calibration
from voxgate_models.engine import Engine
from voxgate_models.frontend import BANDS
from voxgate_models.gallery import Gallery
from voxgate_models.training.calibrating import Scene, calibrate
from voxgate_models.verdict import Verdict

RATE = 0.001
TASKS = ("1", "3", "100", "verify")


def tally(engine: Engine, scene: Scene, task: str, strangers: int, rate: float = RATE, bystanders=None) -> Counter:
    """Counts by (kind, speaker). To verify, a stranger claims a member of their own circle, in a large gallery."""
    size = MEASURED_SIZE if task == "verify" else int(task)
    size = size if bystanders else min(size, len(scene.voiceprints) // 2)
    rng, counts, tried = np.random.default_rng([size, 1]), Counter(), 0
    circle_of = {name: circle for circle in scene.circles for name in circle}
    for gallery, attempts in scene.draws(size, rng):
        enrolled = {name for group in gallery.subgroups.values() for name in group.speaker_ids}
        if bystanders:
            gallery = Gallery.planted(bystanders | {name: scene.voiceprints[name] for name in enrolled})
        for name, is_member, speech in attempts:
            claimed = None
            if task == "verify":
                claimed = name if is_member else rng.choice(sorted(enrolled & {*circle_of[name]} or enrolled))
            ranking = engine.rank(speech, gallery, rate, claimed and (claimed, scene.voiceprints[claimed]))
            verdict = Verdict.on(ranking, engine.threshold(rate, 1 if claimed else gallery.size), claimed, None, 1)
            kind = "member" if is_member else "stranger"
            counts[kind, name] += 1
            counts[f"{kind} in", name] += verdict.speaker_id == name if is_member else verdict.decision == "match"
            tried += not is_member
        if tried >= strangers:
            return counts


def share(counts: Counter, kind: str) -> np.ndarray:
    """Percent let in, then the ends of its 95% interval from resampling speakers."""
    names = sorted(name for each, name in counts if each == kind)
    rows = np.array([(counts[f"{kind} in", name], counts[kind, name]) for name in names])
    resampled = rows[np.random.default_rng(0).integers(len(rows), size=(1000, len(rows)))].sum(axis=1)
    return 100 * np.array([np.divide(*rows.sum(axis=0)), *np.quantile(np.divide(*resampled.T), (0.025, 0.975))])


def interval(counts: Counter) -> str:
    attempts = sum(count for (kind, _), count in counts.items() if kind == "stranger")
    return "{:.3f}% ({:.3f} to {:.3f})".format(*share(counts, "stranger")) + f" of {attempts:,}"


def report(engine: Engine, scenes: dict[str, tuple[Scene, float]], strangers: int) -> None:
    print(
        f"\n{engine.version}: members admitted / strangers in, %\n\n| Scene | {' | '.join(TASKS)} |\n"
        + "|---" * 5
        + "|"
    )
    totals = {task: Counter() for task in TASKS}
    for title, (scene, flawed) in scenes.items():
        cells = []
        for task in TASKS:
            totals[task].update(counts := tally(engine, scene, task, strangers))
            cells.append(f"{share(counts, 'member')[0] * (1 - flawed):.0f} / {share(counts, 'stranger')[0]:.2f}")
        print(f"| {title} | {' | '.join(cells)} |", flush=True)
    print(f"| Strangers in, all scenes | {' | '.join(map(interval, totals.values()))} |")
    for rate in (0.01, 0.0001):
        print(
            f"At {rate}, 100 enrolled:",
            interval(pooled(engine, [s for s, _ in scenes.values()], "100", strangers, rate)),
        )


def report_crowd(engine: Engine, scenes: dict[str, tuple[Scene, float]], bystanders: dict, strangers: int) -> None:
    """The outside benchmark's five conditions, with background speakers to fill the gallery."""
    size, total = trials.CROWD_SIZE - len(bystanders), Counter()
    for title, (scene, flawed) in list(scenes.items())[:5]:
        total.update(counts := tally(engine, scene, str(size), strangers, bystanders=bystanders))
        admitted, let_in = share(counts, "member")[0] * (1 - flawed), share(counts, "stranger")[0]
        print(f"{title}, {trials.CROWD_SIZE} enrolled: {admitted:.0f} / {let_in:.2f}")
    print(f"Strangers in, {trials.CROWD_SIZE} enrolled: {interval(total)}")


def pooled(engine: Engine, scenes: list[Scene], task: str, strangers: int, rate: float = RATE) -> Counter:
    return sum((tally(engine, scene, task, strangers, rate) for scene in scenes), Counter())


def report_guard(engine: Engine, stage: Stage) -> None:
    """How often a clip is refused as another voice: 3 s and 9 s from another session, and 8 s of someone else."""
    clips, rng = stage.clips("clean"), np.random.default_rng(0)
    later = {name: [each for each in own if each] for name, own in stage.probes("other", "clean", 3).items()}
    cases = {
        "own 3 s": [(probe, name) for name, own in later.items() for probe in own],
        "own 9 s": [
            (own[0].joined(own[at : at + 3]), name) for name, own in later.items() for at in range(0, len(own) - 2, 3)
        ],
        "another's 8 s": [
            (clips[name][0], other) for name in clips for other in rng.choice(list(clips), 5) if other != name
        ],
    }
    for title, pairs in cases.items():
        refused = [engine.other_voice([clip], clips[name]) is not None for clip, name in pairs]
        print(f"Refused as a different voice, {title}: {100 * np.mean(refused):.1f}% of {len(pairs)}")


def fitted(stage: Stage, scenes: list[Scene]) -> Calibration:
    """The map of the network's embeddings comes from the background speakers."""
    voices = [stage.hear(clips[0].read()[: 8 * trials.RATE]) for clips in trials.bystanders(BYSTANDERS).values()]
    embeddings = {band: np.array([voice.embedding(band) for voice in voices]) for band in BANDS}
    return calibrate(stage.background, stage.network, scenes, embeddings, lambda cases, description: cases)


def only(scene: Scene, names: list[str]) -> Scene:
    voiceprints = {name: scene.voiceprints[name] for name in names if name in scene.voiceprints}
    circles = [[name for name in circle if name in voiceprints] for circle in scene.circles]
    return replace(scene, voiceprints=voiceprints, circles=circles)


def engines(stage: Stage, calibration: Calibration) -> list[Engine]:
    built_in = Engine(stage.background, replace(calibration, neural=None))
    return [built_in, Engine(stage.background, calibration, stage.network)] if stage.network else [built_in]


def cross_validate(stage: Stage, scenes: list[Scene], strangers: int) -> None:
    """Fit on half of the speakers and measure on the other half, both ways round."""
    halves, totals = trials.halves(trials.SPEECH / "eval"), {}
    for seen, unseen in (halves, halves[::-1]):
        for engine in engines(stage, fitted(stage, [only(scene, seen) for scene in scenes])):
            for task in ("1", "50"):
                counts = pooled(engine, [only(scene, unseen) for scene in scenes], task, strangers // 4)
                totals.setdefault((engine.version, task), Counter()).update(counts)
    for (version, task), counts in totals.items():
        print(f"{version}, {task} enrolled, on unseen speakers: {interval(counts)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--fit", type=Path, metavar="OUT", help="fit the calibration that ships, write it and measure it"
    )
    parser.add_argument("--cross-validate", action="store_true")
    parser.add_argument("--strangers", type=int, default=3000, help="attempts for each cell")
    args, settings = parser.parse_args(), Settings.load()
    stage = Stage(*build_models(settings))
    scenes = {title: stage.scene(title) for title in SCENES}
    if args.cross_validate:
        return cross_validate(stage, [scene for scene, _ in scenes.values()], args.strangers)
    if args.fit:
        fitted(stage, [scene for scene, _ in scenes.values()]).save(args.fit)
    identities = stage.background.identity, stage.network and stage.network.identity
    bystanders = stage.bystanders()
    for engine in engines(stage, load_calibration(args.fit or settings.calibration, *identities)):
        report(engine, scenes, args.strangers)
        report_crowd(engine, scenes, bystanders, args.strangers)
        report_guard(engine, stage)


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
