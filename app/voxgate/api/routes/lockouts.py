from voxgate.api.access import Caller
from voxgate.api.routes import new_router
from voxgate.api.service import CurrentRepository
from voxgate.door.lockouts_in_force import LockoutList, end_lockouts, list_lockouts

router = new_router("keys")


@router.get("/v1/lockouts")
def get_lockouts(repository: CurrentRepository) -> LockoutList:
    """The lock-outs in force: the 1,000 that end last, if there are more."""
    with repository.database.read() as connection:
        return list_lockouts(connection)


@router.delete("/v1/keys/{key_id}/lockouts", status_code=204)
def clear_lockouts(repository: CurrentRepository, caller: Caller, key_id: str) -> None:
    """End a key's lock-outs and forget its failures."""
    with repository.change(caller) as change:
        end_lockouts(repository.database, change, key_id)
