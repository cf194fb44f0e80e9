"""Bring the database to this code's schema."""

from sqlalchemy import column, inspect, select, table

from voxgate.errors import SetupError
from voxgate.storage.database import Database
from voxgate.storage.tables import SCHEMA_VERSION

STORED_SCHEMA = select(table("alembic_version", column("version_num")))


def migrate(database: Database) -> None:
    """Apply pending migrations, all or none. Callers hold the `setup` lock, so replicas do it once."""
    with database.write() as connection:
        stored = connection.scalar(STORED_SCHEMA) if inspect(connection).has_table("alembic_version") else None
        if stored == SCHEMA_VERSION:
            return
        # Alembic is slow to import, and most starts have nothing to migrate.
        from alembic import command
        from alembic.config import Config
        from alembic.script import ScriptDirectory

        config = Config(attributes={"connection": connection})
        config.set_main_option("script_location", "voxgate_migrations:.")
        if stored and stored not in {
            script.revision for script in ScriptDirectory.from_config(config).walk_revisions()
        }:
            raise SetupError(f"The database has schema {stored}, which is newer than this voxgate. Upgrade voxgate.")
        command.upgrade(config, "head")
