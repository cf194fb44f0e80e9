"""A clip's bytes, before they are decoded."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Upload:
    data: bytes = field(repr=False)
    label: str = "The clip"
    """Names the clip at the start of a message: 'Clip 2 (monday.wav)'."""
    content_type: str = ""
    number: int | None = None
    """Its place in a multipart form, from 1. None if it was the whole body."""
