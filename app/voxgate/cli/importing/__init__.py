"""`voxgate import`: enrol many speakers from a folder or a table."""

from pathlib import Path
from typing import Annotated

import typer

from voxgate.cli.connection import Key, KeyFolder, Url, connected
from voxgate.cli.dates import DateOrder
from voxgate.terminal import Exit, Json

LEVEL_HELP = "How deep the speakers' folders lie, where that is ambiguous: 1 is directly inside SOURCE."


def import_(
    source: Annotated[Path, typer.Argument(help="Holds a folder for each speaker. Or a CSV of id and file.")],
    speaker_level: Annotated[int | None, typer.Option(min=1, help=LEVEL_HELP)] = None,
    date_order: Annotated[DateOrder | None, typer.Option(help="How to read dates such as 03/04/2031.")] = None,
    jobs: Annotated[int, typer.Option(min=1, max=64, help="How many speakers to send at once.")] = 4,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Show what was read, and send nothing.")] = False,
    json: Json = False,
    url: Url = None,
    key: Key = None,
    data_dir: KeyFolder = None,
) -> None:
    """Enrol many speakers from a folder or a CSV.

    A CSV has a row for each recording: id and file, and if you like name, zones, expiry, consent and metadata.

    It is safe to run again: nothing is added twice.

    Exits with 0 if every file is enrolled, 1 if some were skipped and 2 for an error.
    """
    from voxgate.cli.importing.plan import read_plan
    from voxgate.cli.importing.report import print_plan, print_report
    from voxgate.cli.importing.run import run_import

    plan = read_plan(source, speaker_level, date_order)
    if dry_run:
        print_plan(plan, json)
        raise typer.Exit(Exit.FILES_SKIPPED if plan.skipped else 0)
    with connected(url, key, data_dir) as client:
        results = run_import(client, plan, jobs)
    skipped = plan.skipped + [skip for result in results for skip in result.skipped]
    print_report(results, skipped, json)
    raise typer.Exit(Exit.FILES_SKIPPED if skipped else 0)
