"""What one worker holds: its engine, its database, its copy of the gallery and its threads."""

from collections.abc import Iterator
from contextlib import contextmanager

from sqlalchemy import Connection

from voxgate.audio.limits import AudioLimits
from voxgate.door.replay import HeardRecordings
from voxgate.engine import build_engine
from voxgate.errors import Unavailable
from voxgate.events.record import Change, changing
from voxgate.gallery.cache import GalleryCache
from voxgate.gallery.voices import VoiceStore
from voxgate.keys.schemas import Key
from voxgate.monitoring.metrics import Metrics
from voxgate.rotation.keyring import known_secrets
from voxgate.server.overload import Lane
from voxgate.settings import Settings
from voxgate.storage.connect import open_database
from voxgate.storage.state import State, read_state
from voxgate.storage.tables import SCHEMA_VERSION
from voxgate.storage.vault import Vault

# More than one, so that a long recording does not hold up a door; few, because they share one interpreter lock.
RECOGNITION_THREADS = 3
# Apart from those, so that a bulk import cannot starve the doors.
ENROLLMENT_THREADS = 2


class NotReady(Unavailable):
    code, title = "not_ready_to_serve", "This replica is not ready"


class Service:
    def __init__(self, settings: Settings) -> None:
        """`settings` come from `server.setup.prepare`, which migrates the database and settles the encryption key."""
        assert settings.encryption_key is not None
        self.settings = settings
        self.limits = AudioLimits(
            request_bytes=settings.max_request_bytes,
            clip_seconds=settings.max_clip_seconds,
            request_clips=settings.max_request_clips,
            request_seconds=settings.max_request_seconds,
            upload_stall_seconds=settings.upload_stall_seconds,
        )
        self.engine = build_engine(settings)
        self.database = open_database(settings)
        self.vault = Vault(settings.encryption_key.get_secret_value(), lambda: known_secrets(settings))
        self.voices = VoiceStore(self.vault, self.engine.version, require_consent=settings.require_consent)
        self.gallery = GalleryCache(self.database, self.voices, self.current_state)
        self.heard = HeardRecordings(self.database, self.vault)
        self.metrics = Metrics()
        self.recent_keys: dict[str, tuple[Key, float]] = {}
        """By digest, each with the `time.monotonic` at which the database last vouched for it."""
        self.recognition_threads = Lane(RECOGNITION_THREADS, "recognition")
        self.enrollment_threads = Lane(ENROLLMENT_THREADS, "enrollment", gives_way_to=self.recognition_threads)

    def current_state(self, connection: Connection) -> State:
        """The database's state, or a 503 if its data is not what this worker can read."""
        state = read_state(connection)
        self._require_current(state)
        return state

    @contextmanager
    def change(self, caller: Key | None) -> Iterator[Change]:
        with changing(self.database, caller.id if caller else None) as change:
            self._require_current(change.state)
            if self.vault.id != change.state.vault_ids[-1]:
                raise NotReady("The database was put back to before its key changed. Restart.", retry_after_seconds=30)
            yield change

    def require_readable(self, state: State) -> None:
        if state.schema_version != SCHEMA_VERSION:
            raise NotReady("The database's schema is newer than this replica. Upgrade it.", retry_after_seconds=30)
        if not self.vault.follow(state.vault_ids, state.revision):
            raise NotReady("The encryption key has changed. Restart with the new one.", retry_after_seconds=30)

    def close(self) -> None:
        self.recognition_threads.shutdown()
        self.enrollment_threads.shutdown()
        self.database.close()

    def _require_current(self, state: State) -> None:
        self.require_readable(state)
        if state.engine_version != self.engine.version:
            raise NotReady(
                "The active models belong to another engine version. This replica is building its own, and takes "
                "over once they are complete and replicas of the other version have stopped.",
                retry_after_seconds=5,
            )
