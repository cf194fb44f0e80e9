"""The forms in which audio can be given."""

import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO, Self, TypeAlias

from voxgate_client.errors import BadArgument


@dataclass(frozen=True)
class Clip:
    """An audio file's bytes. The service finds the format itself, and uses `name` only in its messages."""

    data: bytes = field(repr=False)
    name: str = ""
    content_type: str = "application/octet-stream"

    @classmethod
    def pcm(cls, data: bytes, rate: int = 16000, channels: int = 1) -> Self:
        """Headerless 16-bit little-endian samples, as a sound card gives them."""
        return cls(bytes(data), content_type=f"audio/pcm;rate={rate};channels={channels}")


Audio: TypeAlias = bytes | bytearray | memoryview | str | os.PathLike[str] | BinaryIO | Clip
"""A file's bytes, its path, the open file, or a `Clip`."""


def read_clip(audio: Audio) -> Clip:
    """Read it whole, so that a retry sends the same bytes."""
    if isinstance(audio, Clip):
        return audio
    if isinstance(audio, bytes | bytearray | memoryview):
        return Clip(bytes(audio))
    if isinstance(audio, str | os.PathLike):
        path = Path(audio)
        try:
            return Clip(path.read_bytes(), path.name.encode(errors="replace").decode())
        except OSError as error:
            raise BadArgument(f"Cannot read {path}: {error.strerror}. Give the path of an audio file.") from error
    if hasattr(audio, "read"):
        return Clip(audio.read())
    raise TypeError(f"Audio is a file's bytes, a path, a binary file or a Clip, not {type(audio).__name__}.")
