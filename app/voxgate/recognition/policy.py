"""Whether a recognised speaker is allowed, and what a door may be told."""

from datetime import UTC, datetime
from typing import Any, Literal, NamedTuple

from sqlalchemy import Connection, bindparam, select

from voxgate.errors import Forbidden
from voxgate.events.schemas import Decision
from voxgate.keys.schemas import Key, Role
from voxgate.storage.prepared import Prepared
from voxgate.storage.tables import speakers
from voxgate.text import EVERYONE
from voxgate_models.utterance import Utterance


class Question(NamedTuple):
    caller: Key
    zone: str | None
    top: int = 1
    claimed_id: str | None = None
    """Set to verify, and None to identify."""
    idempotency_key: str | None = None

    @property
    def kind(self) -> Literal["identify", "verify"]:
        return "identify" if self.claimed_id is None else "verify"


class Standing(NamedTuple):
    """What policy needs to know about a speaker."""

    name: str | None
    metadata: dict[str, Any]
    enabled: bool
    valid_until: datetime | None
    zones: list[str]
    voice_revision: int

    def bar(self, zone: str | None) -> str | None:
        """Why they may not enter `zone`, if anything stops them."""
        if not self.enabled:
            return "disabled"
        if self.valid_until is not None and self.valid_until <= datetime.now(UTC):
            return "expired"
        if zone is not None and zone not in self.zones:
            return "zone"
        return None


class Outcome(NamedTuple):
    decision: Decision
    reason: str | None
    detail: dict[str, Any] | None = None

    def replayed(self) -> "Outcome":
        """Someone who is not allowed stays just that, since `replay` would show a door that their voice is known."""
        if self.decision == "match":
            return Outcome("no_match", "replay")
        return self._replace(detail={**(self.detail or {}), "replay": True})


_STANDING = Prepared(
    select(*speakers.c[Standing._fields]).where(speakers.c.id == bindparam("id")).with_for_update(read=True)
)
_UNKNOWN_VOICE = Outcome("no_match", "unknown_voice")


def hold_standing(connection: Connection, speaker_id: str) -> Standing | None:
    """Read it and hold it to the commit, so that a change to the speaker comes wholly before or after the decision."""
    row = _STANDING.first(connection, {"id": speaker_id})
    return None if row is None else Standing(*row)


def zone_in_force(caller: Key, asked: str | None) -> str | None:
    """The zone that a match must be allowed in; None admits everyone enrolled."""
    if caller.role is Role.DOOR and caller.zone != EVERYONE:
        if asked not in (None, caller.zone):
            raise Forbidden(f"This door key is for the zone {caller.zone!r}. Leave the zone parameter out.")
        return caller.zone
    return None if asked == EVERYONE else asked


def as_told_to_a_door(outcome: Outcome, utterance: Utterance, *, claimed: bool) -> Outcome:
    """Nothing in it shows whether a voice is known or an id exists."""
    if claimed and outcome.decision != "match" and outcome.reason != "replay":
        # Only an enrolled id can be `uncertain`, so a failed claim may speak of the audio alone.
        return Outcome("retry", flaw) if (flaw := utterance.flaw) else _UNKNOWN_VOICE
    return _UNKNOWN_VOICE if outcome.reason == "not_allowed" else outcome


def is_a_guess(decision: Decision, reason: str | None) -> bool:
    """Whether the try could have opened the door. Silence, noise and a word too few never can."""
    return decision != "retry" or reason == "uncertain"
