"""Take messages from the outbox and note how they fared. Every worker of every replica may do so at once."""

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from sqlalchemy import Connection, bindparam, delete, exists, select, update

from voxgate.storage.database import Database
from voxgate.storage.tables import events, keys, outbox, speakers, webhooks
from voxgate.webhooks.schemas import DecisionData, Message

# The pauses between attempts: quick while a door could still use the message, then through a night's outage.
RETRY_SECONDS: Sequence[float] = (1, 5, 30, 120, 600, 1800, 3600, 4 * 3600, 12 * 3600)
# Others leave a claimed message alone for this long. It must outlast an attempt, and delays only after a crash.
CLAIM_SECONDS = 30

_IS_DUE = outbox.c.due_at <= bindparam("now")
_WAITING = select(webhooks.c.id).where(
    ~webhooks.c.paused, exists().where(outbox.c.webhook_id == webhooks.c.id, _IS_DUE)
)
# Put together for each attempt, so the outbox itself holds nothing that erasure would have to take back.
_CONTENTS = (
    select(
        *outbox.c["event_id", "attempts"],
        *webhooks.c["url", "sealed"],
        *events.c["created_at", "kind", "decision", "reason", "speaker_id", "zone", "key_id"],
        *speakers.c["name", "metadata"],
        keys.c.name.label("key_name"),
    )
    .select_from(outbox.join(webhooks).join(events))
    .outerjoin(speakers, speakers.c.id == events.c.speaker_id)
    .outerjoin(keys, keys.c.id == events.c.key_id)
    .with_for_update(of=outbox, skip_locked=True)
)


class Delivery(NamedTuple):
    webhook_id: str
    event_id: int
    attempt: int
    """From 1."""
    url: str
    sealed_key: bytes
    message: Message

    @property
    def message_id(self) -> str:
        """With the time, because a restored database hands out event ids again."""
        return f"msg_{self.event_id}_{self.message.timestamp:%Y%m%d%H%M%S%f}"


class AttemptResult(NamedTuple):
    delivery: Delivery
    error: str | None


def waiting_webhooks(connection: Connection) -> Sequence[str]:
    return connection.scalars(_WAITING, {"now": datetime.now(UTC)}).all()


def hasten_far_retries(database: Database) -> None:
    """A retry that is further off than the longest pause was scheduled while the clock was ahead."""
    now = datetime.now(UTC)
    is_too_far = outbox.c.due_at > now + timedelta(seconds=max(RETRY_SECONDS) + CLAIM_SECONDS)
    with database.read() as connection:
        if not connection.scalar(select(exists().where(is_too_far))):
            return
    with database.write() as connection:
        connection.execute(update(outbox).where(is_too_far).values(due_at=now))


def claim(connection: Connection, webhook_id: str, most: int) -> list[Delivery]:
    """The latest first, so that a backlog does not make a fresh decision late too."""
    now, own = datetime.now(UTC), outbox.c.webhook_id == webhook_id
    due = _CONTENTS.where(own, _IS_DUE).order_by(outbox.c.due_at.desc()).limit(most)
    rows = connection.execute(due, {"now": now}).all()
    connection.execute(
        update(outbox)
        .where(own, outbox.c.event_id.in_([row.event_id for row in rows]))
        .values(attempts=outbox.c.attempts + 1, due_at=now + timedelta(seconds=CLAIM_SECONDS))
    )
    return [
        Delivery(
            webhook_id, row.event_id, row.attempts + 1, row.url, row.sealed, _message(row.created_at, row._mapping)
        )
        for row in reversed(rows)
    ]


def settle(connection: Connection, results: Sequence[AttemptResult]) -> None:
    # A webhook before its messages, and webhooks in order, so that no two transactions wait for each other.
    for delivery, error in sorted(results, key=lambda result: result.delivery.webhook_id):
        now, abandoned = datetime.now(UTC), error is not None and delivery.attempt > len(RETRY_SECONDS)
        connection.execute(
            update(webhooks)
            .where(webhooks.c.id == delivery.webhook_id)
            .values(last_attempt_at=now, last_error=error, abandoned=webhooks.c.abandoned + int(abandoned))
        )
        row = (outbox.c.webhook_id == delivery.webhook_id) & (outbox.c.event_id == delivery.event_id)
        if error is None or abandoned:
            connection.execute(delete(outbox).where(row))
        else:
            due_at = now + timedelta(seconds=RETRY_SECONDS[delivery.attempt - 1])
            connection.execute(update(outbox).where(row).values(due_at=due_at))


def _message(decided_at: datetime, contents: object) -> Message:
    data = DecisionData.model_validate(contents)
    if data.decision != "match":  # as in an answer, so that no receiver takes a claimed id for a recognised one
        data.speaker_id = data.name = data.metadata = None
    return Message(type=f"decision.{data.decision}", timestamp=decided_at, data=data)
