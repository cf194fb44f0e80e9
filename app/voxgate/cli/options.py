"""Options that the commands which open the database share. Each overrides its `VOXGATE_…` variable."""

from pathlib import Path
from typing import Annotated

import typer

DataDir = Annotated[Path | None, typer.Option(help="Holds the SQLite file and generated secrets.")]
DatabaseUrl = Annotated[str | None, typer.Option(help="postgresql://…, in place of SQLite in the data folder.")]
Channel = Annotated[int | None, typer.Option(min=1, help="Use this channel of the audio alone, counting from 1.")]
