"""The fingerprints of each speaker's enrolled clips, and of what doors have recognised them by."""

import secrets
from datetime import UTC, datetime

from sqlalchemy import Connection, bindparam, insert, select

from voxgate.storage.database import Database
from voxgate.storage.prepared import Prepared
from voxgate.storage.tables import fingerprints
from voxgate.storage.vault import Vault
from voxgate_models.fingerprint import Fingerprint

_OF_SPEAKER = Prepared(
    select(fingerprints.c.id, fingerprints.c.sealed).where(fingerprints.c.speaker_id == bindparam("speaker_id"))
)
_ADD = Prepared(insert(fingerprints).returning(fingerprints.c.id))


class HeardRecordings:
    def __init__(self, database: Database, vault: Vault) -> None:
        self._database, self._vault = database, vault

    def add_if_new(self, connection: Connection, speaker_id: str, probe: Fingerprint) -> bool:
        """False for a replay. Of two transactions with the same recording, the second sees the first's."""
        self._database.take_turn(connection, f"recordings {speaker_id}")
        rows = _OF_SPEAKER.all(connection, {"speaker_id": speaker_id})
        earlier = b"".join([self._vault.open(sealed, fingerprints, speaker_id, row_id) for row_id, sealed in rows])
        if probe.repeats([Fingerprint.from_bytes(earlier)]):
            return False
        self.add(connection, speaker_id, probe)
        return True

    def add(self, connection: Connection, speaker_id: str, heard: Fingerprint, clip_id: str | None = None) -> None:
        row_id = secrets.token_hex(8)
        sealed = self._vault.seal(heard.to_bytes(), fingerprints, speaker_id, row_id)
        row = {"speaker_id": speaker_id, "id": row_id, "clip_id": clip_id, "sealed": sealed}
        _ADD.one(connection, row | {"created_at": datetime.now(UTC)})
