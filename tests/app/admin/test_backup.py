import io
import os
import stat

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sqlalchemy import inspect
from standardwebhooks import Webhook

from tests.support.people import ADA, DEV
from tests.support.receiver import receiving
from tests.support.service import ADMIN_KEY, enrolment, fresh_site, speech
from tests.support.stored import all_rows, enroll_three, faults, use_every_table
from voxgate.admin.backup import cipher
from voxgate.admin.backup.contents import TABLES
from voxgate.admin.backup.create import write_backup
from voxgate.admin.backup.restore import restore_backup
from voxgate.admin.rotation import rotate_key
from voxgate.errors import SetupError
from voxgate.storage import rows

PASSPHRASE = "crème brûlée, twice"


@pytest.fixture(autouse=True)
def cheap_passphrase_and_small_pages(monkeypatch):
    monkeypatch.setattr(cipher, "SCRYPT_COST", 16)
    monkeypatch.setattr(rows, "PAGE_ROWS", 2)


@pytest.fixture(params=["sqlite", "postgres"])
def new_site(request, tmp_path):
    with fresh_site(request.param, tmp_path / "new") as site:
        yield site


def back_up(site, file=None):
    file = file or io.BytesIO()
    with site.database() as database:
        write_backup(database, site.settings(), file, PASSPHRASE)
    return file.getvalue()


def restore(site, data, passphrase=PASSPHRASE, **settings):
    return restore_backup(site.settings(admin_key=None, **settings), io.BytesIO(data), passphrase)


def test_every_row_is_restored_on_a_machine_with_nothing_else(site, new_site):
    with receiving(503) as receiver:
        with site.app() as api:
            door_key, webhook = use_every_table(api, receiver)
        original, data = all_rows(site), back_up(site)
        key = (site.data_dir / "encryption.key").read_bytes().strip()
        assert not any(secret in data for secret in (key, ADMIN_KEY.encode(), b"lobby", b"badge"))
        restore(new_site, data)
        restored = all_rows(new_site)
        assert restored["events"].pop()["kind"] == "backup.restored"
        assert restored["webhooks"][0]["paused"] and not original["webhooks"][0]["paused"]
        restored["webhooks"][0]["paused"] = False
        for table in TABLES:
            assert restored[table.name] == original[table.name] != [], table.name
        assert new_site.sql("SELECT id FROM speakers WHERE consent IS NULL ORDER BY id") == [("ben",), ("cleo",)]
        receiver.received.clear()
        with new_site.app(admin_key=None) as api:
            door = api.with_key(door_key)
            assert door.identify(speech(ADA, seed=7))["name"] == "Ada Ñg"
            assert door.identify(speech(ADA))["reason"] == "replay"
            api.enroll("dev", enrolment(DEV))
            (paused,) = api.read("/v1/webhooks")["items"]
            assert paused["paused"] and paused["pending"] > len(original["outbox"]) and receiver.received == []
            assert "webhooks_paused" in [warning["code"] for warning in api.read("/v1/status")["warnings"]]
            assert api.request("PATCH", f"/v1/webhooks/{webhook['id']}", json={"paused": False}).status_code == 200
            received = receiver.wait_for(1)[0]
            assert Webhook(webhook["secret"]).verify(received.body, received.headers)
    assert faults(new_site) == []


def test_backup_is_of_one_moment_while_the_service_goes_on(api, site, tmp_path):
    class ChangedMeanwhile(io.BytesIO):
        def write(self, data):
            if not self.tell():
                api.enroll("dev", enrolment(DEV))
                api.request("DELETE", "/v1/speakers/ben")
            return super().write(data)

    enroll_three(api)
    with fresh_site("sqlite", tmp_path / "new") as new_site:
        restore(new_site, back_up(site, ChangedMeanwhile()))
        assert [row["id"] for row in all_rows(new_site)["speakers"]] == ["ada", "ben", "cleo"]
        assert faults(new_site) == []


def test_backup_from_the_middle_of_a_rotation_restores_under_the_new_machines_key(sqlite_site, new_site):
    def interrupt(_rows):
        raise KeyboardInterrupt

    with sqlite_site.app() as api:
        enroll_three(api)
    with sqlite_site.database() as database, pytest.raises(KeyboardInterrupt):
        rotate_key(database, sqlite_site.settings(), interrupt)
    own = {"encryption_key": "the new machine's own secret"}
    restore(new_site, back_up(sqlite_site), **own)
    assert faults(new_site, **own) == [] and not (new_site.data_dir / "encryption.key").exists()


