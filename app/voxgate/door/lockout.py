"""Make a door wait after repeated failures, so that a stranger cannot try until they are lucky."""

import math
from datetime import UTC, datetime, timedelta
from typing import NamedTuple, Self

from sqlalchemy import Connection, bindparam, delete, insert, select, update

from voxgate.errors import Problem
from voxgate.events.record import Entry, record
from voxgate.keys.schemas import Key
from voxgate.settings import Settings
from voxgate.storage.database import Database
from voxgate.storage.prepared import Prepared
from voxgate.storage.tables import lockouts

IDENTIFICATION = ""
"""The `speaker_id` of the tally for identification. A real id is never empty."""


class LockedOut(Problem):
    status, code, title = 429, "locked_out", "Too many tries have failed"


class Tally(NamedTuple):
    """The recent failures of identification, or of one claimed id, at one door."""

    failures: int = 0
    wait_seconds: float = 0
    """The length of the last lock-out; 0 if there has been none."""
    locked_until: datetime = datetime.min.replace(tzinfo=UTC)

    def after_failure(self, settings: Settings, now: datetime) -> Self:
        if self.failures + 1 < settings.lockout_failures:
            return self._replace(failures=self.failures + 1)
        wait_seconds = max(settings.lockout_seconds, min(2 * self.wait_seconds, settings.lockout_max_seconds))
        return type(self)(self.failures + 1, wait_seconds, now + timedelta(seconds=wait_seconds))

    def after_match(self, settings: Settings) -> Self:
        """A match resets the failures. After a lock-out it forgives only one, and the next wait still doubles."""
        return self._replace(failures=min(self.failures, settings.lockout_failures) - 1 if self.wait_seconds else 0)

    def seconds_left(self) -> int:
        return max(0, math.ceil((self.locked_until - datetime.now(UTC)).total_seconds()))

    def ends_too_late(self, now: datetime) -> bool:
        """Whether more is left than the whole wait, as it is if the clock was ahead when the wait began."""
        return self.locked_until > now + timedelta(seconds=self.wait_seconds)

    def require_open(self) -> None:
        if seconds := self.seconds_left():
            advice = f"Try again in {seconds} s, or ask an admin to clear this key's lock-outs."
            raise LockedOut(f"Too many tries have failed at this door. {advice}", retry_after_seconds=seconds)


_ROW = (lockouts.c.key_id == bindparam("key_id")) & (lockouts.c.speaker_id == bindparam("speaker_id"))
_READ = Prepared(select(*lockouts.c[Tally._fields]).where(_ROW, lockouts.c.expires_at > bindparam("now")))
_WRITE = Prepared(insert(lockouts).returning(lockouts.c.failures))
_DELETE = delete(lockouts).where(_ROW)


def read_tally(connection: Connection, caller: Key, claimed_id: str | None) -> Tally:
    """Only door keys have tallies. A claimed id that does not exist has one too, so lock-outs do not reveal ids."""
    if not caller.is_door:
        return Tally()
    return Tally(*_READ.first(connection, _row(caller, claimed_id) | {"now": datetime.now(UTC)}) or ())


def count_try(
    connection: Connection, settings: Settings, caller: Key, claimed_id: str | None, tally: Tally, told: Entry
) -> None:
    """Add one try to `tally`, which this transaction read after `take_turn_at`.

    It counts what the door was told and not the true reason, so that a lock-out reveals no more than the answers do.
    """
    matched = told.decision == "match"
    if not caller.is_door or not _was_scored(told) or (matched and not tally.failures):
        return
    now, row = datetime.now(UTC), _row(caller, claimed_id)
    tally = tally.after_match(settings) if matched else tally.after_failure(settings, now)
    connection.execute(_DELETE, row)
    if tally.failures:
        expires_at = max(now, tally.locked_until) + timedelta(seconds=settings.lockout_forget_seconds)
        _WRITE.one(connection, row | tally._asdict() | {"expires_at": expires_at})
    if tally.locked_until > now:
        detail = {"failures": tally.failures, "seconds": tally.wait_seconds}
        record(connection, caller.id, Entry("lockout.started", claimed_id, caller.zone, detail=detail))


def correct_for_clock(database: Database, settings: Settings) -> None:
    """Tallies that were written while the clock was ahead start their wait, and their time to be forgotten, now."""
    now, forget = datetime.now(UTC), timedelta(seconds=settings.lockout_forget_seconds)
    with database.read() as connection:
        rows = connection.execute(select(lockouts).where(lockouts.c.expires_at > now + forget)).all()
    for row in rows:
        latest_end = now + timedelta(seconds=row.wait_seconds)
        if row.expires_at > latest_end + forget:
            same = (lockouts.c[name] == row._mapping[name] for name in ("key_id", "speaker_id", "expires_at"))
            corrected = {"locked_until": min(row.locked_until, latest_end), "expires_at": latest_end + forget}
            with database.write() as connection:
                connection.execute(update(lockouts).where(*same).values(corrected))


def take_turn_at(database: Database, connection: Connection, key_id: str) -> None:
    """Tries at one door are concluded one at a time, so that parallel requests cannot exceed the allowed failures."""
    database.take_turn(connection, f"door {key_id}")


def _was_scored(told: Entry) -> bool:
    """All but silence is scored. A try that did not count, however short or noisy, would be a free guess."""
    return told.reason != "no_speech"


def _row(door: Key, claimed_id: str | None) -> dict[str, str]:
    return {"key_id": door.id, "speaker_id": claimed_id or IDENTIFICATION}
