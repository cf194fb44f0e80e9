"""A stream of messages under a passphrase, in which any change, gap or missing end is noticed.

    MAGIC, a salt, then for each message: its length, sealed; the message, sealed.

Each piece is sealed by AES-256-GCM with its number as the nonce. An empty message ends the stream.
"""

import itertools
import os
import unicodedata
from collections.abc import Iterable, Iterator
from typing import IO

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from cryptography.hazmat.primitives.kdf.scrypt import Scrypt

from voxgate.errors import SetupError

MAGIC = b"voxgate backup 1\n"
SALT_BYTES, LENGTH_BYTES, NONCE_BYTES, TAG_BYTES = 16, 8, 12, 16
# 128 MB and a few tenths of a second for each guess at the passphrase.
SCRYPT_COST = 2**17

NOT_A_BACKUP = "This is not a voxgate backup. Give a file that `voxgate backup` wrote."
WRONG_PASSPHRASE = "The passphrase is wrong, or else the first bytes of the backup are damaged. Check the passphrase."
CUT_SHORT = "The backup is cut short. Copy it again, or use another one."
ALTERED = "The backup is damaged or has been altered. Copy it again, or use another one."


def write_messages(file: IO[bytes], passphrase: str, messages: Iterable[bytes]) -> None:
    salt = os.urandom(SALT_BYTES)
    cipher, nonces = _cipher(passphrase, salt), _nonces()
    file.write(MAGIC + salt)
    for message in itertools.chain(messages, [b""]):
        for piece in (len(message).to_bytes(LENGTH_BYTES), message):
            file.write(cipher.encrypt(next(nonces), piece, MAGIC))


def read_messages(file: IO[bytes], passphrase: str) -> Iterator[bytes]:
    """Each message is verified before it is yielded. A backup that is cut short is noticed only at its end."""
    if not MAGIC.startswith(file.read(len(MAGIC))):
        raise SetupError(NOT_A_BACKUP)
    cipher, nonces = _cipher(passphrase, _exactly(file, SALT_BYTES)), _nonces()

    def piece(length: int, complaint: str = ALTERED) -> bytes:
        try:
            return cipher.decrypt(next(nonces), _exactly(file, length + TAG_BYTES), MAGIC)
        except InvalidTag:
            raise SetupError(complaint) from None

    length = piece(LENGTH_BYTES, WRONG_PASSPHRASE)
    while message := piece(int.from_bytes(length)):
        yield message
        length = piece(LENGTH_BYTES)
    if file.read(1):
        raise SetupError(ALTERED)


def _cipher(passphrase: str, salt: bytes) -> AESGCM:
    # Normalised, because some keyboards send é as one character and others as two.
    secret = unicodedata.normalize("NFC", passphrase).encode(errors="surrogateescape")
    return AESGCM(Scrypt(salt, length=32, n=SCRYPT_COST, r=8, p=1).derive(secret))


def _nonces() -> Iterator[bytes]:
    return (number.to_bytes(NONCE_BYTES) for number in itertools.count())


def _exactly(file: IO[bytes], length: int) -> bytes:
    if len(data := file.read(length)) < length:
        raise SetupError(CUT_SHORT)
    return data
