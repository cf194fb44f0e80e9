"""How much audio one request may bring. Where a setting changes a limit, this is its default."""

from dataclasses import dataclass, replace
from typing import Self

# Anyone can speak to a door, and its key sits in a device on a wall, so it may bring only what a door needs.
DOOR_BYTES, DOOR_CLIP_SECONDS, DOOR_UPLOAD_SECONDS = 12_000_000, 30, 60


@dataclass(frozen=True)
class AudioLimits:
    request_bytes: int = 100 * 2**20
    clip_seconds: float = 10 * 60
    request_clips: int = 50
    request_seconds: float = 20 * 60
    upload_stall_seconds: float = 30
    upload_seconds: float = 3600
    """For the whole body to arrive, however steadily it comes."""

    def for_door(self) -> Self:
        return replace(
            self,
            request_bytes=min(self.request_bytes, DOOR_BYTES),
            clip_seconds=min(self.clip_seconds, DOOR_CLIP_SECONDS),
            upload_seconds=DOOR_UPLOAD_SECONDS,
        )
