"""All that is held on one person, as a ZIP file that is written while it is sent."""

import io
import json
from collections.abc import Iterable, Iterator
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile

from pydantic_core import to_jsonable_python
from sqlalchemy import Connection, Select, Table, select, tuple_

from voxgate.events.record import Entry, record
from voxgate.keys.schemas import Key
from voxgate.repository import Repository
from voxgate.speakers.search import UnknownSpeaker, get_speaker, require_row
from voxgate.storage.database import Database
from voxgate.storage.rows import primary_key_of
from voxgate.storage.state import read_state
from voxgate.storage.tables import PERSONAL_TABLES, clips, events, keys, speakers, summaries
from voxgate.storage.vault import DamagedData

EVENTS_AT_ONCE = 1000

Row = dict[str, Any]

README = """\
This is all that the voice recognition service holds on one person.

speaker.json       Their id, name, zones, other details, and the record of their consent
clips/             Their enrolled recordings, as FLAC audio, which any media player opens
events.json        Each decision about them and each change to their record, oldest first
voiceprints/       The model of their voice, computed from the recordings
summaries/         The statistics of each recording, from which that model is made
fingerprints/      Marks by which a replayed recording is known; they cannot be played
other .json files  A table each: when the above were made, and failed tries under their id

A row whose `file` is null is damaged, or was deleted during the export.
What was said at a door is never kept. Times are in UTC.
"""


def export_speaker(repository: Repository, caller: Key, speaker_id: str) -> Iterator[bytes]:
    """The export is recorded, or refused, before this returns. No connection is held while a piece is being sent."""
    database = repository.database
    with database.write() as connection:
        repository.require_readable(read_state(connection))
        own_event_id = _audit(connection, caller, speaker_id)
        details = get_speaker(connection, speaker_id).model_dump()
        details["last_expired_activity"] = require_row(connection, speaker_id).active_at

    def pieces() -> Iterator[bytes]:
        output = _Output()
        with ZipFile(output, "w", ZIP_DEFLATED, compresslevel=1) as archive:
            archive.writestr("README.txt", README)
            archive.writestr("speaker.json", _as_json(details))
            for table in (*PERSONAL_TABLES, summaries):
                if table is events:
                    steps = _write_events(archive, _event_pages(database, speaker_id, own_event_id))
                else:
                    steps = _write_table(archive, repository, table, speaker_id)
                for _ in steps:
                    yield output.take()
            with database.read() as connection:
                require_row(connection, speaker_id)  # if erased meanwhile, break off: the file would only look whole
        yield output.take()

    return pieces()


class _Output(io.RawIOBase):
    """Holds what has been written until it is taken. It cannot seek, so `ZipFile` writes straight through."""

    def __init__(self) -> None:
        self._pieces: list[bytes] = []

    def write(self, data: Any) -> int:
        self._pieces.append(bytes(data))
        return len(data)

    def take(self) -> bytes:
        pieces, self._pieces = self._pieces, []
        return b"".join(pieces)


def _write_table(archive: ZipFile, repository: Repository, table: Table, speaker_id: str) -> Iterator[None]:
    """Each encrypted value becomes a file, with a pause after it. Files are numbered, so no id can become a path."""
    order = table.c["position",] if table is clips else table.primary_key
    with repository.database.read() as connection:
        rows = [dict(row) for row in connection.execute(_rows_about(table, speaker_id).order_by(*order)).mappings()]
    for number, row in enumerate(rows if "sealed" in table.c else (), 1):
        row["file"] = None
        if (data := _unsealed(repository, table, primary_key_of(table, row))) is not None:
            row["file"] = f"{table.name}/{number:03}.{'flac' if table is clips else 'bin'}"
            archive.writestr(row["file"], data, compresslevel=0)
            yield
    archive.writestr(f"{table.name}.json", _as_json(rows))


def _write_events(archive: ZipFile, pages: Iterable[list[Row]]) -> Iterator[None]:
    """One JSON array, an event a line, with a pause after each page."""
    with archive.open("events.json", "w", force_zip64=True) as file:
        file.write(b"[")
        separator = "\n"
        for page in pages:
            lines = (_as_json(row | {"id": str(row["id"])}, indent=None) for row in page)
            file.write((separator + ",\n".join(lines)).encode())
            separator = ",\n"
            yield
        file.write(b"\n]\n")


def _event_pages(database: Database, speaker_id: str, own_event_id: int) -> Iterator[list[Row]]:
    order = events.c["created_at", "id"]
    query = first = _rows_about(events, speaker_id).order_by(*order).limit(EVENTS_AT_ONCE)
    while True:
        with database.read() as connection:
            page = [dict(row) for row in connection.execute(query.where(events.c.id != own_event_id)).mappings()]
        if not page:
            return
        query = first.where(tuple_(*order) > (page[-1]["created_at"], page[-1]["id"]))
        yield page


def _rows_about(table: Table, speaker_id: str) -> Select[*tuple[Any, ...]]:
    """Without their encrypted values, which are read one at a time."""
    rows = select(*(column for column in table.c if column.name != "sealed"))
    if table is summaries:
        return rows.join(clips).where(clips.c.speaker_id == speaker_id)
    if "key_id" in table.c:
        rows = rows.add_columns(keys.c.name.label("key_name")).outerjoin(keys, keys.c.id == table.c.key_id)
    return rows.where(table.c.speaker_id == speaker_id)


def _unsealed(repository: Repository, table: Table, key: tuple[Any, ...]) -> bytes | None:
    with repository.database.read() as connection:
        sealed = connection.scalar(select(table.c.sealed).where(tuple_(*table.primary_key) == key))
    try:
        return None if sealed is None else repository.vault.open(sealed, table, *key)
    except DamagedData:
        return None


def _audit(connection: Connection, caller: Key, speaker_id: str) -> int:
    if not connection.scalar(select(speakers.c.id).where(speakers.c.id == speaker_id).with_for_update(read=True)):
        raise UnknownSpeaker(speaker_id)  # the lock keeps an id that is being erased out of the audit trail
    return int(record(connection, caller.id, Entry("speaker.exported", speaker_id)))


def _as_json(value: object, indent: int | None = 2) -> str:
    return json.dumps(to_jsonable_python(value), indent=indent, ensure_ascii=False)
