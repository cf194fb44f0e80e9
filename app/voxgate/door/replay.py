"""Refuse a recording that has been heard before, by the fingerprints of enrolled clips and of earlier door matches."""

import secrets
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from typing import Any, NamedTuple

from sqlalchemy import Connection, bindparam, insert, select, update

from voxgate.events.record import Entry
from voxgate.keys.schemas import Key
from voxgate.storage.database import Database
from voxgate.storage.prepared import Prepared
from voxgate.storage.tables import fingerprints
from voxgate.storage.vault import Vault
from voxgate_models.features.speech import Speech
from voxgate_models.replay.fingerprint import Fingerprint
from voxgate_models.replay.query import ReplayQuery

_IS_SPEAKERS = fingerprints.c.speaker_id == bindparam("speaker_id")
_ROWS = Prepared(select(fingerprints.c.id, fingerprints.c.sealed).where(_IS_SPEAKERS))
_IDS = Prepared(select(fingerprints.c.id).where(_IS_SPEAKERS))
_ADD = Prepared(insert(fingerprints).returning(fingerprints.c.id))


class ReplaySearch(NamedTuple):
    """The result of comparing a probe with the fingerprints that its speaker had at the time."""

    probe: ReplayQuery
    searched_ids: frozenset[str]
    found: bool


def search_for_replay(
    database: Database, vault: Vault, caller: Key, entry: Entry, speech: Speech
) -> ReplaySearch | None:
    """Only a voice that matched at a door is checked. Call this before the transaction, because it takes time."""
    if not caller.is_door or entry.decision != "match":
        return None
    assert entry.speaker_id is not None
    with database.read() as connection:
        rows = _ROWS.all(connection, {"speaker_id": entry.speaker_id})
    probe = ReplayQuery.of(speech.own_samples())  # without other people, or a chime that every recording shares
    found = probe.repeats(_opened(vault, entry.speaker_id, rows))
    return ReplaySearch(probe, frozenset(row_id for row_id, _ in rows), found)


def refuse_if_replayed(
    database: Database, connection: Connection, vault: Vault, entry: Entry, search: ReplaySearch
) -> Entry:
    """Store the fingerprint if it is new. Of two concurrent requests with one recording, the second is a replay."""
    speaker_id = entry.speaker_id
    assert speaker_id is not None
    database.take_turn(connection, f"recordings {speaker_id}")
    if not search.found and not search.probe.repeats(_stored_since(search, connection, vault, speaker_id)):
        store_fingerprint(connection, vault, speaker_id, search.probe.fingerprint)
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


def renew_fingerprint(connection: Connection, clip_id: str) -> None:
    """Call this before deleting a clip, so that its fingerprint expires `replay_days` from now, not from enrolment."""
    connection.execute(
        update(fingerprints).where(fingerprints.c.clip_id == clip_id).values(created_at=datetime.now(UTC))
    )


def _stored_since(search: ReplaySearch, connection: Connection, vault: Vault, speaker_id: str) -> list[Fingerprint]:
    """The fingerprints that concurrent requests have added since the search. Usually there are none."""
    speaker = {"speaker_id": speaker_id}
    new_ids = {row_id for (row_id,) in _IDS.all(connection, speaker)} - search.searched_ids
    if not new_ids:
        return []
    return _opened(vault, speaker_id, (row for row in _ROWS.all(connection, speaker) if row[0] in new_ids))


def _opened(vault: Vault, speaker_id: str, rows: Iterable[Sequence[Any]]) -> list[Fingerprint]:
    return [Fingerprint.from_bytes(vault.open(sealed, fingerprints, speaker_id, row_id)) for row_id, sealed in rows]
