"""Fill an empty database from a backup, in one transaction."""

from collections.abc import Iterable
from typing import IO

from sqlalchemy import Connection, func, insert, select, update

from voxgate.backup.cipher import read_messages
from voxgate.backup.contents import TABLES, Manifest, unpack_rows
from voxgate.errors import SetupError
from voxgate.events.record import Entry, record
from voxgate.server.secret_files import find_secret, save_secret
from voxgate.server.setup import migrated_database
from voxgate.settings import Settings
from voxgate.storage.rows import SEALED_TABLES, has_rows, primary_key_of
from voxgate.storage.tables import SCHEMA_VERSION, state
from voxgate.storage.vault import Vault


def restore_backup(settings: Settings, file: IO[bytes], passphrase: str) -> Manifest:
    """If this machine has an encryption key or an admin key, it is kept. Otherwise the backup's is saved."""
    messages = read_messages(file, passphrase)
    manifest = Manifest.model_validate_json(next(messages))
    if manifest.schema_version != SCHEMA_VERSION:
        raise SetupError(f"The backup has schema {manifest.schema_version}. Restore it with the voxgate that made it.")
    with migrated_database(settings) as database, database.write() as connection:
        if any(has_rows(connection, table) for table in TABLES):
            raise SetupError(
                "The database is not empty, so nothing was restored. "
                "Give a new --data-dir or --database-url, on which the service has not been started."
            )
        own_secret = find_secret(settings.encryption_key, settings.encryption_key_file)
        vault = Vault(own_secret or manifest.encryption_keys[-1], lambda: manifest.encryption_keys)
        _insert_rows(connection, vault, messages)
        _continue_serials(connection)
        connection.execute(
            update(state).values(revision=manifest.revision, engine_version=manifest.engine_version, vault_id=vault.id)
        )
        record(connection, None, Entry("backup.restored", detail={"created_at": manifest.created_at.isoformat()}))
        # Before the commit, so that the data is never there without its key.
        if own_secret is None:
            save_secret(settings.encryption_key_file, manifest.encryption_keys[-1])
        if manifest.admin_key and find_secret(settings.admin_key, settings.admin_key_file) is None:
            save_secret(settings.admin_key_file, manifest.admin_key)
    return manifest


def _insert_rows(connection: Connection, vault: Vault, messages: Iterable[bytes]) -> None:
    for table, rows in map(unpack_rows, messages):
        if table in SEALED_TABLES:
            for row in rows:
                row["sealed"] = vault.seal_again(row["sealed"], table, *primary_key_of(table, row))
        connection.execute(insert(table), rows)


def _continue_serials(connection: Connection) -> None:
    """SQLite does this by itself."""
    if connection.dialect.name == "postgresql":
        for table in TABLES:
            if (serial := table.autoincrement_column) is not None:
                sequence = func.pg_get_serial_sequence(table.name, serial.name)
                connection.execute(select(func.setval(sequence, func.max(serial))))
