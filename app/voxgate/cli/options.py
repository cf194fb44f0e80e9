"""Options that the commands which open the database share. Each overrides its `VOXGATE_…` variable."""

from pathlib import Path
from typing import Annotated

import typer

DataDir = Annotated[Path | None, typer.Option(help="Holds the SQLite file and generated secrets.")]
DatabaseUrl = Annotated[str | None, typer.Option(help="postgresql://…, in place of SQLite in the data folder.")]
