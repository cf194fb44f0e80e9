"""Throw-away sites on either database. PostgreSQL is a cluster of our own on loopback, with its durable defaults."""

import os
import secrets
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tests.support.service import Site, free_port

DATABASES = ("sqlite", "postgres")
USER = "postgres" if os.geteuid() == 0 else None  # PostgreSQL refuses to run as root


class Cluster:
    """Keeps its data in the site's data folder, where SQLite's would be."""

    def __init__(self, site: Site) -> None:
        self._data, self._log = site.data_dir / "postgres", site.folder / "postgres" / "log"
        self._port, self._password = free_port(), secrets.token_hex(16)
        self.url = f"postgresql://voxgate:{self._password}@127.0.0.1:{self._port}/postgres"

    def create(self) -> None:
        for folder in (self._data, self._log.parent):
            folder.mkdir(mode=0o700, parents=True)
            folder.parent.chmod(0o711)
            if USER:
                shutil.chown(folder, USER)
        password_file = self._log.with_name("password")
        password_file.write_text(self._password)
        login = ("--username=voxgate", f"--pwfile={password_file}", "--auth=scram-sha-256")
        self._run("initdb", *login, "--encoding=UTF8", "--locale=C.UTF-8", "--no-sync").check_returncode()

    def start(self) -> None:
        options = f"--options=-h 127.0.0.1 -p {self._port} -k ''"
        self._run("pg_ctl", "start", "--wait", f"--log={self._log}", options).check_returncode()

    def stop(self) -> None:
        """As in a crash: without a checkpoint."""
        self._run("pg_ctl", "stop", "--mode=immediate")

    def is_running(self) -> bool:
        return self._run("pg_ctl", "status").returncode == 0

    def _run(self, program: str, *arguments: str) -> subprocess.CompletedProcess[bytes]:
        path = shutil.which(program) or max(Path("/usr/lib/postgresql").glob(f"*/bin/{program}"), default=None)
        if path is None:
            raise SystemExit(f"PostgreSQL's {program} is not on PATH. Install it, or choose sqlite alone.")
        command = [path, *arguments, f"--pgdata={self._data}"]
        return subprocess.run(command, user=USER, cwd="/", stdout=subprocess.DEVNULL)


@contextmanager
def scratch_folder() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="voxgate-") as folder:
        yield Path(folder)


@contextmanager
def installed(database: str, folder: Path) -> Iterator[tuple[Site, Cluster | None]]:
    if database == "sqlite":
        yield Site(folder), None
        return
    cluster = Cluster(Site(folder))
    cluster.create()
    cluster.start()
    try:
        yield Site(folder, cluster.url), cluster
    finally:
        cluster.stop()


@contextmanager
def scratch_site(database: str) -> Iterator[Site]:
    with scratch_folder() as folder, installed(database, folder) as (site, _):
        yield site
