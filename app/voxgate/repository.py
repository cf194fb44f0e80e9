"""A worker's access to the stored data, with the checks that this worker is able to read and write it.

Replicas share one database, and another one may migrate it, rotate its encryption key or switch its engine version.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

from sqlalchemy import Connection

from voxgate.errors import Unavailable
from voxgate.events.record import Change, changing
from voxgate.gallery.voices import VoiceStore
from voxgate.keys.schemas import Key
from voxgate.settings import Settings
from voxgate.storage.connect import open_database
from voxgate.storage.database import Database
from voxgate.storage.keyring import known_secrets
from voxgate.storage.state import State, read_state
from voxgate.storage.tables import SCHEMA_VERSION
from voxgate.storage.vault import Vault


class NotReady(Unavailable):
    code, title = "not_ready_to_serve", "This replica is not ready"


class OtherEngineActive(NotReady):
    def __init__(self, active_version: str | None) -> None:
        super().__init__(
            "The models are being rebuilt from the stored audio for this replica's engine. It takes over once they "
            "are complete and replicas of the other version have stopped. GET /v1/status shows the progress.",
            retry_after_seconds=5,
        )
        self.active_version = active_version


@dataclass(frozen=True)
class Repository:
    database: Database
    vault: Vault
    voices: VoiceStore

    @classmethod
    def open(cls, settings: Settings, engine_version: str) -> "Repository":
        """`settings` come from `server.setup.prepare`, which migrates the database and settles the encryption key."""
        assert settings.encryption_key is not None
        vault = Vault(settings.encryption_key.get_secret_value(), lambda: known_secrets(settings))
        voices = VoiceStore(vault, engine_version, require_consent=settings.require_consent)
        return cls(open_database(settings), vault, voices)

    def current_state(self, connection: Connection) -> State:
        """The database's state. Raises a 503 if its schema, encryption key or engine version is not this worker's."""
        state = read_state(connection)
        self.require_readable(state)
        self.require_own_models(state)
        return state

    @contextmanager
    def change(self, caller: Key | None) -> Iterator[Change]:
        """A write transaction whose events are credited to `caller`, or to the server itself for None."""
        with changing(self.database, caller.id if caller else None) as change:
            self.require_readable(change.state)
            if self.vault.id != change.state.vault_ids[-1]:
                raise NotReady("The database was put back to before its key changed. Restart.", retry_after_seconds=30)
            yield change

    def require_readable(self, state: State) -> None:
        """Check the schema and the encryption key, but not the engine version, which differs during a rebuild."""
        if state.schema_version != SCHEMA_VERSION:
            raise NotReady("The database's schema is newer than this replica. Upgrade it.", retry_after_seconds=30)
        if not self.vault.follow(state.vault_ids, state.revision):
            raise NotReady("The encryption key has changed. Restart with the new one.", retry_after_seconds=30)

    def require_own_models(self, state: State) -> None:
        """Needed before a voiceprint is read or trained. Everything else goes on working during a rebuild."""
        if state.engine_version != self.voices.version:
            raise OtherEngineActive(state.engine_version)

    def for_engine(self, engine_version: str | None) -> "Repository":
        """The same data, with the summaries and voiceprints of that engine version."""
        if engine_version in (None, self.voices.version):
            return self
        voices = VoiceStore(self.vault, str(engine_version), require_consent=self.voices.require_consent)
        return replace(self, voices=voices)

    def close(self) -> None:
        self.database.close()
