"""What a caller asks about a recording."""

from typing import Literal, NamedTuple

from voxgate.audio.limits import AudioLimits
from voxgate.keys.schemas import Key
from voxgate.settings import Settings


class Question(NamedTuple):
    caller: Key
    zone: str | None
    """As asked for. `authorise` replaces it with the zone in force."""
    top: int = 1
    claimed_id: str | None = None
    """Set to verify, and None to identify."""
    channel: int | None = None
    idempotency_key: str | None = None
    digest: str | None = None
    """Identifies a repeat of this request under its Idempotency-Key. `decide` sets it."""

    def audio_limits(self, settings: Settings) -> AudioLimits:
        return settings.audio_limits.for_door() if self.caller.is_door else settings.audio_limits

    @property
    def kind(self) -> Literal["identify", "verify"]:
        return "identify" if self.claimed_id is None else "verify"
