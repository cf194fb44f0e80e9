"""Quality measures: what, apart from the voice, moves the scores of some speech."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self


@dataclass(frozen=True, slots=True)
class Quality:
    speech_seconds: float
    degradation: float
    """From 0 for clean speech to 1 in loud noise or a reverberant room."""
    narrow_share: float
    """The share of the speech that has only the telephone band."""

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        seconds = sum(part.speech_seconds for part in parts)
        return cls(
            seconds,
            sum(part.degradation * part.speech_seconds for part in parts) / seconds,
            sum(part.narrow_share * part.speech_seconds for part in parts) / seconds,
        )
