"""All that is held on one person, as a ZIP file."""

import io
import json
from collections.abc import Iterable, Mapping
from typing import Any
from zipfile import ZIP_DEFLATED, ZIP_STORED, ZipFile

from pydantic_core import to_jsonable_python
from sqlalchemy import Connection, Select, Table, select

from voxgate.events.record import Entry, record
from voxgate.keys.schemas import Key
from voxgate.repository import Repository
from voxgate.speakers.search import UnknownSpeaker, get_speaker
from voxgate.storage.rows import primary_key_of
from voxgate.storage.tables import PERSONAL_TABLES, clips, events, keys, speakers, summaries
from voxgate.storage.vault import Vault

README = """\
This is all that the voice recognition service holds on one person.

speaker.json       Their id, name, zones, other details, and the record of their consent
clips/             Their enrolled recordings, as FLAC audio, which any media player opens
events.json        Each decision about them and each change to their record, oldest first
voiceprints/       The model of their voice, computed from the recordings
summaries/         The statistics of each recording, from which that model is made
fingerprints/      Marks by which a replayed recording is known; they cannot be played
other .json files  A table each: when the above were made, and failed tries under their id

What was said at a door is never kept. Times are in UTC.
"""


def export_speaker(repository: Repository, caller: Key, speaker_id: str) -> bytes:
    file = io.BytesIO()
    with ZipFile(file, "w", ZIP_DEFLATED) as archive, repository.database.snapshot() as connection:
        repository.current_state(connection)
        speaker = get_speaker(connection, repository.voices, speaker_id)
        active_at = connection.scalar(select(speakers.c.active_at).where(speakers.c.id == speaker_id))
        archive.writestr("README.txt", README)
        archive.writestr("speaker.json", _as_json(speaker.model_dump() | {"last_expired_activity": active_at}))
        for table in (*PERSONAL_TABLES, summaries):
            rows = connection.execute(_rows_about(table, speaker_id)).mappings()
            archive.writestr(f"{table.name}.json", _as_json(list(_unsealed(repository.vault, archive, table, rows))))
    with repository.database.write() as connection:
        _audit(connection, caller, speaker_id)
    return file.getvalue()


def _rows_about(table: Table, speaker_id: str) -> Select[Any]:
    rows = select(table).order_by(*(table.c["position",] if table is clips else table.primary_key))
    if table is summaries:
        return rows.join(clips).where(clips.c.speaker_id == speaker_id)
    if "key_id" in table.c:
        rows = rows.add_columns(keys.c.name.label("key_name")).outerjoin(keys, keys.c.id == table.c.key_id)
    return rows.where(table.c.speaker_id == speaker_id)


def _unsealed(
    vault: Vault, archive: ZipFile, table: Table, rows: Iterable[Mapping[Any, Any]]
) -> Iterable[dict[str, Any]]:
    """Yield the rows, writing each encrypted value to a file. Files are numbered, so no id can become a path."""
    for number, row in enumerate(map(dict, rows), 1):
        if "sealed" in row:
            row["file"] = f"{table.name}/{number:03}.{'flac' if table is clips else 'bin'}"
            data = vault.open(row.pop("sealed"), table, *primary_key_of(table, row))
            archive.writestr(row["file"], data, ZIP_STORED)
        if table is events:
            row["id"] = str(row["id"])
        yield row


def _audit(connection: Connection, caller: Key, speaker_id: str) -> None:
    if not connection.scalar(select(speakers.c.id).where(speakers.c.id == speaker_id).with_for_update(read=True)):
        raise UnknownSpeaker(speaker_id)  # erased meanwhile, and their id must not come back into the audit trail
    record(connection, caller.id, Entry("speaker.exported", speaker_id))


def _as_json(value: object) -> str:
    return json.dumps(to_jsonable_python(value), indent=2, ensure_ascii=False)
