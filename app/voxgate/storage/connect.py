"""Choose the database that the settings name."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from sqlalchemy import exc, inspect, make_url

from voxgate.errors import SetupError
from voxgate.settings import Settings
from voxgate.storage.database import Database, DatabaseUnavailable
from voxgate.storage.migrate import STORED_SCHEMA
from voxgate.storage.postgres import PostgresDatabase
from voxgate.storage.sqlite import SqliteDatabase
from voxgate.storage.tables import SCHEMA_VERSION

BAD_URL = "VOXGATE_DATABASE_URL must look like postgresql://user:password@host/name or sqlite:////path/to/file.db"


def open_database(settings: Settings) -> Database:
    if settings.database_url is None:
        settings.data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        return SqliteDatabase(settings.sqlite_file)
    try:
        url = make_url(settings.database_url.get_secret_value())
    except (exc.ArgumentError, ValueError):
        raise SetupError(BAD_URL) from None
    if url.get_backend_name() in ("postgresql", "postgres"):
        return PostgresDatabase(url)
    if url.get_backend_name() == "sqlite" and url.database and url.database != ":memory:":
        return SqliteDatabase(Path(url.database))
    raise SetupError(BAD_URL)


@contextmanager
def existing_database(settings: Settings) -> Iterator[Database]:
    """For a long command beside a running service: it migrates nothing and holds up no start."""
    remedy = "Give the service's --data-dir or --database-url."
    if settings.database_url is None and not settings.sqlite_file.exists():
        raise SetupError(f"There is no database in {settings.data_dir}. {remedy}")
    try:
        with closing(open_database(settings)) as database:
            with database.read() as connection:
                if not inspect(connection).has_table("alembic_version"):
                    raise SetupError(f"That database holds nothing of voxgate's. {remedy}")
                if (stored := connection.scalar(STORED_SCHEMA)) != SCHEMA_VERSION:
                    raise SetupError(f"The database has schema {stored}. Use the voxgate that serves it.")
            yield database
    except DatabaseUnavailable as error:
        raise SetupError("The database cannot be used. Check VOXGATE_DATABASE_URL and the free space.") from error
    except OSError as error:
        raise SetupError(f"A file cannot be used ({error}). Check its permissions and the free space.") from error
