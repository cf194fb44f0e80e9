"""A worker's copy of the gallery, which reloads only the subgroups that have moved."""

import threading
from collections.abc import Callable
from typing import NamedTuple

from sqlalchemy import Connection, bindparam, false, select

from voxgate.gallery.voices import VoiceStore
from voxgate.storage.database import Database
from voxgate.storage.prepared import Prepared
from voxgate.storage.state import State
from voxgate.storage.tables import subgroups
from voxgate_models.search.gallery import Gallery, Subgroup

_STAMPS = Prepared(select(*subgroups.c["id", "stamp"]).where(subgroups.c.retired == false()))
_SUBGROUP = Prepared(
    select(*subgroups.c["id", "version", "low_hz", "high_hz"]).where(subgroups.c.id == bindparam("id"))
)


class Snapshot(NamedTuple):
    revision: int
    gallery: Gallery


class _Copy(NamedTuple):
    """Stamps are compared, and not revisions, so that a database that was rolled back is noticed too."""

    snapshot: Snapshot
    stamp: int | None
    subgroup_stamps: dict[int, int]


class GalleryCache:
    def __init__(self, database: Database, voices: VoiceStore, current_state: Callable[[Connection], State]) -> None:
        self._database, self._voices, self._current_state = database, voices, current_state
        self._copy = _Copy(Snapshot(0, Gallery.empty()), None, {})
        self._loading = threading.Lock()

    def latest(self) -> Snapshot:
        """The gallery with every change committed before this call. One query if nothing has changed."""
        with self._database.read() as connection:
            state = self._current_state(connection)
        return self.at(state)

    def at(self, state: State) -> Snapshot:
        """The gallery as of `state`, just read from the database, or later."""
        if self._copy.stamp != state.stamp:
            with self._loading, self._database.snapshot() as connection:
                self._copy = self._caught_up(connection, self._copy)
        return self._copy.snapshot

    def _caught_up(self, connection: Connection, known: _Copy) -> _Copy:
        state, gallery = self._current_state(connection), known.snapshot.gallery
        if state.stamp == known.stamp:
            return known
        stamps = {row[0]: row[1] for row in _STAMPS.all(connection)}
        if stamps != known.subgroup_stamps:
            moved = (
                subgroup_id for subgroup_id, stamp in stamps.items() if stamp != known.subgroup_stamps.get(subgroup_id)
            )
            changed = [self._load(connection, subgroup_id) for subgroup_id in moved]
            gallery = gallery.updated(changed, known.subgroup_stamps.keys() - stamps.keys())
        return _Copy(Snapshot(state.revision, gallery), state.stamp, stamps)

    def _load(self, connection: Connection, subgroup_id: int) -> Subgroup:
        _, version, low_hz, high_hz = _SUBGROUP.one(connection, {"id": subgroup_id})
        return Subgroup.of(subgroup_id, version, low_hz, high_hz, self._voices.members(connection, subgroup_id))
