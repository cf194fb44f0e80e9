"""What the replay check catches, wrongly flags and costs: python -m benchmarks.replay [part ...]

The parts are `codecs`, `altered`, `fresh` and `cost`. They measure on the evaluation speech, its room and its noises.
The check's constants were tuned on other speakers, rooms and noises.
"""

import csv
import os
import sys
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.signal import resample_poly

from tests.support.audio import encoded, wav, written
from tests.support.rooms import in_noise, in_room, room_response
from voxgate.audio.decode import decode_all, decode_file
from voxgate.audio.limits import AudioLimits
from voxgate.audio.upload import Upload
from voxgate_models.arrays import RATE, Samples
from voxgate_models.replay.fingerprint import Fingerprint
from voxgate_models.replay.query import ReplayQuery

EVAL = Path(os.environ.get("VOXGATE_SHARED", "../shared")) / "speech" / "eval"
HISTORY = 44  # a member who enters twice each working day has about this many fingerprints stored
CODECS: dict[str, Callable[[Samples], bytes]] = {
    "WAV": wav,
    "MP3, 32 kbit/s": lambda samples: encoded(samples, "mp3", "libmp3lame", bit_rate=32000),
    "Opus, 16 kbit/s": lambda samples: encoded(samples, "ogg", "libopus", bit_rate=16000),
    "AAC, 32 kbit/s": lambda samples: encoded(samples, "adts", "aac", bit_rate=32000),
    "mu-law, 8 kHz": lambda samples: written(samples, "WAV", "ULAW", 8000),
}

Trials = Iterator[tuple[str, Samples, list[Fingerprint]]]
"""Each trial's row in the table, its probe, and the fingerprints that the probe is compared with."""


class Speaker(NamedTuple):
    corpus: str
    clips: list[Samples]
    history: list[Fingerprint]
    """Those of the clips, in order, and then other people's until there are more than HISTORY."""


class Alterations:
    """Random ways to cut and change a recording."""

    def __init__(self) -> None:
        self.rng = np.random.default_rng(0)
        self._noises = [decode_file(path) for path in sorted(EVAL.glob("conditions/noise-*"))]
        response = decode_file(EVAL / "conditions" / "room-seminar.flac")
        self._room = response[max(np.abs(response).argmax() - 16, 0) :]

    def excerpt(self, clip: Samples, seconds: float) -> Samples:
        length = min(int(seconds * RATE), len(clip))
        start = self.rng.integers(len(clip) - length + 1)
        return clip[start : start + length]

    def re_encoded(self, samples: Samples, codec: str) -> Samples:
        """Also 20 dB quieter to 6 dB louder, clipping if need be."""
        changed = np.clip(samples * 10 ** (self.rng.uniform(-20, 6) / 20), -1, 1)
        return decode_all([Upload(CODECS[codec](changed))], AudioLimits())[0][1]

    def at_speed(self, samples: Samples, least: float = 0.9, most: float = 1.1) -> Samples:
        return resample_poly(samples, 400, round(400 * self.rng.uniform(least, most)))

    def in_real_room(self, samples: Samples) -> Samples:
        return in_room(samples, self._room)

    def in_simulated_room(self, samples: Samples) -> Samples:
        return in_room(samples, room_response(self.rng, self.rng.uniform(0.3, 1), self.rng.uniform(-10, 3)))

    def in_noise(self, samples: Samples, snr_db: float) -> Samples:
        noise = self._noises[self.rng.integers(len(self._noises))]
        return in_noise(samples, self.excerpt(noise, len(samples) / RATE), snr_db)


def read_speakers() -> list[Speaker]:
    clips = defaultdict(list)
    with (EVAL / "clips.tsv").open() as table:
        for row in csv.DictReader(table, delimiter="\t"):
            clips[row["corpus"], row["speaker"]].append(decode_file(EVAL / row["path"]))
    prints = [[Fingerprint.of(clip) for clip in own] for own in clips.values()]
    speakers = []
    for index, ((corpus, _), own) in enumerate(clips.items()):
        own_first = [each for theirs in prints[index:] + prints[:index] for each in theirs]
        speakers.append(Speaker(corpus, own, own_first[: max(len(own), HISTORY + 1)]))
    return speakers


