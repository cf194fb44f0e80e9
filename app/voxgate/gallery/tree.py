"""The pitch tree in the database. Placing or removing a speaker reads and writes at most three leaves."""

from sqlalchemy import ColumnElement, Select, false, func, insert, select, tuple_, update

from voxgate.events.record import Change
from voxgate.gallery.voices import READY_SECONDS, VoiceStore
from voxgate.storage.tables import speakers, subgroups, voiceprints
from voxgate_models.search.pitch_tree import Leaf, branch_of, merge_partner, merged, plant, split_to_fit, within_range

_IS_LIVE = subgroups.c.retired == false()
_ORDER = (subgroups.c.low_hz, subgroups.c.high_hz, subgroups.c.id)
_LIVE = select(*_ORDER).where(_IS_LIVE)
_UPWARD = _LIVE.order_by(*_ORDER).limit(1)
_DOWNWARD = _LIVE.order_by(*(column.desc() for column in _ORDER)).limit(1)


class StoredTree:
    """Edits the tree within one change, which has it to itself."""

    def __init__(self, change: Change, voices: VoiceStore) -> None:
        self._connection = change.connection
        self._changed_now = {"version": change.state.revision, "stamp": change.state.stamp}
        self._pitches = select(speakers.c.id, voiceprints.c.pitch_hz).join(voiceprints, voices.voiceprint_of_speaker)
        self.retrained: set[int] = set()
        """The subgroups that this change has given a new version."""

    def place(self, speaker_id: str, pitch_hz: float, current_id: int | None) -> None:
        """Put a speaker whose new voiceprint is stored into the leaf for their pitch."""
        if current_id is not None:
            leaf = self._leaf(current_id)
            if leaf.covers(pitch_hz):
                self._save(current_id, leaf)
                return
            # No merge here: an enrolment leaves all other subgroups alone.
            self._save(current_id, self._without(speaker_id, current_id))
        branch = branch_of(pitch_hz)
        found = self._first(_DOWNWARD.where(subgroups.c.low_hz <= within_range(pitch_hz)), branch)
        leaf = Leaf.whole_branch(branch, {}) if found is None else self._leaf(found)
        lower, *upper = split_to_fit(Leaf(leaf.low_hz, leaf.high_hz, {**leaf.pitches_hz, speaker_id: pitch_hz}))
        self._save(found, lower)
        for sibling in upper:
            self._save(None, sibling)

    def remove(self, speaker_id: str, subgroup_id: int) -> None:
        leaf = self._without(speaker_id, subgroup_id)
        here, position = (leaf.low_hz, leaf.high_hz, subgroup_id), tuple_(*_ORDER)
        adjacent = (_DOWNWARD.where(position < here), _UPWARD.where(position > here))
        ids = [found for query in adjacent if (found := self._first(query, leaf.branch)) is not None]
        neighbours = [self._leaf(neighbour_id) for neighbour_id in ids]
        partner = merge_partner(leaf, neighbours)
        if partner is not None:
            self._save(ids[partner], merged(leaf, neighbours[partner]))
        elif leaf.pitches_hz:
            self._save(subgroup_id, leaf)
            return
        self._retire(subgroups.c.id == subgroup_id)

    def replant(self) -> None:
        """Grow the whole tree afresh from the stored voiceprints, whose pitches a new engine may have moved."""
        self._retire(_IS_LIVE)
        self._connection.execute(update(speakers).values(subgroup_id=None))
        ready = self._connection.execute(self._pitches.where(voiceprints.c.speech_seconds >= READY_SECONDS))
        for leaf in plant(dict(ready.all())):
            self._save(None, leaf)

    def _first(self, query: Select[float, float, int], branch: int) -> int | None:
        row = self._connection.execute(query).first()
        return row.id if row is not None and branch_of(row.low_hz) == branch else None

    def _leaf(self, subgroup_id: int) -> Leaf:
        bounds = self._connection.execute(_LIVE.where(subgroups.c.id == subgroup_id)).one()
        members = self._connection.execute(self._pitches.where(speakers.c.subgroup_id == subgroup_id))
        return Leaf(bounds.low_hz, bounds.high_hz, dict(members.all()))

    def _without(self, speaker_id: str, subgroup_id: int) -> Leaf:
        self._connection.execute(update(speakers).where(speakers.c.id == speaker_id).values(subgroup_id=None))
        return self._leaf(subgroup_id)

    def _save(self, subgroup_id: int | None, leaf: Leaf) -> None:
        row = {
            **self._changed_now,
            "low_hz": leaf.low_hz,
            "high_hz": leaf.high_hz,
            "speakers": len(leaf.pitches_hz),
        }
        if subgroup_id is None:
            subgroup_id = 1 + (self._connection.scalar(select(func.max(subgroups.c.id))) or 0)
            self._connection.execute(insert(subgroups), row | {"id": subgroup_id, "retired": False})
        else:
            self._connection.execute(update(subgroups).where(subgroups.c.id == subgroup_id), row)
        newcomers = speakers.c.id.in_(list(leaf.pitches_hz)) & speakers.c.subgroup_id.is_distinct_from(subgroup_id)
        self._connection.execute(update(speakers).where(newcomers).values(subgroup_id=subgroup_id))
        self.retrained.add(subgroup_id)

    def _retire(self, which: ColumnElement[bool]) -> None:
        self._connection.execute(update(subgroups).where(which).values(retired=True, speakers=0, **self._changed_now))
