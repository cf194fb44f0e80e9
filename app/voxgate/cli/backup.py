"""`voxgate backup` and `voxgate restore`, which work on the database itself."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import IO, Annotated

import typer

from voxgate.cli.options import DatabaseUrl, DataDir
from voxgate.errors import SetupError
from voxgate.terminal import counted, in_utc, note

PASSPHRASE_VARIABLE = "VOXGATE_BACKUP_PASSPHRASE"
SHORTEST_PASSPHRASE = 12
STANDARD_STREAM = Path("-")

PassphraseFile = Annotated[
    Path | None, typer.Option(help=f"Holds the passphrase. Without it or {PASSPHRASE_VARIABLE}, you are asked.")
]


def backup(
    file: Annotated[Path, typer.Argument(help="The file to write, or - for standard output.")],
    passphrase_file: PassphraseFile = None,
    force: Annotated[bool, typer.Option("--force", help="Replace the file if it exists.")] = False,
    data_dir: DataDir = None,
    database_url: DatabaseUrl = None,
) -> None:
    """Write all data and the encryption key to one file under a passphrase. The service may be running."""
    from voxgate.admin.backup.create import write_backup
    from voxgate.settings import Settings
    from voxgate.storage.connect import existing_database

    settings = Settings.load(data_dir=data_dir, database_url=database_url)
    if file == STANDARD_STREAM and sys.stdout.isatty():
        raise SetupError("A backup is binary. Redirect the output, or name a file.")
    if file != STANDARD_STREAM and file.exists() and not (force and _is_backup(file)):
        raise SetupError(f"{file} exists. Name a new file, or add --force to replace an earlier backup.")
    with existing_database(settings) as database:
        passphrase = _passphrase(passphrase_file, is_new=True)
        with nullcontext(sys.stdout.buffer) if file == STANDARD_STREAM else _whole_or_not_at_all(file) as output:
            manifest, damaged = write_backup(database, settings, output, passphrase)
    note(f"Backed up {counted(manifest.speakers, 'speaker')}. Keep the passphrase: nothing else opens this backup.")
    for row in damaged:
        note(f"Damaged: {row}.")
    if damaged:
        note("Those are backed up as they are, so keep an earlier backup too. `voxgate check` says more.")


def restore(
    file: Annotated[Path, typer.Argument(help="From `voxgate backup`, or - for standard input.")],
    passphrase_file: PassphraseFile = None,
    data_dir: DataDir = None,
    database_url: DatabaseUrl = None,
) -> None:
    """Fill an empty database, SQLite or PostgreSQL, from a backup: all of it or nothing."""
    from voxgate.admin.backup.restore import restore_backup
    from voxgate.settings import Settings

    settings = Settings.load(data_dir=data_dir, database_url=database_url)
    try:
        with nullcontext(sys.stdin.buffer) if file == STANDARD_STREAM else file.open("rb") as source:
            manifest, keys, paused = restore_backup(settings, source, _passphrase(passphrase_file, is_new=False))
    except OSError as error:
        raise SetupError(f"Cannot read {file}: {error.strerror}.") from error
    note(f"Restored {counted(manifest.speakers, 'speaker')} as of {in_utc(manifest.created_at)}.")
    note("These keys work again. Revoke any that was revoked after the backup, with `voxgate keys revoke ID`:")
    for key in keys:
        note(f"  {key.id}  {key.role}{f' for {key.zone}' if key.zone else ''}  {key.name}")
    if paused:
        note(f'Paused {counted(paused, "webhook")}. Resume each with PATCH /v1/webhooks/ID and {{"paused": false}}.')
    if settings.encryption_key is None:
        note(f"The encryption key is in {settings.encryption_key_file}.")
    if manifest.admin_key is None and settings.admin_key is None:
        note("The backup has no admin key. If you have none, run: voxgate keys create rescue --role admin")


def _passphrase(file: Path | None, *, is_new: bool) -> str:
    if file is not None:
        try:
            passphrase = file.read_text(encoding="utf-8-sig")
        except (OSError, UnicodeError) as error:
            raise SetupError(f"Cannot read the passphrase from {file} as UTF-8 text ({error}).") from error
    elif not (passphrase := os.environ.get(PASSPHRASE_VARIABLE, "")):
        if not sys.stdin.isatty():
            raise SetupError(f"A passphrase is needed. Set {PASSPHRASE_VARIABLE}, or give --passphrase-file.")
        passphrase = typer.prompt("Passphrase", hide_input=True, confirmation_prompt=is_new, err=True)
    passphrase = passphrase.strip()
    if is_new and len(passphrase) < SHORTEST_PASSPHRASE:
        raise SetupError(f"The passphrase guards every recording. Use at least {SHORTEST_PASSPHRASE} characters.")
    return passphrase


def _is_backup(file: Path) -> bool:
    """So that a slip cannot put a backup in the place of the database or its key."""
    from voxgate.admin.backup.cipher import MAGIC

    if not file.is_file() or not os.access(file, os.R_OK):
        return False
    with file.open("rb") as existing:
        return MAGIC.startswith(existing.read(len(MAGIC)))


@contextmanager
def _whole_or_not_at_all(file: Path) -> Iterator[IO[bytes]]:
    from voxgate.storage.files import durable_file

    try:
        with durable_file(file) as output:
            yield output
    except OSError as error:
        raise SetupError(f"Cannot write {file}: {error.strerror}.") from error
