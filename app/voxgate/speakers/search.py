"""Read speakers, one or a page at a time."""

import unicodedata
from collections import defaultdict
from typing import Any

from pydantic import TypeAdapter
from sqlalchemy import Connection, Row, select

from voxgate.errors import NotFound
from voxgate.gallery.consent import is_consent
from voxgate.paging import Page, page_of, read_cursor
from voxgate.speakers.schemas import Details, Enrollment, Speaker, SpeakerQuery
from voxgate.storage.tables import clips, speakers, state, summaries, voiceprints
from voxgate.text import SpeakerId

# Accuracy gains little from more enrolment speech than this.
WANTED_SECONDS = 20.0

_POSITION: TypeAdapter[str] = TypeAdapter(SpeakerId)
# Speakers are described by the active models, which during a rebuild are not this worker's.
_ACTIVE = select(state.c.engine_version).scalar_subquery()
_SUMMARY = (summaries.c.clip_id == clips.c.id) & (summaries.c.engine_version == _ACTIVE)
_VOICEPRINT = (voiceprints.c.speaker_id == speakers.c.id) & (voiceprints.c.engine_version == _ACTIVE)

SpeakerRow = Row[*tuple[Any, ...]]


class UnknownSpeaker(NotFound):
    def __init__(self, speaker_id: str) -> None:
        super().__init__(f"There is no speaker {speaker_id!r}. Check the id, or enrol them first.")


def searchable(*texts: str | None) -> str:
    """Folded here, because SQLite ignores letter case in ASCII only."""
    return unicodedata.normalize("NFKC", "\n".join(filter(None, texts))).casefold()


def find_row(connection: Connection, speaker_id: str) -> SpeakerRow | None:
    return connection.execute(select(speakers).where(speakers.c.id == speaker_id)).first()


def require_row(connection: Connection, speaker_id: str) -> SpeakerRow:
    if (row := find_row(connection, speaker_id)) is None:
        raise UnknownSpeaker(speaker_id)
    return row


def get_speaker(connection: Connection, speaker_id: str) -> Speaker:
    if not (found := _describe(connection, [speaker_id])):
        raise UnknownSpeaker(speaker_id)
    return found[0]


def list_speakers(connection: Connection, query: SpeakerQuery) -> Page[Speaker]:
    ids = select(speakers.c.id).order_by(speakers.c.id).limit(query.limit + 1)
    if query.cursor:
        ids = ids.where(speakers.c.id > read_cursor(query.cursor, _POSITION))
    if query.q:
        ids = ids.where(speakers.c.search_text.contains(searchable(query.q), autoescape=True))
    found = _describe(connection, list(connection.scalars(ids)))
    return page_of(found, query.limit, lambda speaker: speaker.speaker_id)


def _describe(connection: Connection, ids: list[str]) -> list[Speaker]:
    enrollments = defaultdict(list)
    for clip in connection.execute(
        select(clips.c.speaker_id, clips.c.id, clips.c.seconds, clips.c.created_at, summaries.c.speech_seconds)
        .select_from(clips)
        .outerjoin(summaries, _SUMMARY)  # a clip that was set aside may have none
        .where(clips.c.speaker_id.in_(ids))
        .order_by(clips.c.position)
    ):
        seconds = {"seconds": round(clip.seconds, 2), "speech_seconds": round(clip.speech_seconds or 0.0, 2)}
        enrollments[clip.speaker_id].append(Enrollment(id=clip.id, created_at=clip.created_at, **seconds))
    rows = connection.execute(
        select(speakers, voiceprints.c.speech_seconds, voiceprints.c.pitch_hz)
        .select_from(speakers)
        .outerjoin(voiceprints, _VOICEPRINT)
        .where(speakers.c.id.in_(ids))
        .order_by(speakers.c.id)
    )
    return [_speaker(row, enrollments[row.id]) for row in rows]


def _speaker(row: SpeakerRow, enrollments: list[Enrollment]) -> Speaker:
    speech_seconds = round(row.speech_seconds or 0.0, 2)
    return Speaker(
        speaker_id=row.id,
        status="enrolling" if row.subgroup_id is None else "ready",
        speech_seconds=speech_seconds,
        speech_seconds_wanted=round(max(0.0, WANTED_SECONDS - speech_seconds), 2),
        pitch_hz=row.pitch_hz,
        subgroup=row.subgroup_id,
        has_consent=is_consent(row.consent),
        created_at=row.created_at,
        enrollments=enrollments,
        **{field: getattr(row, field) for field in Details.model_fields},
    )
