"""How a command finds the service and a key for it."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated
from urllib.parse import urlsplit

import typer

from voxgate.errors import SetupError

if TYPE_CHECKING:
    from voxgate_client import Audio, Client

# A person at a terminal may send minutes of audio, and can press Ctrl-C.
TIMEOUT_SECONDS = 300
LOOPBACK_HOSTS = ("127.0.0.1", "::1", "localhost")

_PANEL = "Connection (not needed on the server's machine)"
Url = Annotated[str | None, typer.Option(envvar="VOXGATE_URL", help="The service's address.", rich_help_panel=_PANEL)]
Key = Annotated[
    str | None,
    typer.Option(envvar="VOXGATE_KEY", help="Prefer the variable: other users can see flags.", rich_help_panel=_PANEL),
]
KeyFolder = Annotated[
    Path | None, typer.Option(help="The server's --data-dir, which holds its admin key.", rich_help_panel=_PANEL)
]


@contextmanager
def connected(url: str | None, key: str | None, data_dir: Path | None) -> Iterator["Client"]:
    """A client whose failures end the command with their message."""
    from voxgate_client import Client, VoxgateError
    from voxgate_client.base import check_url

    try:
        if not url or not key:
            url, key = _completed_from_settings(url and check_url(url), key, data_dir)
        with Client(url, key, timeout_seconds=TIMEOUT_SECONDS, enroll_timeout_seconds=TIMEOUT_SECONDS) as client:
            yield client
    except VoxgateError as error:
        raise SetupError(str(error).replace("?force=true", "--force")) from error


def audio_argument(file: Path) -> "Audio":
    return sys.stdin.buffer if str(file) == "-" else file


def _completed_from_settings(url: str | None, key: str | None, data_dir: Path | None) -> tuple[str, str]:
    from voxgate.settings import Settings
    from voxgate.storage.secret_files import find_secret

    settings = Settings.load(data_dir=data_dir)
    url = url or settings.url
    if key:
        return url, key
    if url != settings.url and urlsplit(url).hostname not in LOOPBACK_HOSTS:
        raise SetupError(f"Set VOXGATE_KEY to a key for {url}. This machine's admin key is not sent to another.")
    try:
        key = find_secret(settings.admin_key, settings.admin_key_file)
    except OSError as error:
        raise SetupError(f"Cannot read {settings.admin_key_file}: {error.strerror}. Set VOXGATE_KEY.") from error
    if key is None:
        raise SetupError(
            f"There is no admin key in {settings.data_dir}. Start `voxgate serve` on this machine, give its "
            "--data-dir, or set VOXGATE_URL and VOXGATE_KEY. To look around first, run `voxgate demo`."
        )
    return url, key
