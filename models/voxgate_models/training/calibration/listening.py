"""Encode each labelled speaker's recordings once, in every place and at every length that the scenes need."""

import zlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from voxgate_models.arrays import RATE, Samples
from voxgate_models.encoders.encoder import Encoder
from voxgate_models.features.speech import Speech
from voxgate_models.speakers.summary import ClipSummary
from voxgate_models.speakers.utterance import Utterance
from voxgate_models.training.calibration.places import PLACES

SHORT_PROBE_SAMPLES = 6 * RATE // 5
SHORT_ENROLMENT_SAMPLES = 7 * RATE

_SILENCE = Speech.detected(np.zeros(0, np.float32))


@dataclass(frozen=True)
class LabelledSpeaker:
    name: str
    group: str
    """Speakers of one group are alike: of one sex and age, and recorded in the same way."""
    enrolment: Sequence[Samples]
    probes: Sequence[Samples]


@dataclass(frozen=True)
class EncodedSpeaker:
    """Both mappings are by condition: the name of a place, `short` or `long`."""

    name: str
    group: str
    enrolments: Mapping[str, ClipSummary]
    """Lacks the conditions in which enrolment would have been refused."""
    probes: Mapping[str, list[Utterance]]


def encode_speaker(speaker: LabelledSpeaker, talk: Sequence[Samples], encoder: Encoder) -> EncodedSpeaker:
    """A group shares each place. talk: speech by many people, for the babble in noisy places."""
    enrolments = {"short": [np.concatenate(speaker.enrolment)[:SHORT_ENROLMENT_SAMPLES]]}
    probes = {
        "short": [samples[len(samples) // 4 :][:SHORT_PROBE_SAMPLES] for samples in speaker.probes],
        "long": [np.concatenate(speaker.probes)],
    }
    rng = np.random.default_rng(zlib.crc32(speaker.name.encode()))
    for number, (name, make_place) in enumerate(PLACES.items()):
        place = make_place(np.random.default_rng([number, zlib.crc32(speaker.group.encode())]), talk)
        enrolments[name] = [place(samples, rng) for samples in speaker.enrolment]
        probes[name] = [place(samples, rng) for samples in speaker.probes]
    summaries = {name: summary_of(clips, encoder) for name, clips in enrolments.items()}
    return EncodedSpeaker(
        speaker.name,
        speaker.group,
        {name: summary for name, summary in summaries.items() if summary},
        {
            name: [_without_audio(Utterance.of(Speech.detected(each), encoder)) for each in clips]
            for name, clips in probes.items()
        },
    )


def summary_of(clips: Iterable[Samples], encoder: Encoder) -> ClipSummary | None:
    """Of the clips that enrolment would accept, if there are any."""
    utterances = (Utterance.of(Speech.detected(samples), encoder) for samples in clips)
    summaries = [ClipSummary.of(utterance, encoder) for utterance in utterances if not utterance.flaw]
    return ClipSummary.joined(summaries) if summaries else None


def _without_audio(utterance: Utterance) -> Utterance:
    """Thousands of probes are held at once, and scoring needs none of their audio."""
    return replace(utterance, speech=_SILENCE, windows=[])
