"""Whether a speaker who has been recognised may enter."""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any, NamedTuple

from sqlalchemy import Connection, bindparam, select

from voxgate.events.record import Entry
from voxgate.storage.database import Database
from voxgate.storage.prepared import Prepared
from voxgate.storage.tables import speakers


class Member(NamedTuple):
    """The columns of a speaker that a decision needs."""

    name: str | None
    metadata: dict[str, Any]
    enabled: bool
    valid_until: datetime | None
    consent: object
    zones: list[str]
    voice_revision: int


_MEMBER = Prepared(
    select(*speakers.c[Member._fields]).where(speakers.c.id == bindparam("id")).with_for_update(read=True)
)


def lock_member(connection: Connection, speaker_id: str) -> Member | None:
    """The row stays locked until the commit, so a change to the speaker comes wholly before or after the decision."""
    row = _MEMBER.first(connection, {"id": speaker_id})
    return None if row is None else Member(*row)


def refuse_if_barred(entry: Entry, member: Member) -> Entry:
    """Turn a match into `not_allowed` if the speaker is disabled, has expired, refuses consent or lacks the zone."""
    if entry.decision == "match" and (because := _why_barred(member, entry.zone)):
        return entry._replace(decision="no_match", reason="not_allowed", detail={"because": because})
    return entry


def retired_twin(database: Database, twins: Sequence[str]) -> str | None:
    """Of one person's two ids, one that is disabled or expired. It must not keep the other from being named."""
    for speaker_id in reversed(twins):
        with database.read() as connection:
            member = lock_member(connection, speaker_id)
        if member and _why_barred(member, None) in ("disabled", "expired"):
            return speaker_id
    return None


def _why_barred(member: Member, zone: str | None) -> str | None:
    if not member.enabled:
        return "disabled"
    if member.valid_until is not None and member.valid_until <= datetime.now(UTC):
        return "expired"
    if member.consent is False:
        return "consent"
    if zone is not None and zone not in member.zones:
        return "zone"
    return None