def test_bad_backup_gets_a_clear_error_and_restores_nothing(sqlite_site, new_site):
    with sqlite_site.app() as api:
        enroll_three(api)
    data = back_up(sqlite_site)
    altered = data[:-500] + bytes([data[-500] ^ 1]) + data[-499:]
    for bad, passphrase, complaint in (
        (data, "another passphrase", "passphrase is wrong"),
        (enrolment(ADA), PASSPHRASE, "not a voxgate backup"),
        (b"", PASSPHRASE, "cut short"),
        (data[: len(data) // 2], PASSPHRASE, "cut short"),
        (data[:-36], PASSPHRASE, "cut short"),
        (altered, PASSPHRASE, "altered"),
        (data + b"more", PASSPHRASE, "altered"),
    ):
        with pytest.raises(SetupError, match=complaint):
            restore(new_site, bad, passphrase)
    with new_site.database() as database, database.read() as connection:
        assert inspect(connection).get_table_names() == [] and not list(new_site.data_dir.glob("*.key"))
    assert restore(new_site, data).manifest.speakers == 3
    before = all_rows(new_site)
    with pytest.raises(SetupError, match="not empty"):
        restore(new_site, data)
    assert all_rows(new_site) == before


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.lists(st.binary(min_size=1, max_size=40), max_size=4), st.data())
def test_any_cut_or_changed_byte_is_noticed(messages, data):
    cipher.write_messages(file := io.BytesIO(), PASSPHRASE, messages)
    whole = file.getvalue()
    assert list(cipher.read_messages(io.BytesIO(whole), PASSPHRASE)) == messages
    at = data.draw(st.integers(0, len(whole) - 1))
    for bad in (whole[:at], whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :], whole[:at] + whole[at + 1 :]):
        with pytest.raises(SetupError):
            list(cipher.read_messages(io.BytesIO(bad), PASSPHRASE))


def test_commands_back_up_a_live_server_and_restore_it_elsewhere(sqlite_site, tmp_path):
    file, as_notepad_saves_it = tmp_path / "site.backup", tmp_path / "passphrase.txt"
    as_notepad_saves_it.write_bytes(f"\ufeff{PASSPHRASE}\r\n".encode())
    with sqlite_site.app() as api:
        enroll_three(api)
        door = api.create_key("door", "lobby")
        assert "12 characters" in sqlite_site.command("backup", file, backup_passphrase="short").stderr
        assert sqlite_site.command("backup", file, backup_passphrase=PASSPHRASE).returncode == 0
        for target, *flags in ((file,), (sqlite_site.data_dir / "encryption.key", "--force")):
            assert "exists" in sqlite_site.command("backup", target, *flags, backup_passphrase=PASSPHRASE).stderr
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    with fresh_site("sqlite", tmp_path / "new") as new_site:
        restored = new_site.command("restore", file, "--passphrase-file", as_notepad_saves_it, admin_key=None)
        assert restored.returncode == 0 and "3 speakers" in restored.stderr
        assert f"{door['id']}  door for lobby  a door" in restored.stderr and door["key"] not in restored.stderr
        with new_site.app(admin_key=None) as api:
            assert api.identify(speech(ADA))["speaker_id"] == "ada"


@pytest.mark.skipif(os.geteuid() != 0, reason="needs root")
def test_files_that_root_makes_belong_to_the_service(sqlite_site, tmp_path, monkeypatch):
    with sqlite_site.app() as api:
        api.enroll("ada", enrolment(ADA))
    data, service_user = back_up(sqlite_site), 10001
    monkeypatch.setenv("SUDO_USER", "someone")
    with fresh_site("sqlite", tmp_path / "new") as new_site:
        with pytest.raises(SetupError, match="Make that folder first"):
            restore(new_site, data)
        new_site.data_dir.mkdir(parents=True)
        os.chown(new_site.data_dir, service_user, service_user)
        restore(new_site, data)
        with new_site.database() as database:
            rotate_key(database, new_site.settings(), lambda _rows: None)
            owners = {file.name: file.stat().st_uid for file in new_site.data_dir.iterdir()}
    assert {"admin.key", "encryption.key", "voxgate.db", "voxgate.db-wal"} <= owners.keys()
    assert set(owners.values()) == {service_user}
