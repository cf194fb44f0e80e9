"""Draft the next migration from the difference between `storage/tables.py` and the existing migrations.

Usage: make migration NAME="Add the watchlist"
"""

import sys

from alembic import command
from alembic.config import Config
from alembic.script import ScriptDirectory
from sqlalchemy import create_engine

from voxgate.storage.tables import Moment, metadata


def render(kind: str, item: object, _context: object) -> str | bool:
    """A migration must not import the service, whose types may change after it is written."""
    return "sa.DateTime()" if kind == "type" and isinstance(item, Moment) else False


def main(name: str) -> None:
    config = Config()
    config.set_main_option("script_location", "voxgate_migrations:.")
    config.set_main_option("file_template", "v%%(rev)s_%%(slug)s")
    revision = f"{int(ScriptDirectory.from_config(config).get_current_head()) + 1:04}"
    with create_engine("sqlite://").begin() as connection:
        config.attributes["connection"] = connection
        config.attributes["autogenerate"] = {
            "target_metadata": metadata,
            "render_as_batch": True,
            "render_item": render,
        }
        command.upgrade(config, "head")
        command.revision(config, name, autogenerate=True, rev_id=revision)
    print(f'Read and complete it, and set SCHEMA_VERSION = "{revision}" in storage/tables.py.')


if __name__ == "__main__":
    main(sys.argv[1])
