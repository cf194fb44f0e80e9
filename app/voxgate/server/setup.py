"""What happens once at each start, before any worker runs: migrate, and settle the two secrets."""

import logging
import secrets
from typing import NamedTuple

from pydantic import SecretStr
from sqlalchemy import select, update

from voxgate.errors import SetupError
from voxgate.events.record import changing
from voxgate.keys.store import adopt_admin_key, configured_key_ids, digest_of, find_key, generate_secret
from voxgate.settings import Settings
from voxgate.storage.connect import database_for_setup
from voxgate.storage.database import Database
from voxgate.storage.migrate import migrate
from voxgate.storage.postgres import PostgresDatabase
from voxgate.storage.presence import has_workers
from voxgate.storage.rows import SEALED_TABLES, has_rows
from voxgate.storage.secret_files import find_secret, save_secret
from voxgate.storage.tables import state
from voxgate.storage.vault import Vault

log = logging.getLogger(__name__)


class Startup(NamedTuple):
    settings: Settings
    """With the encryption key filled in."""
    new_admin_key: str | None
    """Set if this start generated it."""


def prepare(settings: Settings) -> Startup:
    with database_for_setup(settings) as database:
        with database.write_schema() as connection:
            migrate(connection)
        encryption_key = SecretStr(_settle_encryption_key(database, settings))
        new_admin_key = _settle_admin_key(database, settings)
    return Startup(settings.model_copy(update={"encryption_key": encryption_key}), new_admin_key)


def _settle_encryption_key(database: Database, settings: Settings) -> str:
    secret = find_secret(settings.encryption_key, settings.encryption_key_file)
    with database.write() as connection:
        stored_id = connection.scalar(select(state.c.vault_id).with_for_update())
        # Just after a rotation, the database's key may still be given as the new one.
        for known in (secret, find_secret(settings.new_encryption_key, settings.new_encryption_key_file)):
            if known is not None and Vault(known).id == stored_id:
                return known
        in_use = has_workers(database) or any(has_rows(connection, table) for table in SEALED_TABLES)
        if stored_id is not None and in_use:
            raise SetupError(
                f"The encryption key is {'missing' if secret is None else 'not the one that this database uses'}. "
                f"Set VOXGATE_ENCRYPTION_KEY to the database's key, or restore {settings.encryption_key_file}."
            )
        secret = secret or save_secret(settings.encryption_key_file, secrets.token_urlsafe(32))
        connection.execute(update(state).values(vault_id=Vault(secret).id, next_vault_id=None, rotating=False))
    return secret


def _settle_admin_key(database: Database, settings: Settings) -> str | None:
    file, generated = settings.admin_key_file, None
    with changing(database) as change:
        secret = find_secret(settings.admin_key, file)
        if secret is None:
            if isinstance(database, PostgresDatabase) and configured_key_ids(change.connection):
                return None  # another replica holds the file; a new key would revoke that one
            secret = generated = save_secret(file, generate_secret())
        adopt_admin_key(change, secret)
        if find_key(change.connection, digest_of(secret)) is None:
            log.warning("The configured admin key has been revoked. Use another, or set a new VOXGATE_ADMIN_KEY.")
    if find_secret(None, file) not in (None, secret):
        file.unlink()  # it holds a key that the setting has replaced, which must not come back to life
    return generated
