from voxgate.api.access import Caller
from voxgate.api.routes import new_router
from voxgate.api.service import CurrentRepository
from voxgate.webhooks import store
from voxgate.webhooks.schemas import NewWebhook, Webhook, WebhookChange, WebhookList, WebhookRequest

router = new_router("webhooks")


@router.post("/v1/webhooks", status_code=201)
def post_webhook(repository: CurrentRepository, caller: Caller, request: WebhookRequest) -> NewWebhook:
    """Send decisions to a URL from now on. The signing secret is in this answer and nowhere else."""
    with repository.change(caller) as change:
        return store.create_webhook(change, repository.vault, request)


@router.get("/v1/webhooks")
def get_webhooks(repository: CurrentRepository) -> WebhookList:
    """The webhooks, and how their deliveries are going."""
    with repository.database.read() as connection:
        return WebhookList(items=store.list_webhooks(connection))


@router.patch("/v1/webhooks/{webhook_id}")
def patch_webhook(repository: CurrentRepository, caller: Caller, webhook_id: str, request: WebhookChange) -> Webhook:
    """Pause a webhook, or resume it. The messages that waited meanwhile are then sent."""
    with repository.change(caller) as change:
        return store.set_paused(change, webhook_id, request.paused)


@router.delete("/v1/webhooks/{webhook_id}", status_code=204)
def delete_webhook(repository: CurrentRepository, caller: Caller, webhook_id: str) -> None:
    """Stop a webhook, and drop the messages that wait for it."""
    with repository.change(caller) as change:
        store.delete_webhook(change, webhook_id)
