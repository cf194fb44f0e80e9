"""Keys in the database, which holds only their SHA-256 digests."""

import hashlib
import hmac
import secrets
from datetime import UTC, datetime

from sqlalchemy import Connection, bindparam, insert, select, update

from voxgate.errors import NotFound, Problem
from voxgate.events.record import Change, Entry
from voxgate.keys.schemas import Key, KeyRequest, NewKey, Role
from voxgate.storage.tables import keys

# The index finds a row by this many hex digits of the digest; the whole digest is then compared in constant time.
PREFIX_DIGITS = 16

_LIVE = select(keys).where(keys.c.revoked_at.is_(None))
_BY_PREFIX = _LIVE.where(keys.c.digest_prefix == bindparam("prefix"))


class LastAdminKey(Problem):
    status, code, title = 409, "last_admin_key", "The last admin key cannot be revoked"


def generate_secret() -> str:
    return f"vg_{secrets.token_urlsafe(32)}"


def digest_of(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()


def find_key(connection: Connection, digest: str) -> Key | None:
    for row in connection.execute(_BY_PREFIX, {"prefix": digest[:PREFIX_DIGITS]}).mappings().all():
        if hmac.compare_digest(row["digest"], digest):
            return Key.model_validate(row)
    return None


def list_keys(connection: Connection) -> list[Key]:
    return [Key.model_validate(row) for row in connection.execute(_LIVE.order_by(keys.c.created_at)).mappings()]


def create_key(change: Change, request: KeyRequest, configured_secret: str | None = None) -> NewKey:
    secret = configured_secret or generate_secret()
    key = NewKey(id=secrets.token_hex(8), created_at=datetime.now(UTC), key=secret, **request.model_dump())
    digest = digest_of(secret)
    stored = {"digest": digest, "digest_prefix": digest[:PREFIX_DIGITS], "configured": configured_secret is not None}
    change.connection.execute(insert(keys), key.model_dump(exclude={"key"}) | stored)
    change.record(_entry_about(key, revoked=False))
    return key


def require_key(connection: Connection, key_id: str) -> Key:
    if (key := next((key for key in list_keys(connection) if key.id == key_id), None)) is None:
        raise NotFound("There is no live key with that id. List the keys to see their ids.")
    return key


def revoke_key(change: Change, key_id: str) -> None:
    key = require_key(change.connection, key_id)
    if [live.id for live in list_keys(change.connection) if live.role is Role.ADMIN] == [key_id]:
        raise LastAdminKey("This is the only admin key. Create another one first.")
    change.record(_entry_about(key, revoked=True))  # first, because a key may revoke itself
    change.connection.execute(update(keys).where(keys.c.id == key_id).values(revoked_at=datetime.now(UTC)))


def configured_key_ids(connection: Connection) -> list[str]:
    """The live key, if any, that came from the ADMIN_KEY setting or its file."""
    return list(connection.scalars(_LIVE.with_only_columns(keys.c.id).where(keys.c.configured)))


def adopt_admin_key(change: Change, secret: str) -> None:
    """Make `secret` the configured admin key in place of the one before. A key that an admin revoked stays dead."""
    connection = change.connection
    if connection.scalar(select(keys.c.id).where(keys.c.digest_prefix == digest_of(secret)[:PREFIX_DIGITS])):
        return
    replaced = configured_key_ids(connection)
    create_key(change, KeyRequest(name="admin", role=Role.ADMIN, zone=None), secret)
    for key_id in replaced:
        revoke_key(change, key_id)
    # Forgotten, so that the setting can be changed back.
    connection.execute(update(keys).where(keys.c.id.in_(replaced)).values(digest_prefix=None))


def _entry_about(key: Key, *, revoked: bool) -> Entry:
    detail = {"id": key.id, "name": key.name, "role": key.role}
    return Entry("key.revoked" if revoked else "key.created", zone=key.zone, detail=detail)
