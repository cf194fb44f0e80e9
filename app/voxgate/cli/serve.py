from pathlib import Path
from typing import Annotated

import typer

from voxgate.cli.options import DatabaseUrl, DataDir


def serve(
    host: Annotated[str | None, typer.Option(help="The address to listen on.", show_default="127.0.0.1")] = None,
    port: Annotated[int | None, typer.Option(help="The port to listen on.", show_default="8000")] = None,
    workers: Annotated[int | None, typer.Option(help="Worker processes.", show_default="one a core, up to 6")] = None,
    data_dir: DataDir = None,
    database_url: DatabaseUrl = None,
    max_false_accept: Annotated[
        float | None, typer.Option(help="The chance that a stranger's attempt is admitted.", show_default="0.001")
    ] = None,
    neural_model: Annotated[
        str | None, typer.Option(help="auto, none, campplus, or the path of an ONNX file.", show_default="auto")
    ] = None,
    tls_cert: Annotated[Path | None, typer.Option(help="A PEM certificate chain, to serve HTTPS.")] = None,
    tls_key: Annotated[Path | None, typer.Option(help="The certificate's private key.")] = None,
) -> None:
    """Migrate the database and serve the API. Each flag overrides its VOXGATE_… environment variable."""
    from voxgate.server import run
    from voxgate.settings import Settings

    settings = Settings.load(
        host=host,
        port=port,
        workers=workers,
        data_dir=data_dir,
        database_url=database_url,
        max_false_accept=max_false_accept,
        neural_model=neural_model,
        tls_cert=tls_cert,
        tls_key=tls_key,
    )
    run.serve(settings)
