"""What release 0.1.0 stored opens whole. The release is taken from git and run with this environment's libraries."""

import io
import os
import subprocess
import sys
import tarfile
from pathlib import Path

import pytest

from tests.support.door import ADMITTED, REPLAY, UNKNOWN, told
from tests.support.people import ADA, BEN, CLEO
from tests.support.receiver import receiving
from tests.support.service import enrolment, fresh_site, speech
from tests.support.stored import enroll_three, faults

RELEASE = "0391d15"
ROOT = Path(__file__).parents[3]
PASSPHRASE = {"backup_passphrase": "a passphrase for the tests"}
# What a rebuild works out afresh.
DERIVED = {"pitch_hz", "subgroup", "speech_seconds", "speech_seconds_wanted", "enrollments", "has_consent"}


@pytest.fixture(scope="module")
def release(tmp_path_factory):
    """The PYTHONPATH under which `python -m voxgate` is the release."""
    folder, packages = tmp_path_factory.mktemp("release"), ("app", "client", "migrations", "models")
    try:
        archive = subprocess.run(["git", "archive", RELEASE, *packages], cwd=ROOT, capture_output=True, check=True)
    except (OSError, subprocess.CalledProcessError):
        pytest.skip(f"needs git, and a clone that has the release's commit {RELEASE}")
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
        files.extractall(folder, filter="data")
    path = os.pathsep.join(str(folder / package) for package in packages)
    where = [sys.executable, "-c", "import voxgate, voxgate_models as m; print(voxgate.__file__, m.__file__)"]
    assert subprocess.check_output(where, env=os.environ | {"PYTHONPATH": path}, text=True).count(str(folder)) == 2
    return path


def people(api):
    return [
        {field: value for field, value in speaker.items() if field not in DERIVED}
        | {"clips": [(clip["id"], clip["seconds"]) for clip in speaker["enrollments"]]}
        for speaker in api.read("/v1/speakers")["items"]
    ]


def test_database_and_backup_of_the_release_open_whole(site, release, tmp_path, monkeypatch):
    backup, released = tmp_path / "released.backup", {"neural_model": None}
    with monkeypatch.context() as patch, receiving() as receiver:
        patch.setenv("PYTHONPATH", release)
        with site.serve(**released) as server:
            api = server.api
            enroll_three(api)
            api.patch("ben", zones=["lobby"])
            api.request("PUT", "/v1/speakers/dev", json={"consent": "Withdrawn"})
            door_key = api.create_key("door", "lobby")["key"]
            assert told(api.with_key(door_key).identify(speech(ADA))) == ADMITTED
            webhook = receiver.subscribe(api, zone="elsewhere")
            before, events = people(api), api.events()
            before[-1]["consent"] = False  # as the upgrade stores it
            assert site.command("backup", backup, **PASSPHRASE, **released).returncode == 0
    assert site.sql("SELECT version_num FROM alembic_version") == [("0001",)]

    with fresh_site("postgres" if site.database_url else "sqlite", tmp_path / "new") as new_site:
        restored = new_site.command("restore", backup, **PASSPHRASE)
        assert restored.returncode == 0, restored.stderr
        for upgraded in (site, new_site):
            with upgraded.app() as api:
                assert people(api) == before and api.events()[-len(events) :] == events
                assert [each["id"] for each in api.read("/v1/webhooks")["items"]] == [webhook["id"]]
                assert api.read("/v1/status")["speakers"] == 4
                door = api.with_key(door_key)
                assert told(door.identify(speech(ADA))) == told(door.identify(enrolment(BEN))) == REPLAY
                assert door.identify(speech(ADA, seed=101))["name"] == "Ada Ñg"
                assert told(door.identify(speech(BEN))) == ADMITTED and told(door.identify(speech(CLEO))) == UNKNOWN
            assert faults(upgraded) == []
