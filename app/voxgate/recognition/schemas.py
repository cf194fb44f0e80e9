"""The answer to identify and verify. Typed dictionaries, because they are serialised without being validated."""

from typing import Any, Literal, NotRequired

from typing_extensions import TypedDict

from voxgate.events.schemas import Decision


class Candidate(TypedDict):
    speaker_id: str
    score: float


class Audio(TypedDict):
    seconds: float
    speech_seconds: float
    pitch_hz: float | None
    snr_db: float
    band: Literal["wide", "narrow"]


class Search(TypedDict):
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
    audio: Audio
    score: NotRequired[float | None]
    threshold: NotRequired[float]
    candidates: NotRequired[list[Candidate]]
    search: NotRequired[Search]
