"""Give a request that is repeated under its Idempotency-Key the answer that it got before.

Only a pointer to the event is stored, so there is no second copy of a name or an id for erasure to find.
"""

import hashlib
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from pydantic_core import to_json
from sqlalchemy import Connection, bindparam, delete, insert, select

from voxgate.audio.upload import Upload
from voxgate.events.record import Entry
from voxgate.recognition.question import Question
from voxgate.storage.prepared import Prepared
from voxgate.storage.tables import answered, events, keys
from voxgate_models.scoring.verdict import Decision

REPEAT_WINDOW = timedelta(seconds=10)
# Replicas' clocks may differ by this much. An answer from further in the future was given while a clock was ahead.
CLOCK_SKEW = timedelta(seconds=2)

_SAME_REQUEST = answered.c.digest == bindparam("digest")
_FIND = Prepared(
    select(answered.c.created_at, events.c.id, events.c.speaker_id, events.c.decision, events.c.reason)
    .outerjoin(events, events.c.id == answered.c.event_id)
    .outerjoin(keys, keys.c.id == events.c.key_id)
    .add_columns(keys.c.revoked_at)
    .where(_SAME_REQUEST)
)
_ADD = Prepared(insert(answered).returning(answered.c.event_id))


class FirstAnswer(NamedTuple):
    event_id: str
    speaker_id: str | None
    decision: Decision
    reason: str | None
    is_current: bool
    """False once the window has passed, or the event or its key is gone."""

    def stands(self, fresh: Entry) -> bool:
        """Whether to repeat this answer. A match is not repeated if the speaker has been barred or erased since."""
        still_admitted = fresh.decision == "match" and fresh.speaker_id == self.speaker_id
        return self.is_current and (self.decision != "match" or still_admitted)


def with_digest(question: Question, upload: Upload) -> Question:
    """If an Idempotency-Key was sent, add a digest that is equal only for the same keys, question and audio."""
    if not question.idempotency_key:
        return question
    asked = question.caller.id, question.idempotency_key, question.claimed_id, question.zone, question.top
    digest = hashlib.sha256(to_json([*asked, question.channel, upload.content_type]))
    digest.update(upload.data)
    return question._replace(digest=digest.hexdigest())


def first_answer(connection: Connection, digest: str | None) -> FirstAnswer | None:
    if digest is None or (row := _FIND.first(connection, {"digest": digest})) is None:
        return None
    created_at, event_id, speaker_id, decision, reason, revoked_at = row
    is_recent = -CLOCK_SKEW < datetime.now(UTC) - created_at < REPEAT_WINDOW
    is_current = event_id is not None and revoked_at is None and is_recent
    return FirstAnswer(str(event_id), speaker_id, decision, reason, is_current)


def remember(connection: Connection, digest: str, event_id: str, *, replacing: FirstAnswer | None) -> None:
    if replacing:
        connection.execute(delete(answered).where(_SAME_REQUEST), {"digest": digest})
    _ADD.one(connection, {"digest": digest, "event_id": int(event_id), "created_at": datetime.now(UTC)})
