"""Upgrades, tried with a copy of voxgate that has one more migration."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.people import ADA
from tests.support.service import Site, free_port, fresh_site, speech
from tests.support.stored import all_rows, enroll_three
from voxgate.admin.backup.contents import TABLES
from voxgate.storage.tables import SCHEMA_VERSION

ROOT = Path(__file__).parents[3]
PASSPHRASE = {"backup_passphrase": "a passphrase for the tests"}
NEXT = f"{int(SCHEMA_VERSION) + 1:04}"
# It needs the rows to be there when it runs, and on SQLite it copies and drops a table that others refer to.
MIGRATION = f"""
import sqlalchemy as sa
from alembic import op

revision, down_revision = "{NEXT}", "{SCHEMA_VERSION}"

def upgrade():
    op.add_column("speakers", sa.Column("nickname", sa.Text))
    op.execute("UPDATE speakers SET nickname = upper(id)")
    with op.batch_alter_table("speakers") as speakers:
        speakers.alter_column("nickname", nullable=False)
"""


@pytest.fixture
def newer(tmp_path):
    """The copy's folder. Its `speakers` table has a column `nickname`."""
    folder = tmp_path / "newer"
    for package in ("app/voxgate", "migrations/voxgate_migrations"):
        shutil.copytree(ROOT / package, folder / Path(package).name)
    (folder / f"voxgate_migrations/versions/v{NEXT}_nickname.py").write_text(MIGRATION)
    tables, last_column = folder / "voxgate/storage/tables.py", 'Column("consent", JSON(none_as_null=True)),'
    source = tables.read_text().replace(f'SCHEMA_VERSION = "{SCHEMA_VERSION}"', f'SCHEMA_VERSION = "{NEXT}"')
    tables.write_text(source.replace(last_column, f'{last_column} Column("nickname", Text, nullable=False),'))
    return folder


def nicknames(site):
    return [nickname for (nickname,) in site.sql("SELECT nickname FROM speakers ORDER BY id")]


def test_restore_migrates_an_older_backup_and_refuses_a_newer_one(site, newer, tmp_path, monkeypatch):
    older_backup, newer_backup = tmp_path / "older.backup", tmp_path / "newer.backup"
    with fresh_site("sqlite", tmp_path / "old") as old_site:
        with old_site.app() as api:
            enroll_three(api)
        original = all_rows(old_site)
        assert old_site.command("backup", older_backup, **PASSPHRASE).returncode == 0
    with monkeypatch.context() as patch:
        patch.setenv("PYTHONPATH", str(newer))
        restored = site.command("restore", older_backup, **PASSPHRASE)
        assert restored.returncode == 0, restored.stderr
        rows = all_rows(site)
        assert rows["events"].pop()["kind"] == "backup.restored"
        assert all(rows[table.name] == original[table.name] for table in TABLES)
        assert nicknames(site) == ["ADA", "BEN", "CLEO"]
        with site.serve() as server:
            assert server.api.identify(speech(ADA))["name"] == "Ada Ñg"
        assert site.command("backup", newer_backup, **PASSPHRASE).returncode == 0
    refused = Site(tmp_path / "third").command("restore", newer_backup, **PASSPHRASE)
    assert refused.returncode == 2 and "newer than this voxgate" in refused.stderr


def test_serve_migrates_and_other_commands_leave_the_schema_alone(site, newer, monkeypatch):
    with site.app() as api:
        enroll_three(api)
    clips = all_rows(site)["clips"]
    monkeypatch.setenv("PYTHONPATH", str(newer))
    for command in (["keys", "list"], ["keys", "create", "rescue", "--role", "admin"], ["compact"]):
        refused = site.command(*command)
        assert refused.returncode == 2 and "voxgate serve" in refused.stderr
    assert site.sql("SELECT version_num FROM alembic_version") == [(SCHEMA_VERSION,)]
    with site.serve() as server:
        assert server.api.identify(speech(ADA))["speaker_id"] == "ada"
    assert nicknames(site) == ["ADA", "BEN", "CLEO"] and all_rows(site)["clips"] == clips


@pytest.mark.parametrize(
    ("site", "fault"),
    [
        ("sqlite", "raise RuntimeError"),
        ("postgres", "raise RuntimeError"),
        ("sqlite", "op.execute('DELETE FROM speakers')"),  # with foreign keys off, this would orphan their clips
    ],
    indirect=["site"],
)
def test_migration_that_goes_wrong_changes_nothing(site, newer, monkeypatch, fault):
    with site.app() as api:
        enroll_three(api)
    before = all_rows(site)
    (newer / f"voxgate_migrations/versions/v{NEXT}_nickname.py").write_text(f"{MIGRATION}    {fault}\n")
    monkeypatch.setenv("PYTHONPATH", str(newer))
    assert site.command("serve", port=free_port(), workers=1).returncode == 2
    assert all_rows(site) == before and site.sql("SELECT version_num FROM alembic_version") == [(SCHEMA_VERSION,)]


def test_drafted_migration_adds_what_the_tables_gained(sqlite_site, newer, monkeypatch):
    (newer / f"voxgate_migrations/versions/v{NEXT}_nickname.py").unlink()
    monkeypatch.setenv("PYTHONPATH", str(newer))
    script = shutil.copy(ROOT / "migrations/draft.py", newer)  # it writes to the package beside it
    subprocess.run([sys.executable, script, "Add a nickname"], check=True)
    assert (newer / f"voxgate_migrations/versions/v{NEXT}_add_a_nickname.py").exists()
    with sqlite_site.serve():
        assert nicknames(sqlite_site) == []
