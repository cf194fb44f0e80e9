import stat

import pytest

from tests.support.people import BEN
from tests.support.receiver import receiving
from tests.support.service import enrolment, speech
from voxgate.errors import SetupError
from voxgate.server.setup import prepare
from voxgate.storage import tables
from voxgate.storage.vault import Vault

SECRET, OTHER_SECRET = "a long secret for the tests", "some other long secret"


def test_no_audio_or_model_is_readable_in_the_database_or_its_files(site, monkeypatch):
    plain, seal = [], Vault.seal
    monkeypatch.setattr(Vault, "seal", lambda vault, data, *row: plain.append(data) or seal(vault, data, *row))
    with site.app() as api:
        api.enroll("alice", enrolment(1))
        sealed_tables = [table for table in tables.metadata.tables.values() if "sealed" in table.c]
        rows = [row for table in sealed_tables for row in site.sql(f"SELECT sealed FROM {table.name}")]
        files = [file.read_bytes() for file in site.data_dir.iterdir()]
    stored = b"".join([bytes(row.sealed) for row in rows] + files)
    assert len(plain) == len(rows) == 4 and len(stored) > sum(map(len, plain))
    for data in (*plain, enrolment(1)):
        pieces = [data[start : start + 32] for start in range(0, len(data) - 32, len(data) // 20)]
        assert not any(piece in stored for piece in pieces if len(set(piece)) > 8)


def test_voiceprint_moved_to_another_speaker_is_refused(site):
    with site.app() as api:
        api.enroll("alice", enrolment(1))
        api.enroll("bo", enrolment(BEN))
        site.sql("UPDATE voiceprints SET sealed = (SELECT sealed FROM voiceprints WHERE speaker_id = 'bo')")
        assert api.verify("alice", speech(BEN))["decision"] != "match"


def test_wrong_or_missing_key_stops_the_start_once_there_is_data(site):
    prepare(site.settings(encryption_key=OTHER_SECRET))
    with site.app(encryption_key=SECRET) as api:
        api.enroll("alice", enrolment(1))
    for key, complaint in ((None, "missing"), (OTHER_SECRET, "not the one")):
        with pytest.raises(SetupError, match=complaint):
            prepare(site.settings(encryption_key=key))
    assert not (site.data_dir / "encryption.key").exists()
    with site.app(encryption_key=SECRET) as api:
        assert api.identify(speech(1))["speaker_id"] == "alice"


def test_replica_cannot_bring_another_key_to_a_database_in_service(site):
    with site.app(encryption_key=SECRET), pytest.raises(SetupError, match="not the one"):
        prepare(site.settings(encryption_key=OTHER_SECRET))


def test_data_folder_is_private(sqlite_site):
    with sqlite_site.app(admin_key=None):
        modes = {file.name: stat.S_IMODE(file.stat().st_mode) for file in sqlite_site.data_dir.iterdir()}
    assert {"admin.key", "encryption.key", "voxgate.db", "voxgate.db-wal"} <= modes.keys()
    assert set(modes.values()) == {0o600}


def test_webhooks_secret_counts_as_data(sqlite_site):
    with sqlite_site.app(encryption_key=SECRET) as api, receiving() as receiver:
        receiver.subscribe(api)
    with pytest.raises(SetupError, match="not the one"):
        prepare(sqlite_site.settings(encryption_key=OTHER_SECRET))
