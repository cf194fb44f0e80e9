"""Write a backup from one snapshot of the database, a page of rows at a time, while the service runs."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from typing import IO, NamedTuple

from sqlalchemy import Connection, RowMapping, Table, func, select

from voxgate.admin.backup.cipher import write_messages
from voxgate.admin.backup.contents import TABLES, Manifest, pack_rows
from voxgate.gallery.set_aside import SetAside, list_set_aside
from voxgate.keys.store import digest_of, find_key
from voxgate.settings import Settings
from voxgate.storage.database import Database
from voxgate.storage.keyring import open_vault, secrets_in_use
from voxgate.storage.rows import SEALED_TABLES, pages, primary_key_of
from voxgate.storage.secret_files import find_secret
from voxgate.storage.state import read_state
from voxgate.storage.tables import clips, speakers
from voxgate.storage.vault import Vault


class Written(NamedTuple):
    manifest: Manifest
    damaged: list[str]
    """The rows that fail their integrity check or are set aside. They are in the backup as they are."""


def write_backup(database: Database, settings: Settings, file: IO[bytes], passphrase: str) -> Written:
    with database.snapshot() as connection:
        manifest, vault = _manifest(connection, settings), open_vault(settings, read_state(connection))
        damaged = [str(item) for item in list_set_aside(connection)]

        def messages() -> Iterator[bytes]:
            yield manifest.model_dump_json().encode()
            for table in TABLES:
                for page in pages(connection, table):
                    if table in SEALED_TABLES:
                        damaged.extend(_damaged_rows(vault, table, page))
                    yield pack_rows(table, page)

        write_messages(file, passphrase, messages())
    return Written(manifest, list(dict.fromkeys(damaged)))


def _damaged_rows(vault: Vault, table: Table, page: Sequence[RowMapping]) -> Iterator[str]:
    for row in page:
        key = primary_key_of(table, row)
        if not vault.is_sound(row["sealed"], table, *key):
            yield str(SetAside(row["speaker_id"], row["id"])) if table is clips else f"row {key!r} of {table.name}"


def _manifest(connection: Connection, settings: Settings) -> Manifest:
    state = read_state(connection)
    admin_key = find_secret(settings.admin_key, settings.admin_key_file)
    return Manifest(
        created_at=datetime.now(UTC),
        schema_version=state.schema_version,
        revision=state.revision,
        engine_version=state.engine_version,
        speakers=connection.execute(select(func.count()).select_from(speakers)).scalar_one(),
        encryption_keys=secrets_in_use(settings, state),
        admin_key=admin_key if admin_key and find_key(connection, digest_of(admin_key)) else None,
    )
