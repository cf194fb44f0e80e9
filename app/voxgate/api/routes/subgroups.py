from voxgate.api.routes import new_router
from voxgate.api.service import CurrentRepository
from voxgate.gallery.subgroups import SubgroupList, list_subgroups

router = new_router("speakers")


@router.get("/v1/subgroups")
def get_subgroups(repository: CurrentRepository) -> SubgroupList:
    """The leaves of the pitch tree that hold anyone, lowest first."""
    with repository.database.read() as connection:
        return list_subgroups(connection)
