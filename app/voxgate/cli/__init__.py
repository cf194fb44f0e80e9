"""The `voxgate` command. Each command imports what it needs when it runs, so that `--help` is quick."""

import sys

import typer

from voxgate.cli import evaluate, keys, serve
from voxgate.errors import Problem, SetupError

EXIT_ERROR = 2


def build_cli() -> typer.Typer:
    cli = typer.Typer(help="Tell who is speaking.", no_args_is_help=True, pretty_exceptions_enable=False)
    cli.command()(serve.serve)
    cli.command()(evaluate.evaluate)
    cli.add_typer(keys.commands, name="keys")
    return cli


def main() -> None:
    try:
        build_cli()(prog_name="voxgate")
    except (Problem, SetupError) as error:
        typer.echo(f"Error: {error}", err=True)
        sys.exit(EXIT_ERROR)
