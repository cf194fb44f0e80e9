from concurrent.futures import ThreadPoolExecutor

import pytest
from standardwebhooks import Webhook

from tests.support.people import ADA, BEN, DEV
from tests.support.receiver import receiving
from tests.support.service import enrolment, speech
from tests.support.stored import all_rows, enroll_three, faults, file_bytes, sealed_values, use_every_table
from voxgate.admin import rotation
from voxgate.errors import SetupError
from voxgate.jobs import chores
from voxgate.server.setup import prepare
from voxgate.storage.rows import SEALED_TABLES
from voxgate.storage.vault import ID_BYTES, Vault

OLD, NEW = "the old secret for the tests", "the new secret for the tests"


@pytest.fixture(autouse=True)
def short_notice(monkeypatch):
    monkeypatch.setattr(chores, "LOOK_EVERY_SECONDS", 0.02)
    monkeypatch.setattr(rotation, "NOTICE_SECONDS", 0.5)


def rotate_key(site, progress=lambda _rows: None, **settings):
    with site.database() as database:
        rotation.rotate_key(database, site.settings(**settings), progress)


def keys_in_use(site):
    return {value[:ID_BYTES].hex() for value in sealed_values(site)}


def interrupt(_rows):
    raise KeyboardInterrupt


def test_replicas_serve_throughout_and_every_table_gets_the_new_key(site):
    key_file = site.data_dir / "encryption.key"
    with receiving(503) as receiver:
        with site.app() as first, site.app() as second, ThreadPoolExecutor(1) as pool:
            door_key, webhook = use_every_table(first, receiver)
            assert all(all_rows(site)[table.name] for table in SEALED_TABLES)
            old, old_values = key_file.read_text().strip(), sealed_values(site)
            rotation, seed = pool.submit(rotate_key, site), 0
            while not rotation.done():
                seed += 1
                assert first.verify("ada", speech(ADA))["decision"] == "match"
                second.enroll("ben", speech(BEN, 3, seed), force=True)
            rotation.result()
            second.enroll("dev", enrolment(DEV))
            assert first.identify(speech(DEV))["speaker_id"] == "dev"
        assert keys_in_use(site) == {Vault(key_file.read_text().strip()).id} != {Vault(old).id}
        assert site.database_url or not any(value[8:40] in file_bytes(site) for value in old_values)
        (retired,) = site.data_dir.glob("retired-*.key")
        assert retired.read_text().strip() == old
        retired.unlink()
        with pytest.raises(SetupError, match="not the one"):
            prepare(site.settings(encryption_key=old))
        receiver.received.clear()
        with site.app() as api:
            assert api.with_key(door_key).identify(speech(ADA))["reason"] == "replay"
            received = receiver.wait_for(1)[0]
            assert Webhook(webhook["secret"]).verify(received.body, received.headers)
    assert faults(site) == []


def test_interrupted_rotation_leaves_all_readable_and_resumes(site):
    with site.app() as api:
        enroll_three(api)
    with pytest.raises(KeyboardInterrupt):
        rotate_key(site, interrupt)
    assert len(keys_in_use(site)) == 2 and faults(site) == []
    with site.app() as api:
        assert api.identify(speech(ADA))["speaker_id"] == "ada"
        api.enroll("dev", enrolment(DEV))
    begun = (site.data_dir / "new-encryption.key").read_text()
    assert site.command("rotate-key").returncode == 0
    assert (site.data_dir / "encryption.key").read_text() == begun
    assert keys_in_use(site) == {Vault(begun.strip()).id} and faults(site) == []


def test_rotation_stopped_before_the_key_file_is_replaced_resumes(sqlite_site, monkeypatch):
    with sqlite_site.app() as api:
        api.enroll("ada", enrolment(ADA))
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(rotation, "_replace_key_file", lambda *_: interrupt(0))
        rotate_key(sqlite_site)
    prepare(sqlite_site.settings())
    rotate_key(sqlite_site)
    with sqlite_site.app() as api:
        assert api.identify(speech(ADA))["speaker_id"] == "ada"


def test_configured_key_rotates_only_once_every_replica_has_the_new_one(site):
    both = {"encryption_key": OLD, "new_encryption_key": NEW}
    with site.app(**both) as prepared:
        enroll_three(prepared)
        with pytest.raises(SetupError, match="VOXGATE_NEW_ENCRYPTION_KEY"):
            rotate_key(site, encryption_key=OLD)
        with site.app(encryption_key=OLD) as unprepared:
            with pytest.raises(SetupError, match="nothing was changed"):
                rotate_key(site, **both)
            assert unprepared.identify(speech(ADA))["speaker_id"] == "ada" and keys_in_use(site) == {Vault(OLD).id}
        with pytest.raises(KeyboardInterrupt):
            rotate_key(site, interrupt, **both)
        with pytest.raises(SetupError, match="under way"):
            rotate_key(site, encryption_key=OLD, new_encryption_key="a third secret for the tests")
        rotate_key(site, **both)
        assert prepared.verify("ada", speech(ADA))["decision"] == "match"
    for keys in (both, {"encryption_key": NEW}):
        with site.app(**keys) as api:
            assert api.identify(speech(ADA))["speaker_id"] == "ada"
    assert keys_in_use(site) == {Vault(NEW).id} and not list(site.data_dir.glob("*encryption.key"))
