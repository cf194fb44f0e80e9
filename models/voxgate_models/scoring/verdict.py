"""A decision, and what it rests on. This module imports no NumPy, so that the command line starts quickly."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

Decision = Literal["match", "no_match", "retry"]


class Candidate(NamedTuple):
    speaker_id: str
    score: float


@dataclass(frozen=True)
class Search:
    """How far the search went."""

    subgroups: int = 0
    speakers: int = 0
    rescored: int = 0


@dataclass(frozen=True)
class Verdict:
    decision: Decision
    reason: str | None
    threshold: float
    speaker_id: str | None = None
    score: float | None = None
    candidates: tuple[Candidate, ...] = ()
    search: Search = field(default_factory=Search)
    twins: tuple[str, ...] = ()
    """The two likeliest speakers, if both fit the speech and they are one person under two ids."""
