"""A worker's part in a rotation: follow it, or call it off before it starts if the new key is not at hand."""

import logging

from sqlalchemy import false, update

from voxgate.service import Service
from voxgate.storage.state import read_state
from voxgate.storage.tables import state

log = logging.getLogger(__name__)

LOOK_EVERY_SECONDS = 0.5


def follow_or_veto(service: Service) -> None:
    with service.database.read() as connection:
        current = read_state(connection)
    service.require_readable(current)
    if current.next_vault_id and not service.vault.knows(current.next_vault_id):
        announced = (state.c.next_vault_id == current.next_vault_id) & (state.c.rotating == false())
        with service.database.write() as connection:
            connection.execute(update(state).where(announced).values(next_vault_id=None))
        log.warning("Called off a rotation of the encryption key, because this replica does not have the new key")
