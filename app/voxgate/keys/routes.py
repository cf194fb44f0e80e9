from voxgate.keys.schemas import Key, KeyList, KeyRequest, NewKey, Role
from voxgate.keys.store import create_key, list_keys, revoke_key
from voxgate.web.access import Caller, CurrentService, allow, guarded_router

router = guarded_router("keys")


@router.post("/v1/keys", status_code=201)
def post_key(service: CurrentService, caller: Caller, request: KeyRequest) -> NewKey:
    """Create a key. Its secret is in this answer and nowhere else."""
    with service.change(caller) as change:
        return create_key(change, request)


@router.get("/v1/keys")
def get_keys(service: CurrentService) -> KeyList:
    """The keys that have not been revoked."""
    with service.database.read() as connection:
        return KeyList(items=list_keys(connection))


@router.delete("/v1/keys/{key_id}", status_code=204)
def delete_key(service: CurrentService, caller: Caller, key_id: str) -> None:
    """Revoke a key, on every worker and replica at once."""
    with service.change(caller) as change:
        revoke_key(change, key_id)


@router.get("/v1/me", openapi_extra=allow(Role.ENROLLER, Role.DOOR, Role.MONITOR))
async def get_own_key(caller: Caller) -> Key:
    """The key that this request was sent with, without its secret."""
    return caller
