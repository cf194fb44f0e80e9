"""Fill an empty database from a backup, in one transaction.

The rows go into tables of the backup's own schema, and the ordinary migrations then bring them up to date.
"""

import os
from collections.abc import Iterable
from typing import IO, Any, NamedTuple

from sqlalchemy import JSON, Connection, DateTime, MetaData, Table, event, func, insert, inspect, select, update

from voxgate.admin.backup.cipher import read_messages
from voxgate.admin.backup.contents import TABLES, Manifest, unpack_rows
from voxgate.errors import SetupError
from voxgate.events.record import Entry, record
from voxgate.keys.schemas import Key
from voxgate.keys.store import list_keys
from voxgate.settings import Settings
from voxgate.storage.connect import database_for_setup
from voxgate.storage.migrate import migrate, schemas_up_to
from voxgate.storage.rows import has_rows, primary_key_of
from voxgate.storage.secret_files import find_secret, save_secret
from voxgate.storage.state import stored_schema
from voxgate.storage.tables import SCHEMA_VERSION, Moment, state, webhooks
from voxgate.storage.vault import Vault


class Restored(NamedTuple):
    manifest: Manifest
    live_keys: list[Key]
    """Any that was revoked after the backup is among them."""
    paused_webhooks: int


def restore_backup(settings: Settings, file: IO[bytes], passphrase: str) -> Restored:
    """If this machine has an encryption key or an admin key, it is kept. Otherwise the backup's is saved."""
    _require_known_owner(settings)
    messages = read_messages(file, passphrase)
    manifest = Manifest.model_validate_json(next(messages))
    if manifest.schema_version not in schemas_up_to(SCHEMA_VERSION):
        raise SetupError(
            f"The backup has schema {manifest.schema_version}, which is newer than this voxgate. Upgrade voxgate."
        )
    with database_for_setup(settings) as database, database.write_schema() as connection:
        _require_empty(connection, manifest.schema_version)
        own_secret = find_secret(settings.encryption_key, settings.encryption_key_file)
        vault = Vault(own_secret or manifest.encryption_keys[-1], lambda: manifest.encryption_keys)
        migrate(connection, manifest.schema_version)
        _fill(connection, vault, manifest, messages)
        migrate(connection)
        # This may be a trial beside the real service, whose receivers must not hear from it.
        paused = connection.execute(update(webhooks).values(paused=True)).rowcount
        restored = Restored(manifest, list_keys(connection), paused)
        record(connection, None, Entry("backup.restored", detail={"created_at": manifest.created_at.isoformat()}))
        # The keys are saved before the commit, so that a crash cannot leave the data without them.
        if own_secret is None:
            save_secret(settings.encryption_key_file, manifest.encryption_keys[-1])
        if manifest.admin_key and find_secret(settings.admin_key, settings.admin_key_file) is None:
            save_secret(settings.admin_key_file, manifest.admin_key)
    return restored


def _require_known_owner(settings: Settings) -> None:
    """Files made by root go to the owner of the data folder, so under sudo there must be one."""
    if os.geteuid() == 0 and "SUDO_USER" in os.environ and not settings.data_dir.exists():
        raise SetupError(
            f"Under sudo, {settings.data_dir} would belong to root, and the service could not read it. "
            "Make that folder first, owned by the service's user, or run this as that user with sudo -u."
        )


def _require_empty(connection: Connection, backup_schema: str) -> None:
    """Empty tables may exist already, unless their schema is past the backup's: migrations only go forward."""
    if (stored := stored_schema(connection)) is None:
        return
    present = inspect(connection).get_table_names()
    if stored not in schemas_up_to(backup_schema) or any(
        has_rows(connection, table) for table in TABLES if table.name in present
    ):
        raise SetupError(
            "The database is not empty, so nothing was restored. "
            "Give a new --data-dir or --database-url, on which the service has not been started."
        )


def _fill(connection: Connection, vault: Vault, manifest: Manifest, messages: Iterable[bytes]) -> None:
    """The tables are reflected from the database, because `storage.tables` describes only the newest schema."""
    reflected = MetaData()
    event.listen(reflected, "column_reflect", _use_our_types)

    def table_named(name: str) -> Table:
        return Table(name, reflected, autoload_with=connection)

    for message in messages:
        table, rows = unpack_rows(message, table_named)
        if "sealed" in table.c:
            for row in rows:
                row["sealed"] = vault.seal_again(row["sealed"], table, *primary_key_of(table, row))
        connection.execute(insert(table), rows)
    values = {"revision": manifest.revision, "engine_version": manifest.engine_version, "vault_id": vault.id}
    connection.execute(update(table_named(state.name)), values)
    if connection.dialect.name == "postgresql":
        _advance_sequences(connection, reflected.tables.values())


def _use_our_types(_inspector: object, _table: Table, column: dict[str, Any]) -> None:
    if isinstance(column["type"], DateTime):
        column["type"] = Moment()
    elif isinstance(column["type"], JSON):
        column["type"] = JSON(none_as_null=column["nullable"])


def _advance_sequences(connection: Connection, tables: Iterable[Table]) -> None:
    """Make new rows get ids above the restored ones, which SQLite does by itself."""
    for table in tables:
        if (serial := table.autoincrement_column) is not None:
            sequence = func.pg_get_serial_sequence(table.name, serial.name)
            connection.execute(select(func.setval(sequence, func.max(serial))))
