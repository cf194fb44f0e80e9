"""Authenticated encryption of everything stored about a voice."""

import os

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.hkdf import HKDF
from sqlalchemy import Table

from voxgate.errors import Problem

ID_BYTES, NONCE_BYTES = 8, 12


class DamagedData(Problem):
    code, title = "damaged_data", "Stored data is damaged"


class Vault:
    """AES-256-GCM. A sealed value is the vault's id, a nonce and the ciphertext.

    It opens only in the row it was sealed for, named by the table and the row's primary key, so someone who can
    write to the database cannot move their own voiceprint under another name.
    """

    def __init__(self, secret: str) -> None:
        derived = HKDF(SHA256(), length=ID_BYTES + 32, salt=None, info=b"voxgate vault").derive(os.fsencode(secret))
        self._id, self._cipher = derived[:ID_BYTES], AESGCM(derived[ID_BYTES:])

    @property
    def id(self) -> str:
        """Tells one secret from another without revealing it."""
        return self._id.hex()

    def seal(self, data: bytes, table: Table, *primary_key: str) -> bytes:
        nonce = os.urandom(NONCE_BYTES)
        return self._id + nonce + self._cipher.encrypt(nonce, data, _place(table, primary_key))

    def open(self, sealed: bytes, table: Table, *primary_key: str) -> bytes:
        body = memoryview(sealed)[ID_BYTES:]
        try:
            return self._cipher.decrypt(body[:NONCE_BYTES], body[NONCE_BYTES:], _place(table, primary_key))
        except (InvalidTag, ValueError):
            raise DamagedData(f"A row of {table.name} fails its integrity check. Restore a backup.") from None


def _place(table: Table, primary_key: tuple[str, ...]) -> bytes:
    return "\0".join((table.name, *primary_key)).encode()
