"""Webhooks in the database, with their signing keys encrypted."""

import secrets
from datetime import UTC, datetime
from urllib.parse import urlsplit

from sqlalchemy import Connection, delete, func, insert, select, update

from voxgate.errors import NotFound, Problem
from voxgate.events.record import Change, Entry
from voxgate.storage.tables import outbox, webhooks
from voxgate.storage.vault import Vault
from voxgate.webhooks.schemas import NewWebhook, Webhook, WebhookRequest
from voxgate.webhooks.signing import as_secret, generate_key

# Each one adds a row to every decision's transaction.
MAX_WEBHOOKS = 32

_PENDING = select(func.count()).where(outbox.c.webhook_id == webhooks.c.id).scalar_subquery()
_ALL = select(webhooks, _PENDING.label("pending")).order_by(webhooks.c.created_at)


class TooManyWebhooks(Problem):
    status, code, title = 409, "too_many_webhooks", "There is no room for another webhook"


def list_webhooks(connection: Connection) -> list[Webhook]:
    return [Webhook.model_validate(row) for row in connection.execute(_ALL).mappings()]


def create_webhook(change: Change, vault: Vault, request: WebhookRequest) -> NewWebhook:
    if len(change.connection.scalars(select(webhooks.c.id)).all()) >= MAX_WEBHOOKS:
        raise TooManyWebhooks(f"There are {MAX_WEBHOOKS} webhooks already. Delete one first.")
    key, asked = generate_key(), request.model_dump(mode="json")
    webhook = NewWebhook(id=secrets.token_hex(8), created_at=datetime.now(UTC), secret=as_secret(key), **asked)
    sealed = vault.seal(key, webhooks, webhook.id)
    change.connection.execute(insert(webhooks), webhook.model_dump(exclude={"secret", "pending"}) | {"sealed": sealed})
    change.record(Entry("webhook.created", zone=webhook.zone, detail=_audited(webhook.id, webhook.url)))
    return webhook


def set_paused(change: Change, webhook_id: str, paused: bool) -> Webhook:
    webhook = _require_webhook(change.connection, webhook_id)
    change.connection.execute(update(webhooks).where(webhooks.c.id == webhook.id).values(paused=paused))
    detail = {**_audited(webhook.id, webhook.url), "paused": paused}
    change.record(Entry("webhook.updated", zone=webhook.zone, detail=detail))
    return webhook.model_copy(update={"paused": paused})


def delete_webhook(change: Change, webhook_id: str) -> None:
    webhook = _require_webhook(change.connection, webhook_id)
    change.connection.execute(delete(webhooks).where(webhooks.c.id == webhook.id))
    change.record(Entry("webhook.deleted", zone=webhook.zone, detail=_audited(webhook.id, webhook.url)))


def _require_webhook(connection: Connection, webhook_id: str) -> Webhook:
    if (webhook := next((each for each in list_webhooks(connection) if each.id == webhook_id), None)) is None:
        raise NotFound("There is no webhook with that id. List the webhooks to see their ids.")
    return webhook


def _audited(webhook_id: str, url: str) -> dict[str, str]:
    """Without the path and query, which often hold a token."""
    return {"id": webhook_id, "host": urlsplit(url).netloc}
