"""`voxgate check`, `rotate-key` and `compact`, which work on the database itself while the service runs."""

import typer

from voxgate.cli.options import DatabaseUrl, DataDir
from voxgate.terminal import counted, note, progress_bar, say

FAULTS_FOUND = 1


def check(data_dir: DataDir = None, database_url: DatabaseUrl = None) -> None:
    """Check that enrolments and subgroups are whole, and that the models agree with a rebuild from the audio."""
    from voxgate.admin.integrity.check import find_faults, find_lookalikes
    from voxgate.settings import Settings
    from voxgate.storage.connect import existing_database

    settings = Settings.load(data_dir=data_dir, database_url=database_url)
    with existing_database(settings) as database, progress_bar() as progress:
        faults = list(find_faults(database, settings, lambda ids: progress.track(ids, description="Rebuilding")))
        speakers = int(progress.tasks[0].total or 0)
        lookalikes = find_lookalikes(database, settings)
    for fault in faults:
        say(fault)
    for first, second in lookalikes:
        say(f"Note: {first!r} and {second!r} have the same voice. Delete or disable one, or have doors verify them.")
    say(f"Checked {counted(speakers, 'speaker')}: {counted(len(faults), 'fault') if faults else 'no faults'}.")
    if faults:
        raise typer.Exit(FAULTS_FOUND)


def rotate_key(data_dir: DataDir = None, database_url: DatabaseUrl = None) -> None:
    """Encrypt everything with a new key. If it is interrupted, run it again."""
    from voxgate.admin import rotation
    from voxgate.settings import Settings
    from voxgate.storage.connect import existing_database

    settings = Settings.load(data_dir=data_dir, database_url=database_url)
    with existing_database(settings) as database, progress_bar() as progress:
        task = progress.add_task("Encrypting", total=None)
        rotation.rotate_key(database, settings, lambda rows: progress.advance(task, rows))
        note(f"Encrypted {counted(int(progress.tasks[0].completed), 'row')} with the new key.")
    if settings.encryption_key is None:
        note(f"The key is in {settings.encryption_key_file}. Replace any copy that you keep.")
        note("The old one is beside it as retired-*.key. Delete that once no copy of the database needs it.")
    else:
        note("Now set VOXGATE_ENCRYPTION_KEY to the new key and unset VOXGATE_NEW_ENCRYPTION_KEY.")


def compact(data_dir: DataDir = None, database_url: DatabaseUrl = None) -> None:
    """Rewrite the database without the space of deleted rows. Requests wait or get 503 meanwhile."""
    from voxgate.settings import Settings
    from voxgate.storage.connect import existing_database

    with existing_database(Settings.load(data_dir=data_dir, database_url=database_url)) as database:
        database.compact()
    note("Compacted.")
