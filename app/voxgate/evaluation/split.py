"""Decode each speaker's recordings, and part what is enrolled from what is tested."""

import hashlib
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from voxgate.audio.decode import decode_file
from voxgate.corpus.recording import Recording
from voxgate.errors import Problem
from voxgate_models.arrays import RATE, Samples
from voxgate_models.published.system import Sex

ENROLMENT_ROLES = {"enrol", "enroll", "enrolment", "enrollment", "train"}
SHORTEST_SECONDS = 0.5
FILES_PER_KEPT_PROBE = 5  # enrolment leaves at least one file in five, which gives TIMIT its usual eight and two


@dataclass(frozen=True)
class Amounts:
    """The most that is taken from each speaker."""

    enrol_seconds: float = 24.0
    probe_seconds: float = 5.0
    probes: int = 10


@dataclass(frozen=True)
class Probe:
    samples: Samples
    other_session: bool | None
    """None where the corpus does not say."""


@dataclass
class Speaker:
    name: str
    sex: Sex | None
    enrolment: list[Samples] = field(default_factory=list)
    probes: list[Probe] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)
    """Why each unusable file was left out."""


def split_speaker(recordings: Sequence[Recording], amounts: Amounts) -> Speaker:
    """No file is ever on both sides, so a speaker with a single one is enrolled and never tested."""
    speaker = Speaker(recordings[0].speaker, next((each.sex for each in recordings if each.sex), None))
    decoder = _Decoder(speaker.skipped)
    enrolling, testing = _sides(recordings)
    kept = 0 if testing else max(len(enrolling) // FILES_PER_KEPT_PROBE, 1)
    wanted, sessions = round(amounts.enrol_seconds * RATE), set()
    for recording, samples in decoder.usable(enrolling[: max(len(enrolling) - kept, 1)]):
        speaker.enrolment.append(samples[:wanted].copy())
        sessions.add(recording.session)
        if (wanted := wanted - len(samples)) < SHORTEST_SECONDS * RATE:
            break
    if not speaker.enrolment:
        rest = [recording for recording in recordings if recording not in decoder.tried]
        if rest:
            speaker = split_speaker(rest, amounts)
            speaker.skipped[:0] = decoder.skipped
        return speaker
    testing = testing or [recording for recording in enrolling if recording not in decoder.tried]
    spread = np.unique(np.linspace(0, len(testing) - 1, min(amounts.probes, len(testing))).round().astype(int))
    for recording, samples in decoder.usable(testing[index] for index in spread):
        known = recording.session is not None and None not in sessions
        middle = _middle(samples, round(amounts.probe_seconds * RATE))
        speaker.probes.append(Probe(middle, recording.session not in sessions if known else None))
    return speaker


def _sides(recordings: Sequence[Recording]) -> tuple[list[Recording], list[Recording]]:
    """By the table's roles, or else the fullest session against the others. With neither, the second is empty."""
    enrols = [recording.columns.get("role", "").lower() in ENROLMENT_ROLES for recording in recordings]
    if all(enrols) or not any(enrols):
        [(fullest, _)] = Counter(recording.session for recording in recordings).most_common(1)
        enrols = [recording.session == fullest for recording in recordings]
    sides = list(zip(recordings, enrols, strict=True))
    return [each for each, enrol in sides if enrol], [each for each, enrol in sides if not enrol]


def _middle(samples: Samples, length: int) -> Samples:
    start = max(len(samples) - length, 0) // 2
    return samples[start : start + length].copy()


class _Decoder:
    def __init__(self, skipped: list[str]) -> None:
        self.skipped = skipped
        self.tried: set[Recording] = set()
        self._heard: dict[bytes, Recording] = {}

    def usable(self, recordings: Iterable[Recording]) -> Iterator[tuple[Recording, Samples]]:
        for recording in recordings:
            self.tried.add(recording)
            try:
                yield recording, self._decoded(recording)
            except OSError as error:
                self.skipped.append(f"{recording.path} cannot be read: {error.strerror}.")
            except (Problem, ValueError) as error:
                self.skipped.append(str(error))

    def _decoded(self, recording: Recording) -> Samples:
        samples = decode_file(recording.path)
        if len(samples) < SHORTEST_SECONDS * RATE or not samples.any():
            raise ValueError(f"{recording.path} is silent, or shorter than {SHORTEST_SECONDS} s.")
        # A copy of an enrolment file among the probes would flatter every system.
        original = self._heard.setdefault(hashlib.sha256(samples.data).digest(), recording)
        if original is not recording:
            raise ValueError(f"{recording.path} holds the same audio as {original.path}.")
        return samples
