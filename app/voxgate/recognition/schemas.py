"""The answer to identify and verify. Typed dictionaries, because they are serialised without being validated."""

from typing import Any, Literal, NotRequired

from typing_extensions import TypedDict

from voxgate_models.verdict import Decision


class CandidateScore(TypedDict):
    speaker_id: str
    score: float


class AudioQuality(TypedDict):
    seconds: float
    speech_seconds: float
    pitch_hz: float | None
    snr_db: float
    band: Literal["wide", "narrow"]


class SearchExtent(TypedDict):
    subgroups: int
    speakers: int
    rescored: int
    neural: bool


class Answer(TypedDict):
    """A door key's answers hold no `score`, `threshold`, `candidates` or `search`."""

    decision: Decision
    speaker_id: str | None
    name: str | None
    metadata: dict[str, Any] | None
    reason: str | None
    event_id: str
    audio: AudioQuality
    score: NotRequired[float | None]
    threshold: NotRequired[float]
    candidates: NotRequired[list[CandidateScore]]
    search: NotRequired[SearchExtent]
