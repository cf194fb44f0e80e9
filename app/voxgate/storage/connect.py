"""Choose the database that the settings name."""

from pathlib import Path

from sqlalchemy import exc, make_url

from voxgate.errors import SetupError
from voxgate.settings import Settings
from voxgate.storage.database import Database
from voxgate.storage.postgres import PostgresDatabase
from voxgate.storage.sqlite import SqliteDatabase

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
