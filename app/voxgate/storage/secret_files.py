"""Generated secrets, kept in the data folder in files that only their owner can read."""

from pathlib import Path

from pydantic import SecretStr

from voxgate.storage.files import durable_file, give_to_service


def find_secret(setting: SecretStr | None, file: Path) -> str | None:
    if setting is not None:
        return setting.get_secret_value()
    try:
        return file.read_text(encoding="utf-8").strip() or None
    except FileNotFoundError:
        return None


def save_secret(file: Path, secret: str) -> str:
    """Write the file atomically and flush it, with mode 0600. Losing a key in a crash would lose the data under it."""
    file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with durable_file(file) as output:
        give_to_service(output.fileno(), file.parent)
        output.write(f"{secret}\n".encode())
    return secret
