"""The answer to an enrolment."""

from typing import Literal

from pydantic import BaseModel, Field

from voxgate.speakers.schemas import Speaker


class EnrollmentWarning(BaseModel):
    code: Literal["clipping", "noise", "narrow_band", "lookalike", "duplicate"]
    detail: str


class Enrolled(Speaker):
    retrained: list[int] = Field(description="The subgroups that this enrolment retrained.")
    warnings: list[EnrollmentWarning]
