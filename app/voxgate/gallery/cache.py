"""A worker's copy of the gallery, which reloads only the subgroups that have moved."""

import threading
from collections.abc import Callable
from typing import NamedTuple

from sqlalchemy import Connection, bindparam, select

from voxgate.gallery.voices import VoiceStore
from voxgate.storage.database import Database
from voxgate.storage.state import State
from voxgate.storage.tables import subgroups
from voxgate_models.gallery import Gallery, Subgroup

_MOVED = select(subgroups).where(subgroups.c.version > bindparam("revision"))


class Snapshot(NamedTuple):
    revision: int
    gallery: Gallery


class GalleryCache:
    def __init__(self, database: Database, voices: VoiceStore, current_state: Callable[[Connection], State]) -> None:
        self._database, self._voices, self._current_state = database, voices, current_state
        self._snapshot = Snapshot(0, Gallery.empty())
        self._loading = threading.Lock()

    def latest(self) -> Snapshot:
        """The gallery with every change committed before this call. One query if nothing has changed."""
        with self._database.read() as connection:
            revision = self._current_state(connection).revision
        return self.at(revision)

    def at(self, revision: int) -> Snapshot:
        """The gallery at `revision`, just read from the database, or later."""
        if self._snapshot.revision != revision:
            with self._loading, self._database.snapshot() as connection:
                self._snapshot = self._caught_up(connection, self._snapshot)
        return self._snapshot

    def _caught_up(self, connection: Connection, known: Snapshot) -> Snapshot:
        revision = self._current_state(connection).revision
        if revision < known.revision:  # the database was put back to an earlier copy
            known = Snapshot(0, Gallery.empty())
        moved = connection.execute(_MOVED, {"revision": known.revision}).all()
        if not moved:
            return Snapshot(revision, known.gallery)
        changed = [
            Subgroup.of(row.id, row.version, row.low_hz, row.high_hz, self._voices.members(connection, row.id))
            for row in moved
            if not row.retired
        ]
        removed = [row.id for row in moved if row.retired and row.id in known.gallery.subgroups]
        return Snapshot(revision, known.gallery.updated(changed, removed))
