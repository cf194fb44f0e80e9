"""Put a recorded decision into the fields of the API's answer."""

from voxgate.door.admission import Member
from voxgate.door.disclosure import sees_scores
from voxgate.events.record import Entry
from voxgate.keys.schemas import Key
from voxgate.recognition.schemas import Answer, VoiceSpans
from voxgate_models.arrays import RATE
from voxgate_models.scoring.verdict import Verdict
from voxgate_models.voices import HeardVoice, Judgement

SCORE_DIGITS = 3


def build_answer(
    caller: Key, told: Entry, event_id: str, member: Member | None, judgement: Judgement, neural: bool
) -> Answer:
    """`told` comes from `door.disclosure.as_told_to`. The speaker is named only in a match."""
    assert told.decision is not None
    verdict, utterance = judgement.verdict, judgement.voice.utterance
    admitted = member if told.decision == "match" else None
    answer: Answer = {
        "decision": told.decision,
        "speaker_id": told.speaker_id if admitted else None,
        "name": admitted.name if admitted else None,
        "metadata": admitted.metadata if admitted else None,
        "reason": told.reason,
        "event_id": event_id,
        "audio": {
            "seconds": round(len(utterance.speech.samples) / RATE, 2),
            "speech_seconds": round(utterance.speech.seconds, 2),
            "pitch_hz": None if utterance.pitch_hz is None else round(float(utterance.pitch_hz), 1),
            "snr_db": round(utterance.speech.snr_db, 1),
            "band": utterance.speech.band,
            "voices": len(judgement.people),
        },
    }
    if sees_scores(caller):
        search = verdict.search
        answer["score"], answer["threshold"] = told.score, rounded_score(verdict.threshold)
        answer["candidates"] = [
            {"speaker_id": candidate.speaker_id, "score": rounded_score(candidate.score)}
            for candidate in verdict.candidates
        ]
        answer["voices"] = sorted((_voice(*person) for person in judgement.people), key=lambda voice: voice["spans"])
        answer["search"] = {
            "subgroups": int(search.subgroups),
            "speakers": int(search.speakers),
            "rescored": int(search.rescored),
            "neural": neural,
        }
    return answer


def _voice(voice: HeardVoice, verdict: Verdict) -> VoiceSpans:
    return {
        "speaker_id": verdict.speaker_id,
        "score": None if verdict.score is None else rounded_score(verdict.score),
        "channel": voice.channel,
        "spans": [(round(start, 2), round(end, 2)) for start, end in voice.utterance.speech.spans],
    }


def rounded_score(score: float) -> float:
    return round(float(score), SCORE_DIGITS)
