"""Refuse a recording that has been heard before, by the fingerprints of enrolled clips and of earlier door matches."""

import secrets
from datetime import UTC, datetime

from sqlalchemy import Connection, bindparam, insert, select

from voxgate.events.record import Entry
from voxgate.keys.schemas import Key
from voxgate.storage.database import Database
from voxgate.storage.prepared import Prepared
from voxgate.storage.tables import fingerprints
from voxgate.storage.vault import Vault
from voxgate_models.arrays import Samples
from voxgate_models.fingerprint import Fingerprint

_OF_SPEAKER = Prepared(
    select(fingerprints.c.id, fingerprints.c.sealed).where(fingerprints.c.speaker_id == bindparam("speaker_id"))
)
_ADD = Prepared(insert(fingerprints).returning(fingerprints.c.id))


def fingerprint_to_check(caller: Key, entry: Entry, samples: Samples) -> Fingerprint | None:
    """Only a voice that matched at a door is checked. Call this before the transaction, because it takes time."""
    return Fingerprint.of(samples) if caller.is_door and entry.decision == "match" else None


def refuse_if_replayed(
    database: Database, connection: Connection, vault: Vault, entry: Entry, probe: Fingerprint
) -> Entry:
    """Store the fingerprint if it is new. Of two concurrent requests with one recording, the second is a replay."""
    speaker_id = entry.speaker_id
    assert speaker_id is not None
    database.take_turn(connection, f"recordings {speaker_id}")
    rows = _OF_SPEAKER.all(connection, {"speaker_id": speaker_id})
    earlier = b"".join([vault.open(sealed, fingerprints, speaker_id, row_id) for row_id, sealed in rows])
    if not probe.repeats([Fingerprint.from_bytes(earlier)]):
        store_fingerprint(connection, vault, speaker_id, probe)
        return entry
    if entry.decision == "match":
        return entry._replace(decision="no_match", reason="replay")
    # A barred speaker keeps the reason `not_allowed`, because `replay` would show the door that the voice is known.
    return entry._replace(detail={**(entry.detail or {}), "replay": True})


def store_fingerprint(
    connection: Connection, vault: Vault, speaker_id: str, fingerprint: Fingerprint, clip_id: str | None = None
) -> None:
    row_id = secrets.token_hex(8)
    sealed = vault.seal(fingerprint.to_bytes(), fingerprints, speaker_id, row_id)
    row = {"speaker_id": speaker_id, "id": row_id, "clip_id": clip_id, "sealed": sealed}
    _ADD.one(connection, row | {"created_at": datetime.now(UTC)})
