"""The engine's findings in the API's words."""

from voxgate.recognition.policy import Outcome, Standing
from voxgate.recognition.schemas import Answer
from voxgate_models.utterance import Utterance
from voxgate_models.verdict import Verdict

SCORE_DIGITS = 3


def plain_answer(
    outcome: Outcome, speaker_id: str | None, standing: Standing | None, utterance: Utterance, event_id: str
) -> Answer:
    """What every key may see. The speaker is named only in a match."""
    admitted = standing if outcome.decision == "match" else None
    return {
        "decision": outcome.decision,
        "speaker_id": speaker_id if admitted else None,
        "name": admitted.name if admitted else None,
        "metadata": admitted.metadata if admitted else None,
        "reason": outcome.reason,
        "event_id": event_id,
        "audio": {
            "seconds": round(float(utterance.seconds), 2),
            "speech_seconds": round(float(utterance.speech_seconds), 2),
            "pitch_hz": None if utterance.pitch_hz is None else round(float(utterance.pitch_hz), 1),
            "snr_db": round(float(utterance.snr_db), 1),
            "band": utterance.band,
        },
    }


def with_scores(answer: Answer, verdict: Verdict) -> Answer:
    search = verdict.search
    answer["score"], answer["threshold"] = shown(verdict.score), round(float(verdict.threshold), SCORE_DIGITS)
    answer["candidates"] = [
        {"speaker_id": candidate.speaker_id, "score": round(float(candidate.score), SCORE_DIGITS)}
        for candidate in verdict.candidates
    ]
    answer["search"] = {
        "subgroups": int(search.subgroups),
        "speakers": int(search.speakers),
        "rescored": int(search.rescored),
        "neural": bool(search.neural),
    }
    return answer


def shown(score: float | None) -> float | None:
    return None if score is None else round(float(score), SCORE_DIGITS)
