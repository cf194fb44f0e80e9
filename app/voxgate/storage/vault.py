"""Authenticated encryption of everything stored about a voice."""

import os
import threading
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress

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

    def __init__(self, secret: str, other_secrets: Callable[[], Iterable[str]] = tuple) -> None:
        """It seals with `secret`. `other_secrets` is asked whenever an id is unknown, as it is in a rotation."""
        self._ciphers: dict[bytes, AESGCM] = {}
        self._id, self._other_secrets = self._learn(secret), other_secrets
        self._followed_revision, self._following = -1, threading.Lock()

    @property
    def id(self) -> str:
        """Of the secret that seals. It tells one secret from another without revealing it."""
        return self._id.hex()

    def knows(self, vault_id: str | None) -> bool:
        return vault_id is not None and self._cipher(bytes.fromhex(vault_id)) is not None

    def follow(self, vault_ids: Sequence[str | None], revision: int) -> bool:
        """Seal with the last of the secrets that the database uses at `revision`. False if one is unknown."""
        if not all(map(self.knows, vault_ids)):
            return False
        with self._following:
            if revision >= self._followed_revision:  # so that a slow thread cannot turn it back to the old secret
                self._id, self._followed_revision = bytes.fromhex(str(vault_ids[-1])), revision
        return True

    def seal(self, data: bytes, table: Table, *primary_key: str) -> bytes:
        vault_id, nonce = self._id, os.urandom(NONCE_BYTES)
        return vault_id + nonce + self._ciphers[vault_id].encrypt(nonce, data, _place(table, primary_key))

    def open(self, sealed: bytes, table: Table, *primary_key: str) -> bytes:
        body = memoryview(sealed)[ID_BYTES:]
        with suppress(InvalidTag, ValueError):
            if cipher := self._cipher(sealed[:ID_BYTES]):
                return cipher.decrypt(body[:NONCE_BYTES], body[NONCE_BYTES:], _place(table, primary_key))
        raise DamagedData(f"A row of {table.name} fails its integrity check. Run `voxgate check`.")

    def is_sound(self, sealed: bytes, table: Table, *primary_key: str) -> bool:
        try:
            self.open(sealed, table, *primary_key)
        except DamagedData:
            return False
        return True

    def seal_again(self, sealed: bytes, table: Table, *primary_key: str) -> bytes:
        """Under the secret that seals now. A damaged value stays as it is, so that it does not stop the rest."""
        if not sealed.startswith(self._id):
            with suppress(DamagedData):
                return self.seal(self.open(sealed, table, *primary_key), table, *primary_key)
        return sealed

    def _cipher(self, vault_id: bytes) -> AESGCM | None:
        if vault_id not in self._ciphers:
            for secret in self._other_secrets():
                self._learn(secret)
        return self._ciphers.get(vault_id)

    def _learn(self, secret: str) -> bytes:
        derived = HKDF(SHA256(), length=ID_BYTES + 32, salt=None, info=b"voxgate vault").derive(os.fsencode(secret))
        self._ciphers[derived[:ID_BYTES]] = AESGCM(derived[ID_BYTES:])
        return derived[:ID_BYTES]


def _place(table: Table, primary_key: tuple[str, ...]) -> bytes:
    return "\0".join((table.name, *primary_key)).encode()
