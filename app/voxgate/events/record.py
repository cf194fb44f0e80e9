"""Write to the audit trail, in the transaction that does what the event describes."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any, Literal, NamedTuple

from sqlalchemy import Connection, bindparam, insert, select, update

from voxgate.errors import Unauthorized
from voxgate.events.outbox import ANY_WEBHOOK, queue
from voxgate.storage.database import Database
from voxgate.storage.prepared import Prepared
from voxgate.storage.state import State, advance
from voxgate.storage.tables import events, keys
from voxgate_models.scoring.verdict import Decision

Kind = Literal[
    "identify",
    "verify",
    "speaker.created",
    "speaker.updated",
    "speaker.deleted",
    "enrollment.added",
    "enrollment.removed",
    "key.created",
    "key.revoked",
    "lockout.started",
    "lockout.cleared",
    "models.rebuilt",
    "speaker.exported",
    "speaker.mended",
    "webhook.created",
    "webhook.updated",
    "webhook.deleted",
    "events.expired",
    "encryption.rotated",
    "backup.restored",
]
# After one of these, the database's files are scrubbed.
ERASURES: frozenset[Kind] = frozenset({"speaker.deleted", "enrollment.removed"})


class Entry(NamedTuple):
    """What an event says. `detail` must hold nothing that identifies a person: erasure does not look there."""

    kind: Kind
    speaker_id: str | None = None
    zone: str | None = None
    decision: Decision | None = None
    reason: str | None = None
    score: float | None = None
    threshold: float | None = None
    detail: dict[str, Any] | None = None


_LIVE_KEY = select(keys.c.id).where(keys.c.id == bindparam("by_key"), keys.c.revoked_at.is_(None))
_GIVEN = {name: bindparam(name, type_=events.c[name].type) for name in ("created_at", *Entry._fields)}
_INSERT = Prepared(
    insert(events)
    .values(key_id=_LIVE_KEY.scalar_subquery(), **_GIVEN)
    .returning(events.c.id, events.c.key_id, ANY_WEBHOOK.label("any_webhook"))
)


def record(connection: Connection, key_id: str | None, entry: Entry) -> str:
    """Add an event and return its id. `key_id` is None for what is done on the server itself.

    This also checks the key once more: if it was revoked during the request, the transaction is rolled back.
    """
    values = entry._asdict() | {"by_key": key_id, "created_at": datetime.now(UTC)}
    event_id, live_key_id, any_webhook = _INSERT.one(connection, values)
    if live_key_id != key_id:
        raise Unauthorized("This key has been revoked. Ask an admin for a new one.")
    if any_webhook and entry.kind in ("identify", "verify"):
        queue(connection, event_id, values)
    return str(event_id)


def pseudonymise(connection: Connection, speaker_id: str) -> str:
    """Replace a person's id in their events with one random token, and return it."""
    token = f"erased-{secrets.token_hex(8)}"
    connection.execute(update(events).where(events.c.speaker_id == speaker_id).values(speaker_id=token))
    return token


@dataclass(frozen=True)
class Change:
    """A write transaction that holds the lock on the state row, so no other change runs beside it."""

    connection: Connection
    state: State
    key_id: str | None
    recorded: set[Kind] = field(default_factory=set)

    def record(self, entry: Entry) -> str:
        self.recorded.add(entry.kind)
        return record(self.connection, self.key_id, entry)


@contextmanager
def changing(database: Database, key_id: str | None = None) -> Iterator[Change]:
    with database.write() as connection:
        yield (change := Change(connection, advance(connection), key_id))
    if change.recorded & ERASURES:
        database.scrub()
