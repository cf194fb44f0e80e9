"""Put a recorded decision into the fields of the API's answer."""

from voxgate.door.admission import Member
from voxgate.door.disclosure import sees_scores
from voxgate.events.record import Entry
from voxgate.keys.schemas import Key
from voxgate.recognition.schemas import Answer
from voxgate_models.utterance import Utterance
from voxgate_models.verdict import Verdict

SCORE_DIGITS = 3


def build_answer(
    caller: Key, told: Entry, event_id: str, member: Member | None, utterance: Utterance, verdict: Verdict, neural: bool
) -> Answer:
    """`told` comes from `door.disclosure.as_told_to`. The speaker is named only in a match."""
    assert told.decision is not None
    admitted = member if told.decision == "match" else None
    answer: Answer = {
        "decision": told.decision,
        "speaker_id": told.speaker_id if admitted else None,
        "name": admitted.name if admitted else None,
        "metadata": admitted.metadata if admitted else None,
        "reason": told.reason,
        "event_id": event_id,
        "audio": {
            "seconds": round(float(utterance.seconds), 2),
            "speech_seconds": round(float(utterance.speech_seconds), 2),
            "pitch_hz": None if utterance.pitch_hz is None else round(float(utterance.pitch_hz), 1),
            "snr_db": round(float(utterance.snr_db), 1),
            "band": utterance.band,
        },
    }
    if sees_scores(caller):
        search = verdict.search
        answer["score"], answer["threshold"] = told.score, rounded_score(verdict.threshold)
        answer["candidates"] = [
            {"speaker_id": candidate.speaker_id, "score": rounded_score(candidate.score)}
            for candidate in verdict.candidates
        ]
        answer["search"] = {
            "subgroups": int(search.subgroups),
            "speakers": int(search.speakers),
            "rescored": int(search.rescored),
            "neural": neural,
        }
    return answer


def rounded_score(score: float) -> float:
    return round(float(score), SCORE_DIGITS)
