"""How many copies the replay check catches, and how much fresh speech it flags: python -m benchmarks.replay [folder]

The folder is `eval` (the default) or `background`, on which the constants were tuned.
"""

import csv
import os
import sys
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import product
from pathlib import Path

import numpy as np

from tests.support.audio import encoded, wav, written
from voxgate.audio.decode import decode_all, decode_file
from voxgate.audio.limits import AudioLimits
from voxgate.audio.upload import Upload
from voxgate_models.arrays import RATE, Samples
from voxgate_models.engine import Engine
from voxgate_models.replay.fingerprint import Fingerprint
from voxgate_models.replay.probe import Probe

SPEECH = Path(os.environ.get("VOXGATE_SHARED", "../shared")) / "speech"
PROBE = 3 * RATE
COPIES_A_CODEC = 300
SHORT_SECONDS = (0.75, 1)
CODECS: dict[str, Callable[[Samples], bytes]] = {
    "WAV": wav,
    "MP3, 32 kbit/s": lambda samples: encoded(samples, "mp3", "libmp3lame", bit_rate=32000),
    "Opus, 16 kbit/s": lambda samples: encoded(samples, "ogg", "libopus", bit_rate=16000),
    "AAC, 32 kbit/s": lambda samples: encoded(samples, "adts", "aac", bit_rate=32000),
    "mu-law, 8 kHz": lambda samples: written(samples, "WAV", "ULAW", 8000),
}


def speakers(folder: Path) -> Iterator[tuple[str, list[Samples]]]:
    """Each speaker's corpus and recordings, with any that is longer than an enrolment clip cut into probes."""
    paths = defaultdict(list)
    with (folder / "clips.tsv").open() as table:
        for row in csv.DictReader(table, delimiter="\t"):
            paths[row["corpus"], row["speaker"]].append(folder / row["path"])
    for (corpus, _), files in paths.items():
        clips = []
        for clip in map(decode_file, files):
            clips += [clip] if len(clip) < 9 * RATE else np.array_split(clip, len(clip) // PROBE)
        if len(clips) > 1:
            yield corpus, clips


def excerpt(clip: Samples, rng: np.random.Generator, seconds: float | None = None) -> Samples:
    """Between 1.5 and 3 s unless `seconds` says otherwise, from any sample."""
    length = min(int(seconds * RATE if seconds else rng.integers(PROBE // 2, PROBE)), len(clip))
    start = rng.integers(len(clip) - length + 1)
    return clip[start : start + length]


def copy(trimmed: Samples, codec: str, rng: np.random.Generator) -> Samples:
    """20 dB quieter to 6 dB louder (clipping if need be), and re-encoded."""
    changed = np.clip(trimmed * 10 ** (rng.uniform(-20, 6) / 20), -1, 1)
    return decode_all([Upload(CODECS[codec](changed))], AudioLimits())[0]


def milliseconds(probes: list[Samples], earlier: list[Fingerprint]) -> float:
    start = time.process_time()
    for probe in probes:
        Fingerprint.of(probe).repeats(earlier)
    return (time.process_time() - start) * 1000 / len(probes)


def main(folder: Path) -> None:
    rng = np.random.default_rng(0)
    outcomes: defaultdict[str, list[bool]] = defaultdict(list)
    originals: list[tuple[Samples, list[Fingerprint]]] = []
    for corpus, clips in speakers(folder):
        prints = [Fingerprint.of(clip) for clip in clips]
        for index, clip in enumerate(clips):
            others = prints[:index] + prints[index + 1 :]
            outcomes[f"Fresh, {corpus}"].append(prints[index].repeats(others))
            outcomes["Fresh, excerpts"].append(Fingerprint.of(excerpt(clip, rng)).repeats(others))
        originals.append((clips[rng.integers(len(clips))], prints))

    # No speaker has a full history here, so other people's speech fills it.
    histories = [prints for _, prints in originals]
    half = len(histories) // 2
    full = [fingerprint for prints in histories[:half] for fingerprint in prints]
    for prints in histories[half:]:
        outcomes["Fresh, against a full history"] += [fingerprint.repeats(full) for fingerprint in prints]
    for codec in CODECS:
        for index in np.arange(COPIES_A_CODEC) * len(originals) // COPIES_A_CODEC:
            clip, prints = originals[index]
            replayed = Fingerprint.of(copy(excerpt(clip, rng), codec, rng))
            outcomes[f"Copy, {codec}"].append(replayed.repeats(prints))
            outcomes["Copy, against a full history"].append(replayed.repeats(full + prints))
    engine = Engine.load()
    for seconds, (number, (clip, prints)) in product(SHORT_SECONDS, enumerate(originals * 2)):
        if not engine.hear(short := excerpt(clip, rng, seconds)).flaw:  # a door would admit nobody on the others
            replayed = Fingerprint.of(copy(short, list(CODECS)[number % len(CODECS)], rng))
            outcomes[f"Copy, {seconds} s"].append(replayed.repeats(prints))
            own = Fingerprint.of(clip).to_bytes()
            others = [fingerprint for fingerprint in prints if fingerprint.to_bytes() != own]
            outcomes[f"Fresh, {seconds} s"].append(Fingerprint.of(short).repeats(others))

    print("| Probe | Flagged | Of | % |\n|---|---|---|---|")
    for name, flags in sorted(outcomes.items()):
        print(f"| {name} | {sum(flags)} | {len(flags)} | {100 * np.mean(flags):.2f} |")
    probes = [clip[:PROBE] for clip, _ in originals[half:]]
    for earlier in (full[:30], full):
        minutes = sum(len(fingerprint.to_bytes()) for fingerprint in earlier) / 250 / 60
        print(f"{milliseconds(probes, earlier):.2f} ms of CPU against {len(earlier)} clips ({minutes:.0f} minutes)")


if __name__ == "__main__":
    main(SPEECH / (sys.argv[1] if len(sys.argv) > 1 else "eval"))
