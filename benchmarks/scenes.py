"""The shared evaluation speech as scenes: each a way of enrolling and a way of being heard."""

import os
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path

import numpy as np
from scipy import signal

from tests.support.audio import wav
from voxgate.audio.decode import decode_all
from voxgate.audio.limits import AudioLimits
from voxgate.audio.upload import Upload
from voxgate.corpus.reader import read_corpus
from voxgate_models.arrays import RATE, Samples
from voxgate_models.background import Background
from voxgate_models.measurement import Measurement
from voxgate_models.neural.network import SpeakerNetwork
from voxgate_models.training.calibrating import Scene
from voxgate_models.utterance import Utterance
from voxgate_models.voiceprint import BandSummary, ClipSummary, Voiceprint

SHARED = Path(os.environ.get("VOXGATE_SHARED", "../shared")).resolve()
EVAL = SHARED / "speech" / "eval"
sys.path.append(str(SHARED / "bench"))
import trials  # noqa: E402  the outside benchmark's speakers and conditions

BYSTANDERS = 486  # all the background speakers who say more than a few words
SCENES = {  # how people enrol; how they are heard: recording session, condition, seconds
    "same session": ("clean", "same", "clean", 3),
    "other session": ("clean", "other", "clean", 3),
    "probe in noise": ("clean", "other", "noise", 3),
    "probe in a room": ("clean", "other", "room", 3),
    "probe by telephone": ("clean", "other", "phone", 3),
    "children": ("clean", "same", "clean", 3),
    "1 s probe": ("clean", "same", "clean", 1),
    "18 to 30 s probe": ("clean", "any", "clean", 30),
    "5 s enrolment": ("short", "same", "clean", 3),
    "60 s enrolment": ("long", "same", "clean", 3),
    "enrolled in noise": ("noise", "same", "clean", 3),
    "enrolled in a room": ("room", "same", "clean", 3),
    "enrolled by telephone": ("phone", "same", "clean", 3),
    "both in noise": ("noise", "same", "noise", 3),
    "both in one room": ("room", "same", "room", 3),
    "both by telephone": ("phone", "same", "phone", 3),
}


@cache
def recordings(role: str) -> dict[str, list[Samples]]:
    if role == "any":
        return {name: own + recordings("other").get(name, []) for name, own in recordings("same").items()}
    speakers = {}
    for clip in trials.clips(EVAL):
        if clip.role == role:
            speakers.setdefault(clip.speaker, []).append(clip.read())
    return speakers


def in_noise(samples: Samples, rng: np.random.Generator) -> Samples:
    noises = trials._recordings(EVAL, "noise")
    noise = noises[rng.integers(len(noises))]
    noise = np.resize(np.roll(noise, rng.integers(len(noise))), len(samples))
    return samples + noise * (samples.std() / noise.std() / 10**0.5)


def in_room(samples: Samples, rng: np.random.Generator) -> Samples:
    [response] = trials._recordings(EVAL, "room")
    return signal.fftconvolve(samples, response[max(0, np.abs(response).argmax() - 16) :])[: len(samples)]


def by_telephone(samples: Samples, rng: np.random.Generator) -> Samples:
    line = signal.sosfilt(signal.butter(4, (300, 3400), "bandpass", fs=RATE, output="sos"), samples)
    call = signal.resample_poly(line, 1, 2)
    return decode_all([Upload(wav(call / max(1, np.abs(call).max()), 8000), label="call")], AudioLimits())[0]


CONDITIONS: dict[str, Callable] = {"noise": in_noise, "room": in_room, "phone": by_telephone}


class Stage:
    """Hears every recording once for all the scenes that use it."""

    def __init__(self, background: Background, network: SpeakerNetwork | None) -> None:
        self.background, self.network, self.rng = background, network, np.random.default_rng(0)
        self.clips, self.probes = cache(self._clips), cache(self._probes)

    def scene(self, title: str) -> tuple[Scene, float]:
        """The scene, and the share of its probes that were too poor to decide on, which it leaves out."""
        enrolled, role, condition, seconds = SCENES[title]
        ages = {each.speaker: int(each.columns.get("age") or 99) for each in read_corpus(EVAL)}
        clips = {name: own for name, own in self.clips(enrolled).items() if title != "children" or ages[name] < 16}
        heard = {name: own for name, own in self.probes(role, condition, seconds).items() if name in clips}
        circles = {}
        for name in clips:
            circles.setdefault((name[:2], ages[name] < 16), []).append(name)
        scene = Scene(
            "narrow" if "phone" in (enrolled, condition) else "wide",
            {name: Voiceprint.of(own, self.background) for name, own in clips.items()},
            {name: [probe for probe in own if probe] for name, own in heard.items()},
            list(circles.values()),
        )
        return scene, float(np.mean([probe is None for own in heard.values() for probe in own]))

    def bystanders(self) -> dict[str, Voiceprint]:
        heard = {name: self.hear(own[0].read()[: 24 * RATE]) for name, own in trials.bystanders(BYSTANDERS).items()}
        return {name: Voiceprint.of([ClipSummary.of(each)], self.background) for name, each in heard.items()}

    def hear(self, samples: Samples, condition: str = "clean") -> Utterance:
        if condition in CONDITIONS:
            samples = CONDITIONS[condition](samples, self.rng).astype(np.float32)
        return Utterance.of(samples, self.background, self.network)

    def _clips(self, way: str) -> dict[str, list[ClipSummary]]:
        audio = recordings("enroll")
        if way == "short":
            audio = {name: [own[0][: 6 * RATE]] for name, own in audio.items()}
        if way == "long":
            audio = {name: [*audio[name], np.concatenate(more[:12])] for name, more in recordings("other").items()}
        heard = {name: (self.hear(samples, way) for samples in own) for name, own in audio.items()}
        clips = {name: [ClipSummary.of(each) for each in own if not each.flaw] for name, own in heard.items()}
        return {name: own for name, own in clips.items() if own}

    def _probes(self, role: str, condition: str, seconds: int) -> dict[str, list[ClipSummary | None]]:
        probes = {}
        for name, own in recordings(role).items():
            if seconds == 1:
                own = [samples[RATE : 2 * RATE] for samples in own]
            if seconds == 30:
                own = [np.concatenate(own[start : start + 10]) for start in range(0, len(own) - 5, 10)]
            if role == "other" and condition != "clean":
                own = own[::2]
            # Only clean probes of the usual length ever meet a telephone enrolment, and need both bands.
            summarise = ClipSummary.of if (role, condition, seconds) == ("same", "clean", 3) else _in_own_band
            heard = (self.hear(samples, condition) for samples in own)
            probes[name] = [None if utterance.flaw else summarise(utterance) for utterance in heard]
        return probes


def _in_own_band(utterance: Utterance) -> ClipSummary:
    band = utterance.band
    summary = BandSummary(Measurement.joined([utterance.measurement(band)]), utterance.embedding(band))
    return ClipSummary({band: summary}, utterance.pitches_hz)
