"""Watch for a rotation of the encryption key: adopt the new key, or cancel the rotation if this worker lacks it."""

import logging

from sqlalchemy import false, update

from voxgate.repository import Repository
from voxgate.storage.state import read_state
from voxgate.storage.tables import state

log = logging.getLogger(__name__)

LOOK_EVERY_SECONDS = 0.5


def follow_or_veto(repository: Repository) -> None:
    with repository.database.read() as connection:
        current = read_state(connection)
    repository.require_readable(current)
    if current.next_vault_id and not repository.vault.knows(current.next_vault_id):
        announced = (state.c.next_vault_id == current.next_vault_id) & (state.c.rotating == false())
        with repository.database.write() as connection:
            connection.execute(update(state).where(announced).values(next_vault_id=None))
        log.warning("Called off a rotation of the encryption key, because this replica does not have the new key")
