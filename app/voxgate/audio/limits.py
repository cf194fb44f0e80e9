"""How much audio one request may bring. These are also the defaults of the settings that change them."""

from dataclasses import dataclass


@dataclass(frozen=True)
class AudioLimits:
    request_bytes: int = 100 * 2**20
    clip_seconds: float = 10 * 60
    request_clips: int = 50
    request_seconds: float = 20 * 60
    upload_stall_seconds: float = 30
