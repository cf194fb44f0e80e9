"""The `voxgate` command. Each command imports what it needs when it runs, so that `--help` is quick."""

import sys
import traceback

import typer

from voxgate.cli import (
    backup,
    demo,
    enroll,
    evaluate,
    events,
    importing,
    keys,
    recognise,
    serve,
    speakers,
    train,
    upkeep,
)
from voxgate.errors import Problem, SetupError
from voxgate.terminal import Exit, printable


def build_cli() -> typer.Typer:
    cli = typer.Typer(help="Tell who is speaking.", no_args_is_help=True, pretty_exceptions_enable=False)
    cli.command()(serve.serve)
    cli.command()(demo.demo)
    cli.command()(enroll.enroll)
    cli.command("import")(importing.import_)
    cli.command()(recognise.identify)
    cli.command()(recognise.verify)
    cli.add_typer(speakers.commands, name="speakers")
    cli.command()(events.events)
    cli.command()(evaluate.evaluate)
    cli.command()(train.calibrate)
    cli.command()(train.train_background)
    cli.add_typer(keys.commands, name="keys")
    cli.command()(backup.backup)
    cli.command()(backup.restore)
    cli.command()(upkeep.check)
    cli.command()(upkeep.rotate_key)
    cli.command()(upkeep.compact)
    return cli


def main() -> None:
    try:
        build_cli()(prog_name="voxgate")
    except (Problem, SetupError) as error:
        typer.echo("\n".join(map(printable, f"Error: {error}".split("\n"))), err=True)
        sys.exit(Exit.ERROR)
    except Exception:  # Python's own status for it is 1, which here means no match
        traceback.print_exc()
        sys.exit(Exit.ERROR)
