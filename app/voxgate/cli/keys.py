"""`voxgate keys` works on the database itself, so it needs neither a key nor a running service."""

from contextlib import AbstractContextManager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from voxgate.cli.options import DatabaseUrl, DataDir
from voxgate.errors import SetupError, describe_faults

if TYPE_CHECKING:
    from voxgate.storage.database import Database

commands = typer.Typer(help="Manage keys directly in the database, on the server's machine.", no_args_is_help=True)


@commands.command("list")
def list_(data_dir: DataDir = None, database_url: DatabaseUrl = None) -> None:
    """List the keys that have not been revoked: id, role, zone and name."""
    from voxgate.keys.store import list_keys

    with _database(data_dir, database_url) as database, database.read() as connection:
        for key in list_keys(connection):
            typer.echo(f"{key.id}  {key.role:8}  {key.zone or '-':12}  {key.name}")


@commands.command()
def create(
    name: Annotated[str, typer.Argument(help="Who or what will use it.")],
    role: Annotated[str, typer.Option(help="admin, enroller, door or monitor.")],
    zone: Annotated[str | None, typer.Option(help="A door's zone, or * for everyone enrolled.")] = None,
    data_dir: DataDir = None,
    database_url: DatabaseUrl = None,
) -> None:
    """Create a key and print its secret, this once."""
    from pydantic import ValidationError

    from voxgate.events.record import changing
    from voxgate.keys.schemas import KeyRequest
    from voxgate.keys.store import create_key

    try:
        request = KeyRequest.model_validate({"name": name, "role": role, "zone": zone})
    except ValidationError as error:
        raise SetupError(describe_faults(error.errors())) from None
    with _database(data_dir, database_url) as database, changing(database) as change:
        key = create_key(change, request)
    typer.echo(key.key)


@commands.command()
def revoke(
    key_id: Annotated[str, typer.Argument(help="From `voxgate keys list`.")],
    data_dir: DataDir = None,
    database_url: DatabaseUrl = None,
) -> None:
    """Revoke a key. It is dead on its next request."""
    from voxgate.events.record import changing
    from voxgate.keys.store import revoke_key

    with _database(data_dir, database_url) as database, changing(database) as change:
        revoke_key(change, key_id)


@commands.command()
def show_admin(data_dir: DataDir = None) -> None:
    """Print the admin key that the first start generated."""
    from voxgate.settings import Settings
    from voxgate.storage.secret_files import find_secret

    settings = Settings.load(data_dir=data_dir)
    if (secret := find_secret(settings.admin_key, settings.admin_key_file)) is None:
        raise SetupError(
            f"There is no admin key in {settings.data_dir}. Run `voxgate serve` once, give its --data-dir, "
            "or make another key with `voxgate keys create NAME --role admin`."
        )
    typer.echo(secret)


def _database(data_dir: Path | None, database_url: str | None) -> AbstractContextManager["Database"]:
    from voxgate.settings import Settings
    from voxgate.storage.connect import existing_database

    return existing_database(Settings.load(data_dir=data_dir, database_url=database_url))
