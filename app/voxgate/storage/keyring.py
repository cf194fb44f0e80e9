"""Where the encryption key and the next one are found."""

from voxgate.errors import SetupError
from voxgate.settings import Settings
from voxgate.storage.secret_files import find_secret
from voxgate.storage.state import State
from voxgate.storage.vault import Vault


def known_secrets(settings: Settings) -> list[str]:
    """Every encryption key at hand. The files are read on each call, because a rotation changes them."""
    found = (
        # The new key's file is read first, because a rotation ends by moving that key to the other file.
        find_secret(settings.new_encryption_key, settings.new_encryption_key_file),
        find_secret(None, settings.encryption_key_file),
        settings.encryption_key and settings.encryption_key.get_secret_value(),
    )
    return [secret for secret in found if secret]


def secrets_in_use(settings: Settings, state: State) -> list[str]:
    """The keys that the stored data is encrypted with. The last is the one that new rows get."""
    by_id: dict[str | None, str] = {Vault(secret).id: secret for secret in known_secrets(settings)}
    if state.vault_id not in by_id:
        raise SetupError(
            "The encryption key is missing, or not the one that this database uses. "
            f"Set VOXGATE_ENCRYPTION_KEY to the database's key, or restore {settings.encryption_key_file}."
        )
    if not by_id.keys() >= set(state.vault_ids):
        raise SetupError(
            "A rotation is under way, and its key is missing or another. "
            f"Set VOXGATE_NEW_ENCRYPTION_KEY to that key, or restore {settings.new_encryption_key_file}."
        )
    return [by_id[vault_id] for vault_id in state.vault_ids]


def open_vault(settings: Settings, state: State) -> Vault:
    """For a command that reads encrypted rows."""
    return Vault(secrets_in_use(settings, state)[-1], lambda: known_secrets(settings))
