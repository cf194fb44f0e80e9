"""Run the Alembic migrations. Only `serve` and `restore` do, and import-linter keeps other code from importing this."""

from typing import TYPE_CHECKING

from sqlalchemy import Connection

from voxgate.errors import SetupError
from voxgate.storage.state import stored_schema
from voxgate.storage.tables import SCHEMA_VERSION

# Alembic is imported only when there is something to migrate, because importing it would slow every start.
if TYPE_CHECKING:
    from alembic.config import Config


def migrate(connection: Connection, schema: str = SCHEMA_VERSION) -> None:
    """Upgrade to `schema`, inside a transaction from `Database.write_schema`, so that all of it happens or none."""
    if (stored := stored_schema(connection)) == schema:
        return
    from alembic import command

    if stored and stored not in schemas_up_to(SCHEMA_VERSION):
        raise SetupError(f"The database has schema {stored}, which is newer than this voxgate. Upgrade voxgate.")
    config = _config()
    config.attributes["connection"] = connection
    command.upgrade(config, schema)


def schemas_up_to(schema: str) -> set[str]:
    """`schema` and every revision before it."""
    from alembic.script import ScriptDirectory

    return {script.revision for script in ScriptDirectory.from_config(_config()).walk_revisions(head=schema)}


def _config() -> "Config":
    from alembic.config import Config

    config = Config()
    config.set_main_option("script_location", "voxgate_migrations:.")
    return config
