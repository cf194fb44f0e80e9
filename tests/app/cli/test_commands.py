import csv
import io
import subprocess
import sys
from pathlib import Path

import httpx
import pytest

from tests.support.people import ADA, BEN, DEV, SILENCE, STRANGER, lobby
from tests.support.service import ADMIN_KEY, enrolment, speech
from voxgate.terminal import printable


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with lobby(tmp_path_factory.mktemp("commands")) as server:
        yield server


def saved(data, name="clip.wav"):
    Path(name).write_bytes(data)
    return name


def test_exit_status_tells_the_outcomes_apart(voxgate):
    member, stranger = voxgate("identify", saved(speech(ADA))), voxgate("identify", saved(speech(STRANGER)))
    silence, missing = voxgate("identify", saved(SILENCE)), voxgate("identify", "missing.wav")
    assert [ran.status for ran in (member, stranger, missing, silence)] == [0, 1, 2, 3]
    assert member.out.startswith("Match: ada (Ada Ng)\n") and stranger.out.startswith("No match")
    assert "microphone" in silence.out and missing.out == "" and "missing.wav" in missing.err


def test_bug_is_an_error_and_not_a_refusal(voxgate, monkeypatch):
    monkeypatch.setattr(httpx.Client, "send", None)
    assert voxgate("identify", saved(SILENCE)).status == 2


def test_verify_reads_standard_input_and_prints_json(voxgate, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(speech(BEN))))
    ran = voxgate("verify", "ben", "-", "--json")
    assert (ran.status, ran.json["decision"], ran.json["speaker_id"]) == (0, "match", "ben")
    assert voxgate("verify", "ada", saved(speech(BEN))).status == 1
    assert voxgate("verify", "nobody", saved(speech(BEN))).status == 2


def test_door_key_prints_no_scores(voxgate, server):
    key = server.api.create_key("door", "lobby")["key"]
    assert voxgate("identify", saved(speech(ADA, seed=700)), "--key", key).out == "Match: ada (Ada Ng)\n"


def test_speaker_is_enrolled_changed_and_erased(voxgate):
    name = "[bold red]Dev[/] :smile:"
    details = ["--name", name, "--zone", "a,b", "--zone", "c", "--valid-until", "4 March 2131", "--consent", "yes"]
    enrolled = voxgate("enroll", "dev #1", saved(enrolment(DEV)), *details, "--json").json
    assert (enrolled["status"], enrolled["zones"], enrolled["consent"]) == ("ready", ["a", "b", "c"], True)
    assert enrolled["valid_until"].startswith("2131-03-04T00:00") and enrolled["retrained"]
    assert name in voxgate("speakers").out and name in voxgate("events", "--speaker", "dev #1").out
    assert "disabled" in voxgate("speakers", "update", "dev #1", "--disable", "--zones", "").out
    assert [(one["name"], one["zones"]) for one in voxgate("speakers", "-q", "dev", "--json").json] == [(name, [])]
    assert "--yes" in voxgate("speakers", "delete", "dev #1").err
    assert voxgate("speakers", "--json", "delete", "dev #1", "--yes").status == 2
    voxgate("speakers", "delete", "dev #1", "--clip", enrolled["enrollments"][0]["id"], "--yes")
    assert voxgate("speakers", "show", "dev #1", "--json").json["enrollments"] == []
    assert voxgate("speakers", "delete", "dev #1", "--yes").status == 0
    assert voxgate("speakers", "show", "dev #1").status == 2


def test_another_voice_under_a_taken_id_changes_nothing(voxgate, server):
    before = server.api.read("/v1/speakers/cleo")
    ran = voxgate("enroll", "cleo", saved(enrolment(BEN)), "--zone", "vault", "--valid-until", "2131-01-01")
    assert ran.status == 2 and "--force" in ran.err and server.api.read("/v1/speakers/cleo") == before


def test_events_are_filtered_limited_and_exported(voxgate):
    made = [voxgate("verify", "cleo", saved(speech(BEN)), "--json").json["event_id"] for _ in range(3)]
    wanted = ("events", "--speaker", "cleo", "--decision", "no_match")
    newest = voxgate(*wanted, "--since", "1h", "--limit", 2, "--json")
    assert [event["id"] for event in newest.json] == [made[2], made[1]] and "--limit 0" in newest.err
    assert voxgate(*wanted, "--until", "2001-01-01", "--json").json == []
    rows = csv.DictReader(io.StringIO(voxgate(*wanted, "--csv").out.removeprefix("\ufeff")))
    assert [row["id"] for row in rows] == made[::-1]


def test_escapes_in_text_are_spelt_out(voxgate):
    assert r"\x1b[2J.wav" in voxgate("identify", "\x1b[2J.wav").err
    assert printable("a\u202eb\nc\x9b Zoë") == r"a\u202eb\nc\x9b Zoë"


def test_admin_key_file_is_used_on_the_servers_machine_only(offline, server, monkeypatch, tmp_path):
    monkeypatch.setenv("VOXGATE_PORT", str(httpx.URL(server.url).port))
    assert "voxgate serve" in offline("speakers").err
    (tmp_path / "data").mkdir()
    (tmp_path / "data" / "admin.key").write_text(ADMIN_KEY + "\n")
    assert "Ada Ng" in offline("speakers").out
    monkeypatch.setattr(httpx.Client, "send", lambda *args, **kwargs: pytest.fail("the key was sent"))
    remote = offline("speakers", "--url", "https://voxgate.test")
    assert remote.status == 2 and "Set VOXGATE_KEY" in remote.err


@pytest.mark.parametrize("arguments", [["--help"], ["identify", "clip.wav"]])
def test_quick_commands_load_nothing_heavy(offline, server, monkeypatch, arguments):
    monkeypatch.setenv("VOXGATE_PORT", str(httpx.URL(server.url).port))
    monkeypatch.setenv("VOXGATE_ADMIN_KEY", ADMIN_KEY)
    saved(speech(ADA))
    command = [sys.executable, "-X", "importtime", "-m", "voxgate", *arguments]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stderr.splitlines()
    loaded = {line.split("|")[-1].strip() for line in lines}
    assert "typer" in loaded and not loaded & {"numpy", "sqlalchemy", "fastapi"}
    assert ("httpx" in loaded) == ("identify" in arguments)
