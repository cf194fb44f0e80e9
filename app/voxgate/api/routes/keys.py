from voxgate.api.access import Caller
from voxgate.api.roles import allow
from voxgate.api.routes import new_router
from voxgate.api.service import CurrentRepository
from voxgate.keys.schemas import Key, KeyList, KeyRequest, NewKey, Role
from voxgate.keys.store import create_key, list_keys, revoke_key

router = new_router("keys")


@router.post("/v1/keys", status_code=201)
def post_key(repository: CurrentRepository, caller: Caller, request: KeyRequest) -> NewKey:
    """Create a key. Its secret is in this answer and nowhere else."""
    with repository.change(caller) as change:
        return create_key(change, request)


@router.get("/v1/keys")
def get_keys(repository: CurrentRepository) -> KeyList:
    """The keys that have not been revoked."""
    with repository.database.read() as connection:
        return KeyList(items=list_keys(connection))


@router.delete("/v1/keys/{key_id}", status_code=204)
def delete_key(repository: CurrentRepository, caller: Caller, key_id: str) -> None:
    """Revoke a key, on every worker and replica at once."""
    with repository.change(caller) as change:
        revoke_key(change, key_id)


@router.get("/v1/me")
@allow(Role.ENROLLER, Role.DOOR, Role.MONITOR)
async def get_own_key(caller: Caller) -> Key:
    """The key that this request was sent with, without its secret."""
    return caller
