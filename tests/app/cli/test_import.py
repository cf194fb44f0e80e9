from pathlib import Path

import httpx
import pytest

from tests.support.people import ADA, BEN, CLEO, SILENCE
from tests.support.service import Site, speaker_path, speech

CLIP_SECONDS = 6


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    limits = {"max_request_clips": 4, "max_request_seconds": 25, "max_speaker_seconds": 40}
    with Site(tmp_path_factory.mktemp("import")).serve(**limits) as server:
        yield server


@pytest.fixture
def voxgate(voxgate, server):
    yield voxgate
    for speaker_id in clip_counts(server):
        server.api.request("DELETE", speaker_path(speaker_id))


def clips(folder, voice, count=1):
    return {f"{folder}/{seed}.wav": speech(voice, CLIP_SECONDS, seed) for seed in range(count)}


def write(files):
    for name, data in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(data.encode() if isinstance(data, str) else data)


def clip_counts(server):
    return {one["speaker_id"]: len(one["enrollments"]) for one in server.api.read("/v1/speakers")["items"]}


def intercept(monkeypatch, before):
    """`before` sees each request first, and may answer it or raise."""
    send = httpx.Client.send
    monkeypatch.setattr(httpx.Client, "send", lambda self, request, **kw: before(request) or send(self, request, **kw))


def test_each_bad_file_is_named_and_the_rest_are_enrolled_once(voxgate, server):
    bad = {"in/ada/9.wav": speech(BEN, CLIP_SECONDS), "in/ben/a.wav": SILENCE, "in/ben/b.wav": "text " * 20}
    write(clips("in/ada", ADA, 3) | clips("in/ben", BEN) | bad | {"in/loose.wav": SILENCE})
    first = voxgate("import", "in", "--json")
    reasons = {skip["file"]: skip["reason"] for skip in first.json["skipped"]}
    assert first.status == 1 and first.json["added"] == 4 and reasons.keys() == {*bad, "in/loose.wav"}
    assert "not the voice" in reasons["in/ada/9.wav"] and "no speech" in reasons["in/ben/a.wav"]
    again = voxgate("import", "in")
    assert "0 files added, 4 already enrolled, 4 skipped" in again.out and "Skipped in/ben/b.wav: It is" in again.out
    assert clip_counts(server) == {"ada": 3, "ben": 1}


def test_two_files_of_two_voices_enrol_neither(voxgate, server):
    write(clips("in/ada", ADA) | {"in/ada/9.wav": speech(BEN, CLIP_SECONDS)})
    assert len(voxgate("import", "in", "--json").json["skipped"]) == 2 and clip_counts(server) == {}


def test_more_than_one_request_takes_is_split_until_the_speaker_is_full(voxgate, server):
    write(clips("in/cleo", CLEO, 7))
    [skip] = voxgate("import", "in", "--json").json["skipped"]
    assert "limit of 40 s" in skip["reason"] and clip_counts(server) == {"cleo": 6}


def test_spreadsheet_sets_details_and_respects_a_refused_consent(voxgate, server):
    table = (
        "\ufeffStaff list;;;;;;\r\n;;;;;;\r\nID;File;Name;Zones;Expiry;Consent;Metadata.Badge;Shoe\r\n"
        '007;a\\0.wav;Zoë Ng;"main\u00a0hall; lab";31/12/2131;TRUE;0042;39\r\n007;a/1.wav;;;;;;\r\n'
        "ben;b/0.wav;Ben;;;No;;\r\ncleo;gone.wav;;;;;;\r\na/b;b/0.wav;;;;;;\r\n"
    )
    write(clips("a", ADA, 2) | clips("b", BEN) | {"staff.csv": table})
    ran = voxgate("import", "staff.csv", "--json")
    assert {skip["speaker_id"] for skip in ran.json["skipped"]} == {"ben", "cleo", "a/b"} and "shoe" in ran.err
    speaker = server.api.read("/v1/speakers/007")
    assert (speaker["name"], speaker["zones"], speaker["consent"]) == ("Zoë Ng", ["main hall", "lab"], True)
    assert speaker["valid_until"].startswith("2131-12-31") and speaker["metadata"] == {"badge": "0042"}
    assert clip_counts(server) == {"007": 2}


def test_withdrawal_in_a_table_bars_someone_enrolled_and_pending_only_skips(voxgate, server):
    write(clips("a", ADA) | {"staff.csv": "id,file,consent\nada,a/0.wav,Withdrawn\nben,a/0.wav,pending"})
    server.api.enroll("ada", speech(ADA, CLIP_SECONDS, 1))
    assert len(voxgate("import", "staff.csv", "--json").json["skipped"]) == 2
    assert server.api.read("/v1/speakers/ada")["consent"] is False and clip_counts(server) == {"ada": 1}


def test_faults_in_a_table_are_all_named_before_anything_is_sent(voxgate, server):
    rows = ["id,file,expiry,zones", "ada,a/0.wav,,x", "ben,a/0.wav,03/04/2131,", "ada,a/0.wav,,y", "cleo,a/0.wav,,*"]
    write(clips("a", ADA) | {"staff.csv": "\n".join(rows)})
    ran = voxgate("import", "staff.csv")
    assert ran.status == 2 and clip_counts(server) == {}
    assert "line 3, expiry: '03/04/2131' could be 4 March 2131 or 3 April 2131" in ran.err and "--date-order" in ran.err
    assert "line 4, zones: 'y' is not what line 2 says" in ran.err and "line 5, zones" in ran.err


def test_dry_run_shows_the_reading_without_a_service(offline):
    write({"a.wav": SILENCE, "staff.csv": "id,file,Expires (UTC)\nben,a.wav,03/04/2131\n"})
    [ben] = offline("import", "staff.csv", "--date-order", "dmy", "--dry-run", "--json").json["speakers"]
    assert ben == {"speaker_id": "ben", "files": ["a.wav"], "valid_until": "2131-04-03T00:00:00Z"}


def test_outage_is_waited_out(voxgate, server, monkeypatch):
    outage = [httpx.Response(503, json={"code": "unavailable", "detail": "Rebuilding."}) for _ in range(3)]
    intercept(monkeypatch, lambda request: outage.pop() if outage and request.method == "POST" else None)
    write(clips("in/ada", ADA))
    ran = voxgate("import", "in")
    assert ran.status == 0 and "Rebuilding" in ran.err and clip_counts(server) == {"ada": 1}


def test_interrupted_import_leaves_no_voice_without_its_expiry_and_can_carry_on(voxgate, server, monkeypatch):
    def cut_off(request):
        if request.method == "PATCH":
            raise httpx.ConnectError("refused")

    write(clips("a", ADA) | {"staff.csv": "id,file,expiry,zones\nada,a/0.wav,2131-01-01,lab\n"})
    with monkeypatch.context() as during:
        intercept(during, cut_off)
        stopped = voxgate("import", "staff.csv")
    ada = server.api.read("/v1/speakers/ada")
    assert stopped.status == 2 and "again" in stopped.err and ada["valid_until"] and ada["zones"] == []
    assert voxgate("import", "staff.csv").status == 0
    assert server.api.read("/v1/speakers/ada")["zones"] == ["lab"] and clip_counts(server) == {"ada": 1}


def test_key_that_cannot_enrol_is_one_error(voxgate, server):
    write(clips("in/ada", ADA))
    ran = voxgate("import", "in", "--key", server.api.create_key("door", "*")["key"])
    assert ran.status == 2 and ran.out == "" and ran.err.startswith("Error:")
