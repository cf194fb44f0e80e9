"""The record of clips and fingerprints that could be neither used nor rebuilt."""

import secrets
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import NamedTuple

from sqlalchemy import Connection, delete, insert, select

from voxgate.storage.tables import set_aside


class SetAside(NamedTuple):
    speaker_id: str
    clip_id: str | None
    """None for a fingerprint from a door."""

    def __str__(self) -> str:
        what = "a door's replay fingerprint" if self.clip_id is None else f"enrollment {self.clip_id}"
        return f"{what} of {self.speaker_id!r}"


def list_set_aside(connection: Connection) -> list[SetAside]:
    rows = connection.execute(select(*set_aside.c["speaker_id", "clip_id"]).order_by(*set_aside.primary_key))
    # During a rebuild, one clip may be recorded for both engine versions.
    return list(dict.fromkeys(SetAside(*row) for row in rows))


def set_clips_aside(connection: Connection, speaker_id: str, engine_version: str, clip_ids: Sequence[str]) -> None:
    """These replace the speaker's clips that this engine version set aside before."""
    own = (set_aside.c.speaker_id == speaker_id) & (set_aside.c.engine_version == engine_version)
    connection.execute(delete(set_aside).where(own))
    for clip_id in clip_ids:
        _add(connection, speaker_id, clip_id=clip_id, engine_version=engine_version)


def note_lost_fingerprint(connection: Connection, speaker_id: str) -> None:
    _add(connection, speaker_id)


def _add(connection: Connection, speaker_id: str, **columns: str) -> None:
    row = {"speaker_id": speaker_id, "id": secrets.token_hex(8), "created_at": datetime.now(UTC)}
    connection.execute(insert(set_aside), row | columns)
