"""Files that are there whole or not at all, and that the service can read even if root made them."""

import fcntl
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO


def flush(descriptor: int) -> None:
    """Wait until the disk has the file. On macOS, `fsync` leaves it in the drive's cache."""
    if full_fsync := getattr(fcntl, "F_FULLFSYNC", None):
        with suppress(OSError):  # some file systems do not have it
            fcntl.fcntl(descriptor, full_fsync)
            return
    getattr(os, "fdatasync", os.fsync)(descriptor)


@contextmanager
def durable_file(file: Path) -> Iterator[IO[bytes]]:
    """It takes its name, with mode 0600, once the block has ended and the disk has it."""
    descriptor, name = tempfile.mkstemp(dir=file.parent, prefix=f".{file.name}.", suffix=".part")
    draft = Path(name)
    try:
        with os.fdopen(descriptor, "wb") as output:
            yield output
            output.flush()
            flush(descriptor)
        draft.replace(file)
    finally:
        draft.unlink(missing_ok=True)
    folder = os.open(file.parent, os.O_RDONLY)
    try:
        flush(folder)
    finally:
        os.close(folder)


def create_for_service(file: Path) -> None:
    """Make an empty file with mode 0600, unless there is one."""
    with suppress(FileExistsError), os.fdopen(os.open(file, os.O_RDONLY | os.O_CREAT | os.O_EXCL, 0o600)) as new:
        give_to_service(new.fileno(), file.parent)


def give_to_service(descriptor: int, folder: Path) -> None:
    """If root made this new file, give it to the service's user, who owns the folder or the encryption key in it."""
    if os.geteuid() != 0:
        return
    for owned in (folder, folder / "encryption.key"):
        if owned.exists() and (found := owned.stat()).st_uid != 0:
            os.fchown(descriptor, found.st_uid, found.st_gid)
            return
