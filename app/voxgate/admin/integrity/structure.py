"""Faults in how the rows fit together."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import groupby, pairwise

from sqlalchemy import Connection, exists, false, func, select

from voxgate.gallery.consent import is_consent
from voxgate.gallery.voices import READY_SECONDS, VoiceStore
from voxgate.storage.tables import clips, events, metadata, speakers, subgroups, voiceprints, zones
from voxgate_models.search.pitch_tree import BRANCH_EDGES_HZ, LEAF_CAPACITY, Leaf, branch_of


def dangling_rows(connection: Connection) -> Iterator[str]:
    for table in metadata.sorted_tables:
        for reference in table.foreign_keys:
            dangles = reference.parent.is_not(None) & ~exists().where(reference.column == reference.parent)
            if count := connection.scalar(select(func.count()).select_from(table).where(dangles)):
                yield f"Table {table.name}: {count} row(s) refer to a missing row of {reference.column.table.name}."


def lost_clips(connection: Connection) -> Iterator[str]:
    """Clips that the audit trail says were enrolled and not removed, and that are gone."""
    expected: dict[str, str] = {}
    history = select(*events.c["kind", "speaker_id", "detail"]).join(speakers, speakers.c.id == events.c.speaker_id)
    history = history.where(events.c.kind.in_(["enrollment.added", "enrollment.removed"])).order_by(events.c.id)
    for kind, speaker_id, detail in connection.execute(history):
        for clip_id in detail["enrollment_ids"]:
            if kind == "enrollment.added":
                expected[clip_id] = speaker_id
            else:
                expected.pop(clip_id, None)
    for clip_id in sorted(expected.keys() - set(connection.scalars(select(clips.c.id)))):
        yield f"Speaker {expected[clip_id]!r}: clip {clip_id} was enrolled and never removed, but it is gone."


def membership_faults(connection: Connection, voices: VoiceStore) -> Iterator[str]:
    leaves = {row.id: row for row in connection.execute(select(subgroups).where(subgroups.c.retired == false()))}
    members: Counter[int] = Counter()
    placed = select(*speakers.c["id", "subgroup_id"], *voiceprints.c["speech_seconds", "pitch_hz"])
    for speaker in connection.execute(placed.outerjoin(voiceprints, voices.voiceprint_of_speaker)):
        who, leaf = f"Speaker {speaker.id!r}", leaves.get(speaker.subgroup_id)
        members[speaker.subgroup_id] += 1
        if (speaker.speech_seconds or 0) < READY_SECONDS:
            if speaker.subgroup_id is not None:
                yield f"{who}: is in subgroup {speaker.subgroup_id} without a voiceprint of enough speech."
        elif leaf is None:
            yield f"{who}: has enough speech but is in no live subgroup, so is never searched."
        elif not Leaf(leaf.low_hz, leaf.high_hz, {}).covers(speaker.pitch_hz):
            yield f"{who}: their pitch of {speaker.pitch_hz:.1f} Hz is outside subgroup {leaf.id}."
    for leaf in leaves.values():
        if leaf.speakers != members[leaf.id]:
            yield f"Subgroup {leaf.id}: counts {leaf.speakers} speaker(s) but has {members[leaf.id]}."
        if members[leaf.id] > LEAF_CAPACITY:
            yield f"Subgroup {leaf.id}: is overfull, with {members[leaf.id]} speakers where {LEAF_CAPACITY} fit."


def tiling_faults(connection: Connection) -> Iterator[str]:
    """The leaves of a branch must cover its range of pitch, with no gap and no overlap."""
    bounds = select(*subgroups.c["low_hz", "high_hz"]).where(subgroups.c.retired == false())
    ordered = connection.execute(bounds.order_by(*subgroups.c["low_hz", "high_hz"]))
    for branch, leaves in groupby(ordered, lambda leaf: branch_of(leaf.low_hz)):
        low_hz, high_hz = BRANCH_EDGES_HZ[branch : branch + 2]
        for (_, end_hz), (start_hz, _) in pairwise([(low_hz, low_hz), *leaves, (high_hz, high_hz)]):
            if end_hz != start_hz:
                yield f"Subgroups: there is a gap or an overlap between {end_hz:.1f} and {start_hz:.1f} Hz."


def zone_faults(connection: Connection) -> Iterator[str]:
    """Compare each zone's stored count with its speakers. Too low a count would lower that zone's threshold."""
    granted = connection.scalars(select(speakers.c.zones).where(speakers.c.enabled))
    actual = Counter(zone for names in granted for zone in names)
    stored: dict[str, int] = defaultdict(int, connection.execute(select(*zones.c["name", "speakers"])).all())
    for zone in sorted(actual.keys() | stored.keys()):
        if stored[zone] != actual[zone]:
            yield f"Zone {zone!r}: counts {stored[zone]} speaker(s) but has {actual[zone]}."


def missing_consent(connection: Connection) -> Iterator[str]:
    enrolled = select(*speakers.c["id", "consent"]).where(exists().where(clips.c.speaker_id == speakers.c.id))
    for speaker_id, consent in connection.execute(enrolled):
        if not is_consent(consent):
            yield f"Speaker {speaker_id!r}: has audio but no consent on record."
