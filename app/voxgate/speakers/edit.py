"""Create, change and erase speakers."""

from datetime import UTC, datetime
from typing import Any

from pydantic_core import to_jsonable_python
from sqlalchemy import bindparam, delete, exists, insert, select, update

from voxgate.door.zones import recount_zones
from voxgate.errors import Forbidden
from voxgate.events.record import Change, Entry, pseudonymise
from voxgate.gallery.consent import ConsentRequired, is_consent
from voxgate.gallery.tree import StoredTree
from voxgate.gallery.voices import VoiceStore
from voxgate.keys.schemas import Key, Role
from voxgate.repository import Repository
from voxgate.speakers.schemas import Details, Speaker
from voxgate.speakers.search import SpeakerRow, find_row, get_speaker, require_row, searchable
from voxgate.storage.tables import PERSONAL_TABLES, clips, events, speakers

ENROLLER_FIELDS = {"name", "consent"}
# The audit trail keeps the values of these. Of the rest, which may identify a person, it keeps only that they changed.
AUDITED_FIELDS = {"zones", "enabled", "valid_until"}
# A PUT that leaves one of these out keeps it, because its default would lift a bar.
BARRING_FIELDS = {"enabled", "valid_until", "consent"}

_HAS_AUDIO = select(exists().where(clips.c.speaker_id == bindparam("id")))


def put_speaker(repository: Repository, caller: Key, speaker_id: str, details: Details) -> tuple[Speaker, bool]:
    """Create the speaker, or replace every detail that the caller may set. Also says whether they are new."""
    fields = _settable(caller, details) - (BARRING_FIELDS - details.model_fields_set)
    with repository.change(caller) as change:
        if (row := find_row(change.connection, speaker_id)) is None:
            create_speaker(change, speaker_id, details)
        else:
            _update(change, repository.voices, caller, row, details.model_dump(include=fields))
        return get_speaker(change.connection, speaker_id), row is None


def patch_speaker(repository: Repository, caller: Key, speaker_id: str, details: Details) -> Speaker:
    fields = _settable(caller, details) & details.model_fields_set
    with repository.change(caller) as change:
        _update(
            change,
            repository.voices,
            caller,
            require_row(change.connection, speaker_id),
            details.model_dump(include=fields),
        )
        return get_speaker(change.connection, speaker_id)


def create_speaker(change: Change, speaker_id: str, details: Details) -> None:
    values = details.model_dump()
    own = {"id": speaker_id, "search_text": searchable(speaker_id, details.name), "created_at": datetime.now(UTC)}
    change.connection.execute(insert(speakers), values | own | {"voice_revision": 0})
    recount_zones(change.connection, None, values)
    change.record(Entry("speaker.created", speaker_id, detail=_audited(details.model_dump(exclude_defaults=True))))


def erase_speaker(repository: Repository, change: Change, speaker_id: str, reason: str | None = None) -> None:
    row = require_row(change.connection, speaker_id)
    if row.subgroup_id is not None:
        active = repository.for_engine(change.state.engine_version)
        StoredTree(change, active.voices).remove(speaker_id, row.subgroup_id)
    recount_zones(change.connection, row._asdict(), None)
    # This waits for decisions about them that are being written, so the next step finds those events too.
    change.connection.execute(delete(speakers).where(speakers.c.id == speaker_id))
    for table in PERSONAL_TABLES:
        if table is not events:
            change.connection.execute(delete(table).where(table.c.speaker_id == speaker_id))
    change.record(Entry("speaker.deleted", pseudonymise(change.connection, speaker_id), reason=reason))


def delete_speaker(repository: Repository, caller: Key, speaker_id: str) -> None:
    with repository.change(caller) as change:
        erase_speaker(repository, change, speaker_id)


def _settable(caller: Key, details: Details) -> set[str]:
    if caller.role is Role.ADMIN:
        return set(Details.model_fields)
    if refused := details.model_fields_set - ENROLLER_FIELDS:
        raise Forbidden(f"An enroller may set only name and consent. Ask an admin to set {', '.join(sorted(refused))}.")
    return ENROLLER_FIELDS


def _update(change: Change, voices: VoiceStore, caller: Key, row: SpeakerRow, values: dict[str, Any]) -> None:
    before = row._asdict()
    after = before | values
    _check_consent(change, voices, caller, row, after["consent"])
    stored = values | {"search_text": searchable(row.id, after["name"])}
    change.connection.execute(update(speakers).where(speakers.c.id == row.id), stored)
    recount_zones(change.connection, before, after)
    changed = {field: value for field, value in values.items() if value != before[field]}
    change.record(Entry("speaker.updated", row.id, detail=_audited(changed)))


def _check_consent(change: Change, voices: VoiceStore, caller: Key, row: SpeakerRow, consent: object) -> None:
    if consent is False:
        return  # a refusal is always recorded, and bars them at once
    if row.consent is False and caller.role is not Role.ADMIN:
        raise Forbidden("They have refused or withdrawn consent, and only an admin may change that.")
    loses_record = (is_consent(row.consent) or row.consent is False) and not is_consent(consent)
    if loses_record and voices.require_consent and change.connection.scalar(_HAS_AUDIO, {"id": row.id}):
        raise ConsentRequired(
            "Their voice may not be used without consent. If they have withdrawn it, set `consent` to false, "
            "or delete the speaker or their enrollments."
        )


def _audited(changed: dict[str, Any]) -> dict[str, Any]:
    shown = {field: to_jsonable_python(value) for field, value in changed.items() if field in AUDITED_FIELDS}
    return {"fields": list(changed), **shown}
