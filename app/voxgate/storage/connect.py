"""Open the database that the settings name."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from sqlalchemy import exc, make_url

from voxgate.errors import SetupError
from voxgate.settings import Settings
from voxgate.storage.database import Database, DatabaseUnavailable
from voxgate.storage.postgres import PostgresDatabase
from voxgate.storage.sqlite import SqliteDatabase
from voxgate.storage.state import stored_schema
from voxgate.storage.tables import SCHEMA_VERSION

# PostgreSQL's codes for a missing privilege, and for a search path with no schema that the user may use.
NOT_PERMITTED = {"42501", "3F000"}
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
def database_for_setup(settings: Settings) -> Iterator[Database]:
    """For `serve` and `restore`, which may create and migrate the database. Other starts wait until the block ends."""
    try:
        with _naming_the_cause(), closing(open_database(settings)) as database, database.lock("setup", wait=True):
            yield database
    except OSError as error:
        raise SetupError(f"The data folder cannot be used ({error}). Set VOXGATE_DATA_DIR to your own.") from error


@contextmanager
def existing_database(settings: Settings) -> Iterator[Database]:
    """For every other command. The database must have this code's schema already, and the service may be running."""
    remedy = "Run `voxgate serve` once, or give the service's --data-dir or --database-url."
    if settings.database_url is None and not settings.sqlite_file.exists():
        raise SetupError(f"There is no database in {settings.data_dir}. {remedy}")
    try:
        with _naming_the_cause(), closing(open_database(settings)) as database:
            with database.read() as connection:
                stored = stored_schema(connection)
            if stored is None:
                raise SetupError(f"That database holds nothing of voxgate's. {remedy}")
            if stored != SCHEMA_VERSION:
                raise SetupError(
                    f"The database has schema {stored}, and this voxgate has {SCHEMA_VERSION}. Use the voxgate that "
                    "serves it. To upgrade it, make a backup with that one and then run `voxgate serve` with this one."
                )
            yield database
    except OSError as error:
        raise SetupError(f"A file cannot be used ({error}). Check its permissions and the free space.") from error


@contextmanager
def _naming_the_cause() -> Iterator[None]:
    try:
        yield
    except DatabaseUnavailable as error:
        cause = str(error.cause).partition("\n")[0]
        raise SetupError(
            f"The database cannot be used ({cause}). Check VOXGATE_DATABASE_URL and the free space."
        ) from error
    except Exception as error:  # SQLAlchemy's, or the driver's own from a `Prepared` statement
        refusal = getattr(error, "orig", error)
        if getattr(refusal, "sqlstate", None) not in NOT_PERMITTED:
            raise
        cause = str(refusal).partition("\n")[0]
        raise SetupError(
            f"PostgreSQL refused this user ({cause}). It must own voxgate's tables, and since PostgreSQL 15 it may "
            "not create them unless it owns the database or the schema. Run: ALTER DATABASE name OWNER TO user"
        ) from error
