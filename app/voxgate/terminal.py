"""What commands print. Names and ids are never read as markup, and their terminal escape codes are disarmed."""

import json
import unicodedata
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from enum import IntEnum
from typing import TYPE_CHECKING, Annotated

import typer

Json = Annotated[bool, typer.Option("--json", help="Print JSON, for programs.")]

_HIDDEN_CATEGORIES = {"Cc", "Cf", "Cs", "Zl", "Zp"}
_JOINERS = "\u200c\u200d"

if TYPE_CHECKING:
    from rich.progress import Progress


class Exit(IntEnum):
    MATCH = 0
    NO_MATCH = 1
    FILES_SKIPPED = 1
    ERROR = 2
    RETRY = 3


def printable(text: str) -> str:
    """With control characters spelt out, so that they cannot move the cursor or forge a line."""
    if text.isprintable():
        return text
    return "".join(
        ascii(character)[1:-1]
        if unicodedata.category(character) in _HIDDEN_CATEGORIES and character not in _JOINERS
        else character
        for character in text
    )


def say(line: str = "", colour: str | None = None) -> None:
    typer.secho(printable(line), fg=colour)


def note(line: str) -> None:
    """Print to standard error, so that the line stays out of output that is piped to a program."""
    typer.echo(printable(line), err=True)


def print_json(value: object) -> None:
    typer.echo(json.dumps(value, indent=2))


def print_table(rows: Iterable[Sequence[str]]) -> None:
    """A line a row, never wrapped or cut, so that an id can be copied or found with grep."""
    from rich.cells import cell_len

    cells = [[printable(cell) or "-" for cell in row] for row in rows]
    widths = [max(map(cell_len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        padded = (cell + " " * (width - cell_len(cell)) for cell, width in zip(row, widths, strict=True))
        typer.echo("  ".join(padded).rstrip())


def named(speaker_id: str | None, name: str | None) -> str:
    return f"{speaker_id} ({name})" if name else speaker_id or ""


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def in_utc(moment: datetime | None) -> str:
    return "" if moment is None else f"{moment.astimezone(UTC):%Y-%m-%d %H:%M:%S}Z"


def progress_bar() -> "Progress":
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress

    console = Console(stderr=True)
    columns = ("{task.description}", BarColumn(), MofNCompleteColumn())
    return Progress(*columns, console=console, transient=True, disable=not console.is_terminal)