def codecs(speakers: list[Speaker], alter: Alterations) -> Trials:
    for number, (_, clips, history) in enumerate(speakers):
        clip = clips[alter.rng.integers(len(clips))]
        for codec in CODECS:
            trimmed = alter.excerpt(clip, alter.rng.uniform(1.5, 3))
            yield f"Copy of 1.5 to 3 s, {codec}", alter.re_encoded(trimmed, codec), history
        codec = list(CODECS)[number % len(CODECS)]
        for seconds in (0.75, 1):
            yield f"Copy of {seconds} s, any codec", alter.re_encoded(alter.excerpt(clip, seconds), codec), history


def altered(speakers: list[Speaker], alter: Alterations) -> Trials:
    for _, clips, history in speakers:
        copy = alter.excerpt(clips[alter.rng.integers(len(clips))], 3)
        for name, probe in {
            "up to 10% faster": alter.at_speed(copy, 1.005, 1.1),
            "up to 10% slower": alter.at_speed(copy, 0.9, 0.995),
            "reversed": copy[::-1],
            "reversed, at any speed": alter.at_speed(copy[::-1]),
            "in the real room": alter.in_real_room(copy),
            "in simulated rooms": alter.in_simulated_room(copy),
            "in noise at 10 dB": alter.in_noise(copy, 10),
            "in noise at 0 dB": alter.in_noise(copy, 0),
            "at any speed, in the real room": alter.in_real_room(alter.at_speed(copy)),
            "at any speed, in the real room, in noise at 10 dB": alter.in_noise(
                alter.in_real_room(alter.at_speed(copy)), 10
            ),
            "cut to 1.5 s, at any speed": alter.at_speed(alter.excerpt(copy, 1.5)),
            "cut to 1.5 s, in the real room": alter.in_real_room(alter.excerpt(copy, 1.5)),
        }.items():
            yield f"Copy {name}", probe, history


def fresh(speakers: list[Speaker], alter: Alterations) -> Trials:
    for corpus, clips, history in speakers:
        for index, clip in enumerate(clips):
            yield f"Fresh, {corpus}", clip, history[:index] + history[index + 1 :]
        at_door = [alter.in_noise(alter.in_real_room(clip), 15) for clip in clips[-3:]]
        at_door_prints = [Fingerprint.of(clip) for clip in at_door]
        for index in range(len(at_door)):
            yield "Fresh, cut to 1 s", alter.excerpt(clips[index], 1), history[:index] + history[index + 1 :]
            others = history[: len(clips) - len(at_door)] + at_door_prints[:index] + at_door_prints[index + 1 :]
            yield "Fresh, in the room and noise of earlier entries", at_door[index], others


def print_flagged(trials: Trials) -> None:
    outcomes = defaultdict(list)
    for name, probe, earlier in trials:
        outcomes[name].append(ReplayQuery.of(probe).repeats(earlier))
    print("| ReplayQuery | Flagged | Of | % |\n|---|---|---|---|")
    for name, flags in outcomes.items():
        print(f"| {name} | {sum(flags)} | {len(flags)} | {100 * np.mean(flags):.1f} |")


def print_cost(speakers: list[Speaker]) -> None:
    """Fresh speech costs the most, because the search ends as soon as it finds a copy."""
    clips = [clip[: 3 * RATE] for speaker in speakers for clip in speaker.clips]
    prints, speech = [Fingerprint.of(clip) for clip in clips[-140:]], np.concatenate(clips[:1000])
    print("| ReplayQuery, s | Fingerprints of 3 s | Median CPU, ms |\n|---|---|---|")
    for seconds, count in ((3, 3), (3, 40), (3, 140), (10, 40), (30, 40), (600, 40)):
        milliseconds = []
        for probe in speech[: len(speech) // (seconds * RATE) * seconds * RATE].reshape(-1, seconds * RATE)[:50]:
            start = time.process_time()
            ReplayQuery.of(probe).repeats(prints[:count])
            milliseconds.append((time.process_time() - start) * 1000)
        print(f"| {seconds} | {count} | {np.median(milliseconds):.1f} |")


def main(parts: list[str]) -> None:
    speakers = read_speakers()
    for part in parts:
        if part == "cost":
            print_cost(speakers)
        else:
            print_flagged({"codecs": codecs, "altered": altered, "fresh": fresh}[part](speakers, Alterations()))


if __name__ == "__main__":
    main(sys.argv[1:] or ["codecs", "altered", "fresh", "cost"])
