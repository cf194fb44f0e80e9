"""The answer to identify and verify. Typed dictionaries, because they are serialised without being validated."""

from typing import Any, Literal, NotRequired

from typing_extensions import TypedDict

from voxgate_models.scoring.verdict import Decision


class CandidateScore(TypedDict):
    speaker_id: str
    score: float


class AudioQuality(TypedDict):
    seconds: float
    speech_seconds: float
    pitch_hz: float | None
    snr_db: float
    band: Literal["wide", "narrow"]
    voices: int


class VoiceSpans(TypedDict):
    """One person who was heard, and when they spoke, as pairs of seconds. `speaker_id` is null if they are unknown."""

    speaker_id: str | None
    score: float | None
    channel: int
    spans: list[tuple[float, float]]


class SearchExtent(TypedDict):
    subgroups: int
    speakers: int
    rescored: int
    neural: bool


class Answer(TypedDict):
    """A door key's answers hold no `score`, `threshold`, `candidates`, `voices` or `search`."""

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
    voices: NotRequired[list[VoiceSpans]]
    search: NotRequired[SearchExtent]
