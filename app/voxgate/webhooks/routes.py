from voxgate.web.access import Caller, CurrentService, guarded_router
from voxgate.webhooks import store
from voxgate.webhooks.schemas import NewWebhook, WebhookList, WebhookRequest

router = guarded_router("webhooks")


@router.post("/v1/webhooks", status_code=201)
def post_webhook(service: CurrentService, caller: Caller, request: WebhookRequest) -> NewWebhook:
    """Send decisions to a URL from now on. The signing secret is in this answer and nowhere else."""
    with service.change(caller) as change:
        return store.create_webhook(change, service.vault, request)


@router.get("/v1/webhooks")
def get_webhooks(service: CurrentService) -> WebhookList:
    """The webhooks, and how their deliveries are going."""
    with service.database.read() as connection:
        return WebhookList(items=store.list_webhooks(connection))


@router.delete("/v1/webhooks/{webhook_id}", status_code=204)
def delete_webhook(service: CurrentService, caller: Caller, webhook_id: str) -> None:
    """Stop a webhook, and drop the messages that wait for it."""
    with service.change(caller) as change:
        store.delete_webhook(change, webhook_id)
