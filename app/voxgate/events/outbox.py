"""Queue a decision for the webhooks, in the transaction that records it."""

from collections.abc import Callable
from typing import Any

from sqlalchemy import BigInteger, Connection, bindparam, event, exists, insert, literal, or_, select
from sqlalchemy.pool import ConnectionPoolEntry

from voxgate.storage.database import Database
from voxgate.storage.prepared import Prepared
from voxgate.storage.tables import Moment, outbox, webhooks

ANY_WEBHOOK = exists().select_from(webhooks)

_QUEUED = "voxgate.queued"
_SUBSCRIBERS = (
    select(bindparam("event", type_=BigInteger), webhooks.c.id, literal(0), bindparam("created_at", type_=Moment))
    .where(*(or_(webhooks.c[name].is_(None), webhooks.c[name] == bindparam(name)) for name in ("decision", "zone")))
    .with_for_update(read=True, key_share=True)  # or one that is being deleted would fail the decision
)
_QUEUE = Prepared(
    insert(outbox)
    .from_select(["event_id", "webhook_id", "attempts", "due_at"], _SUBSCRIBERS)
    .returning(outbox.c.webhook_id)
)


def queue(connection: Connection, event_id: int, values: dict[str, Any]) -> None:
    """`values` are the event's."""
    if _QUEUE.first(connection, values | {"event": event_id}):
        connection.info[_QUEUED] = True


def when_queued(database: Database, wake: Callable[[], None]) -> None:
    """Have `wake` called after each transaction of this process that queued something."""

    @event.listens_for(database.engine, "checkin")
    def after_use(_driver: object, entry: ConnectionPoolEntry) -> None:
        if entry.info.pop(_QUEUED, False):
            wake()
