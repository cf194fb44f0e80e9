"""The interface of an encoder."""

from dataclasses import dataclass
from typing import Protocol

from voxgate_models.arrays import Floats
from voxgate_models.features.windows import Window


@dataclass(frozen=True)
class Encoding:
    """What an encoder makes of one window."""

    embedding: Floats
    """Of unit length: (D,)."""
    degradation: float
    """A quality measure: about 0 for clean speech, and 1 in loud noise or a reverberant room."""
    speech_log_odds: float
    """That this is one person speaking, and not noise, music or a crowd."""


class Encoder(Protocol):
    @property
    def identity(self) -> str:
        """The same for encoders whose embeddings can be compared."""
        ...

    def encode(self, window: Window) -> Encoding: ...
