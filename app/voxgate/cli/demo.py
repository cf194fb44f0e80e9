"""`voxgate demo`."""

from pathlib import Path
from typing import Annotated

import typer


def demo(
    port: Annotated[
        int | None, typer.Option(min=1, max=65535, help="The port to listen on.", show_default="a free one")
    ] = None,
    samples: Annotated[
        Path | None, typer.Option(help="A new folder in which to keep the sample recordings afterwards.")
    ] = None,
) -> None:
    """Start a throw-away server with a few synthetic voices, to try things out.

    It runs until Ctrl-C, touches none of your data, and then erases its own.
    """
    from voxgate.cli.demo_site import run_demo

    run_demo(port, samples)
