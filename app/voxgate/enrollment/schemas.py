"""The answer to an enrolment."""

from typing import Literal

from pydantic import BaseModel, Field

from voxgate.speakers.schemas import Speaker


class EnrollmentWarning(BaseModel):
    code: Literal["clipping", "noise", "narrow_band", "lookalike", "doubtful_voice", "duplicate"]
    detail: str
    clip: int | None = Field(default=None, description="The number, from 1, of the form's clip that it is about.")


class Enrolled(Speaker):
    retrained: list[int] = Field(description="The subgroups that this enrolment retrained.")
    warnings: list[EnrollmentWarning]
