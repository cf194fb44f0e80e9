"""Settle the encoder once, before the database is migrated and the workers start."""

from sqlalchemy import select

from voxgate.engine import Choice, build_engine, choose_encoder, is_neural
from voxgate.errors import SetupError
from voxgate.settings import AUTO, Settings
from voxgate.storage.connect import database_for_setup
from voxgate.storage.state import stored_schema
from voxgate.storage.tables import state


def settle_encoder(settings: Settings) -> Choice:
    """A model that needs downloading is got here, and one that cannot be loaded stops the start with one message."""
    choice = choose_encoder(settings)
    if choice.failure and is_neural(_stored_engine_version(settings)):
        raise SetupError(
            "This database has run on a neural model, and CAM++ is not available. The built-in encoder would turn "
            f"away many more members, so it is not used unasked. {choice.failure} "
            "Or set VOXGATE_NEURAL_MODEL to the path of the model, or to none to change to the built-in encoder."
        )
    is_checked = settings.neural_model == AUTO and not choice.failure
    if not is_checked and (choice.settings.neural_model or settings.background_model or settings.calibration):
        build_engine(choice.settings)
    return choice


def _stored_engine_version(settings: Settings) -> str | None:
    with database_for_setup(settings) as database, database.read() as connection:
        return connection.scalar(select(state.c.engine_version)) if stored_schema(connection) else None
