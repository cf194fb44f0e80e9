"""Recognition of a recording that may hold several people: each voice is judged alone, and then the whole."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from voxgate_models.arrays import Samples
from voxgate_models.engine import Claim, Engine
from voxgate_models.features.speech import Speech
from voxgate_models.guards import is_one_voice
from voxgate_models.scoring.verdict import Verdict
from voxgate_models.search.gallery import Gallery
from voxgate_models.speakers.diarization import group_into_voices
from voxgate_models.speakers.utterance import Utterance

BACKGROUND_DB = 6.0  # a voice this far below the claimed speaker's is background, such as a television


class HeardVoice(NamedTuple):
    channel: int
    utterance: Utterance

    @property
    def is_person(self) -> bool:
        return self.utterance.flaw != "no_speech"


class Judgement(NamedTuple):
    verdict: Verdict
    """On the recording as a whole."""
    voice: HeardVoice
    """The voice that it rests on."""
    people: list[tuple[HeardVoice, Verdict]]
    """Everyone who was heard, each with their own verdict."""


def hear_voices(engine: Engine, channels: Mapping[int, Samples]) -> list[HeardVoice]:
    """Everyone on these channels, each once. If nobody speaks, one voice whose flaw says so."""
    heard = [
        HeardVoice(channel, Utterance.of(speech, engine.encoder))
        for channel, samples in channels.items()
        for speech in group_into_voices(Speech.detected(samples), engine.encoder, engine.calibration.back_end)
    ]
    heard.sort(key=lambda voice: (voice.utterance.flaw is not None, -voice.utterance.speech.seconds))
    people: list[HeardVoice] = []
    for voice in heard:
        elsewhere = (other.utterance for other in people if other.channel != voice.channel)
        is_more_than_a_sound = voice.is_person and (not people or voice.utterance.flaw != "too_short")
        if is_more_than_a_sound and not any(is_one_voice(engine, voice.utterance, other) for other in elsewhere):
            people.append(voice)
    return people or heard[:1]


def judge_voices(
    engine: Engine,
    voices: Sequence[HeardVoice],
    gallery: Gallery,
    max_false_accept: float,
    could_match: int,
    claim: Claim | None = None,
    top: int = 5,
    passed_over: Collection[str] = (),
) -> Judgement:
    """As `Engine.recognise`. The voices share the false-accept rate, so that it holds for the whole recording."""
    rate = max_false_accept / len(voices)
    judged = [
        (voice, engine.recognise(voice.utterance, gallery, rate, could_match, claim, top, passed_over))
        for voice in voices
    ]
    voice, verdict = max(
        judged,
        key=lambda pair: (
            pair[1].decision == "match",
            not pair[0].utterance.flaw,
            -math.inf if pair[1].score is None else pair[1].score,
        ),
    )
    if verdict.decision == "match" and any(_objects(*other, voice, verdict, bool(claim)) for other in judged):
        verdict = replace(verdict, decision="retry", reason="several_voices", speaker_id=None)
    return Judgement(verdict, voice, [pair for pair in judged if pair[0].is_person])


def _objects(other: HeardVoice, their_verdict: Verdict, matched: HeardVoice, verdict: Verdict, is_claim: bool) -> bool:
    """Whether another voice keeps a match from standing."""
    if their_verdict.speaker_id == verdict.speaker_id:
        return False
    if not is_claim:
        return their_verdict.decision == "match"
    # Someone may be talking round a recording of the claimed speaker.
    is_foreground = other.utterance.speech.level_db > matched.utterance.speech.level_db - BACKGROUND_DB
    return other.channel == matched.channel and is_foreground
