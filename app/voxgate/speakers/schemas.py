"""Speakers as the API takes and shows them."""

import json
from datetime import datetime
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, StrictBool, StrictStr

from voxgate.gallery.consent import with_refusal_as_false
from voxgate.paging import OrBlank, PageQuery
from voxgate.text import EVERYONE, Name, UtcTime, Zone

MAX_RECORD_BYTES = 8192
MAX_RECORD_DEPTH = 16
MAX_ZONES = 256


def _check_depth(value: Any, allowed: int) -> None:
    if isinstance(value, dict | list):
        if allowed == 0:
            raise ValueError(f"nest it at most {MAX_RECORD_DEPTH} levels deep")
        for child in value.values() if isinstance(value, dict) else value:
            _check_depth(child, allowed - 1)


def _small_json(value: Any) -> Any:
    _check_depth(value, MAX_RECORD_DEPTH)
    if len(json.dumps(value, allow_nan=False, ensure_ascii=False).encode()) > MAX_RECORD_BYTES:
        raise ValueError(f"keep it under {MAX_RECORD_BYTES} bytes of JSON")
    return value


def _distinct_zones(zones: list[str]) -> list[str]:
    if EVERYONE in zones:
        raise ValueError("'*' is for door keys; name each zone that the speaker may enter")
    return list(dict.fromkeys(zones))


class Details(BaseModel):
    """The fields of a speaker that a caller sets."""

    model_config = ConfigDict(extra="forbid")

    name: Name | None = None
    zones: Annotated[list[Zone], Field(max_length=MAX_ZONES), AfterValidator(_distinct_zones)] = []
    enabled: StrictBool = True
    valid_until: Annotated[UtcTime | None, Field(description="From this time on they match under no key.")] = None
    metadata: Annotated[
        dict[str, Any], AfterValidator(_small_json), Field(description="Your own data; it comes back with a match.")
    ] = {}
    consent: Annotated[
        dict[str, Any] | StrictStr | StrictBool | None,
        AfterValidator(_small_json),
        AfterValidator(with_refusal_as_false),
        Field(description="An object, a reference to a form, or `true`. With `false` they match under no key."),
    ] = None


class Enrollment(BaseModel):
    id: str
    seconds: float
    speech_seconds: float
    created_at: datetime


class Speaker(BaseModel):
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
    has_consent: bool = Field(description="Whether `consent` counts as given. Null, `false` and `pending` do not.")
    created_at: datetime
    enrollments: list[Enrollment]


class SpeakerQuery(PageQuery):
    q: Annotated[Name | None, OrBlank] = Field(None, description="Part of an id or name, in any letter case.")
