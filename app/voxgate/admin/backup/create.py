"""Write a backup from one snapshot of the database, a page of rows at a time, while the service runs."""

import itertools
from datetime import UTC, datetime
from typing import IO

from sqlalchemy import Connection, func, select

from voxgate.admin.backup.cipher import write_messages
from voxgate.admin.backup.contents import TABLES, Manifest, pack_rows
from voxgate.keys.store import digest_of, find_key
from voxgate.settings import Settings
from voxgate.storage.database import Database
from voxgate.storage.keyring import secrets_in_use
from voxgate.storage.rows import pages
from voxgate.storage.secret_files import find_secret
from voxgate.storage.state import read_state
from voxgate.storage.tables import speakers


def write_backup(database: Database, settings: Settings, file: IO[bytes], passphrase: str) -> Manifest:
    with database.snapshot() as connection:
        manifest = _manifest(connection, settings)
        rows = (pack_rows(table, page) for table in TABLES for page in pages(connection, table))
        write_messages(file, passphrase, itertools.chain([manifest.model_dump_json().encode()], rows))
    return manifest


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
