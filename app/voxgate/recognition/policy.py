"""Whether a recognised speaker is allowed, and what a door may be told."""

from datetime import UTC, datetime
from typing import Any, NamedTuple

from sqlalchemy import Connection, bindparam, select

from voxgate.errors import Forbidden
from voxgate.events.schemas import Decision
from voxgate.keys.schemas import Key, Role
from voxgate.storage.prepared import Prepared
from voxgate.storage.tables import speakers
from voxgate.text import EVERYONE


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


def as_told_to_a_door(outcome: Outcome, flaw: str | None, *, claimed: bool) -> Outcome:
    """Nothing in it shows whether a voice is known or an id exists."""
    if claimed and outcome.decision != "match":
        # Only an enrolled id can be `uncertain`, so a failed claim may speak of the audio alone.
        return Outcome("retry", flaw) if flaw else _UNKNOWN_VOICE
    return _UNKNOWN_VOICE if outcome.reason == "not_allowed" else outcome
