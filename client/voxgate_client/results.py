"""The service's answers, typed. Fields that a newer service adds are in `raw`."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Literal, Self

Decision = Literal["match", "no_match", "retry"]
Role = Literal["admin", "enroller", "door", "monitor"]


@dataclass(frozen=True, kw_only=True)
class Result:
    raw: Mapping[str, Any] = field(repr=False, compare=False)
    """The JSON as it came."""

    @classmethod
    def from_json(cls, raw: Mapping[str, Any]) -> Self:
        values: dict[str, Any] = {name: raw[name] for name in cls.__dataclass_fields__ if name in raw}
        for name in _READERS.keys() & values:
            if values[name] is not None:
                values[name] = _READERS[name](values[name])
        return cls(**values, raw=raw)


@dataclass(frozen=True, kw_only=True)
class Candidate(Result):
    speaker_id: str
    score: float


@dataclass(frozen=True, kw_only=True)
class AudioQuality(Result):
    seconds: float
    speech_seconds: float
    pitch_hz: float | None
    snr_db: float
    band: Literal["wide", "narrow"]
    voices: int = 1
    """How many people were heard."""


@dataclass(frozen=True, kw_only=True)
class VoiceSpans(Result):
    """One person who was heard, and when they spoke, as pairs of seconds."""

    speaker_id: str | None
    score: float | None
    channel: int
    spans: tuple[tuple[float, float], ...]


@dataclass(frozen=True, kw_only=True)
class Search(Result):
    subgroups: int
    speakers: int
    rescored: int
    neural: bool


@dataclass(frozen=True, kw_only=True)
class Recognition(Result):
    """Truthy only for a match. A door key gets no `score`, `threshold`, `candidates`, `voices` or `search`."""

    decision: Decision
    speaker_id: str | None
    name: str | None
    metadata: dict[str, Any] | None = None
    reason: str | None
    event_id: str
    audio: AudioQuality
    score: float | None = None
    threshold: float | None = None
    candidates: tuple[Candidate, ...] = ()
    voices: tuple[VoiceSpans, ...] = ()
    search: Search | None = None

    def __bool__(self) -> bool:
        return self.decision == "match"

    @property
    def should_retry(self) -> bool:
        """The recording settled nothing: ask the person to speak again."""
        return self.decision == "retry"


@dataclass(frozen=True, kw_only=True)
class Enrollment(Result):
    id: str
    seconds: float
    speech_seconds: float
    created_at: datetime


@dataclass(frozen=True, kw_only=True)
class Speaker(Result):
    speaker_id: str
    name: str | None
    status: Literal["enrolling", "ready"]
    speech_seconds: float
    speech_seconds_wanted: float
    pitch_hz: float | None
    subgroup: int | None
    zones: list[str]
    enabled: bool
    valid_until: datetime | None
    metadata: dict[str, Any]
    consent: dict[str, Any] | str | bool | None
    created_at: datetime
    enrollments: tuple[Enrollment, ...]


@dataclass(frozen=True, kw_only=True)
class EnrollmentWarning(Result):
    code: str
    detail: str
    clip: int | None = None
    """The number, from 1, of the clip that it is about."""


@dataclass(frozen=True, kw_only=True)
class Enrolled(Speaker):
    retrained: list[int]
    warnings: tuple[EnrollmentWarning, ...]


@dataclass(frozen=True, kw_only=True)
class Subgroup(Result):
    id: int
    low_hz: float
    high_hz: float
    speakers: int
    version: int


@dataclass(frozen=True, kw_only=True)
class Key(Result):
    id: str
    name: str
    role: Role
    zone: str | None
    created_at: datetime


@dataclass(frozen=True, kw_only=True)
class NewKey(Key):
    key: str = field(repr=False)
    """The secret, which the service shows this once."""


@dataclass(frozen=True, kw_only=True)
class Event(Result):
    id: str
    created_at: datetime
    kind: str
    key_id: str | None
    key_name: str | None
    speaker_id: str | None
    name: str | None
    zone: str | None
    decision: Decision | None
    reason: str | None
    score: float | None
    threshold: float | None
    detail: dict[str, Any] | None


# The API gives each of these names one meaning, whichever answer it is in.
_READERS: Mapping[str, Callable[[Any], object]] = {
    "created_at": datetime.fromisoformat,
    "valid_until": datetime.fromisoformat,
    "audio": AudioQuality.from_json,
    "search": Search.from_json,
    "candidates": lambda items: tuple(map(Candidate.from_json, items)),
    # In `audio` it is a count.
    "voices": lambda items: items if isinstance(items, int) else tuple(map(VoiceSpans.from_json, items)),
    "spans": lambda items: tuple(map(tuple, items)),
    "enrollments": lambda items: tuple(map(Enrollment.from_json, items)),
    "warnings": lambda items: tuple(map(EnrollmentWarning.from_json, items)),
}
