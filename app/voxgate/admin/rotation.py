"""Encrypt every stored row with a new key. Each step commits alone, so running it again carries on.

1. The new key is saved and its id announced. A worker that does not have the key cancels the rotation.
2. `rotating` is set. Workers now seal with the new key and open with either.
3. Rows are encrypted again, one at a time.
4. The new key becomes the database's key.
"""

import secrets
import time
from collections.abc import Callable

from sqlalchemy import LargeBinary, Table, func, tuple_, update

from voxgate.errors import SetupError
from voxgate.events.record import Entry, changing
from voxgate.jobs.veto import LOOK_EVERY_SECONDS
from voxgate.settings import Settings
from voxgate.storage.database import Database
from voxgate.storage.keyring import known_secrets, secrets_in_use
from voxgate.storage.presence import has_workers
from voxgate.storage.rows import SEALED_TABLES, pages, primary_key_of
from voxgate.storage.secret_files import find_secret, save_secret
from voxgate.storage.state import State, read_state
from voxgate.storage.tables import state
from voxgate.storage.vault import ID_BYTES, Vault

# The wait after each announcement: enough for every worker to read it and to finish decisions already under way.
NOTICE_SECONDS = 5 * LOOK_EVERY_SECONDS


def rotate_key(database: Database, settings: Settings, progress: Callable[[int], None]) -> None:
    """`progress` is told of each row that is encrypted."""
    with database.lock("rotation") as alone:
        if not alone():
            raise SetupError("Another rotation is running. Wait for it to end.")
        with database.read() as connection:
            current = read_state(connection)
        secret = _new_secret(settings, current)
        vault = Vault(secret, lambda: known_secrets(settings))
        if current.vault_id != vault.id and not current.rotating:
            _begin(database, vault)
        if current.vault_id != vault.id:
            _give_notice(database)
            while sum(_encrypt_again(database, vault, table, progress) for table in SEALED_TABLES):
                pass
        _finish(database, settings, vault, secret)
    database.scrub()


def _new_secret(settings: Settings, current: State) -> str:
    in_use = secrets_in_use(settings, current)
    if current.rotating:
        return in_use[-1]
    if secret := find_secret(settings.new_encryption_key, settings.new_encryption_key_file):
        return secret
    if settings.encryption_key is not None:
        raise SetupError(
            "The key comes from VOXGATE_ENCRYPTION_KEY, so choose the next one yourself: "
            "set VOXGATE_NEW_ENCRYPTION_KEY here and on every replica, and run this again."
        )
    return save_secret(settings.new_encryption_key_file, secrets.token_urlsafe(32))


def _begin(database: Database, vault: Vault) -> None:
    with database.write() as connection:
        connection.execute(update(state).values(next_vault_id=vault.id))
    _give_notice(database)
    with changing(database) as change:
        if change.state.next_vault_id != vault.id:
            raise SetupError(
                "A running replica does not have the new key, so nothing was changed. "
                "Restart every replica with the same VOXGATE_NEW_ENCRYPTION_KEY as here, and run this again."
            )
        change.connection.execute(update(state).values(rotating=True))


def _give_notice(database: Database) -> None:
    if has_workers(database):
        time.sleep(NOTICE_SECONDS)


def _encrypt_again(database: Database, vault: Vault, table: Table, progress: Callable[[int], None]) -> int:
    """Returns how many rows it changed."""
    is_old = func.substr(table.c.sealed, 1, ID_BYTES, type_=LargeBinary) != bytes.fromhex(vault.id)
    changed = 0
    with database.read() as reader:
        for page in pages(reader, table, is_old):
            for row in page:
                key = primary_key_of(table, row)
                sealed = vault.seal_again(row["sealed"], table, *key)
                if sealed == row["sealed"]:
                    continue
                unchanged = (tuple_(*table.primary_key) == key) & (table.c.sealed == row["sealed"])
                with database.write_decision() as connection:
                    connection.execute(update(table).where(unchanged).values(sealed=sealed))
                changed += 1
                progress(1)
    return changed


def _finish(database: Database, settings: Settings, vault: Vault, secret: str) -> None:
    with database.lock("setup", wait=True):  # so that no start sees the database and the file disagree
        with changing(database) as change:
            if change.state.vault_id != vault.id:
                change.connection.execute(update(state).values(vault_id=vault.id, next_vault_id=None, rotating=False))
                change.record(Entry("encryption.rotated"))
        if settings.encryption_key is None:
            _replace_key_file(settings, secret)


def _replace_key_file(settings: Settings, secret: str) -> None:
    """The old key is set aside, because a disk snapshot or another database may still need it."""
    old = find_secret(None, settings.encryption_key_file)
    if old is not None and old != secret:
        save_secret(settings.data_dir / f"retired-{Vault(old).id}.key", old)
    save_secret(settings.encryption_key_file, secret)
    settings.new_encryption_key_file.unlink(missing_ok=True)
