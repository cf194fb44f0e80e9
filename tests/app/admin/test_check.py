import pytest
from sqlalchemy import update

from tests.support.people import ADA, DEV
from tests.support.service import speech
from tests.support.stored import all_rows, enroll_three, faults, put_back
from voxgate.admin.integrity import structure
from voxgate.storage import tables

ADAS_CLIPS = "(SELECT id FROM clips WHERE speaker_id = 'ada')"
PLANTED = {
    "has audio but no voiceprint": "DELETE FROM voiceprints WHERE speaker_id = 'ada'",
    "has no summary": f"DELETE FROM summaries WHERE clip_id IN {ADAS_CLIPS}",
    "has a voiceprint but no audio": "DELETE FROM clips WHERE speaker_id = 'ada'",
    "never removed, but it is gone": "DELETE FROM clips WHERE position = 1",
    "differs from a rebuild": "DELETE FROM clips WHERE position = 1",
    "not the audio that was enrolled": "UPDATE clips SET digest = 'other'",
    "cannot be rebuilt": "UPDATE clips SET sealed = substr(sealed, 1, 999)",
    "Table fingerprints: row": "UPDATE fingerprints SET sealed = substr(sealed, 1, 99)",
    "in no live subgroup": "UPDATE speakers SET subgroup_id = NULL WHERE id = 'ada'",
    "is outside subgroup": "UPDATE speakers SET subgroup_id = 1",
    "filed under another pitch": "UPDATE voiceprints SET pitch_hz = pitch_hz * 1.05",
    "counts 9 speaker(s)": "UPDATE subgroups SET speakers = 9",
    "a gap or an overlap": "UPDATE subgroups SET high_hz = high_hz - 0.5",
    "Zone 'lobby': counts 0": "DELETE FROM zones",
}


@pytest.fixture
def sound(site):
    with site.app() as api:
        enroll_three(api)
        api.enroll("ada", speech(ADA, 6, 1))
        (clip,) = api.enroll("dev", speech(DEV, 4))["enrollments"]
        api.enroll("dev", speech(DEV, 3, 1))
        api.request("DELETE", f"/v1/speakers/dev/enrollments/{clip['id']}")
        api.request("PUT", "/v1/speakers/silent", json={})
    return site


def test_each_planted_fault_is_named(sound, monkeypatch):
    rows = all_rows(sound)
    for complaint, damage in PLANTED.items():
        sound.sql(damage)
        assert complaint in "\n".join(faults(sound)), damage
        put_back(sound, rows)
    assert faults(sound) == []
    assert "'ben': has audio but no consent" in "\n".join(faults(sound, require_consent=True))
    monkeypatch.setattr(structure, "LEAF_CAPACITY", 0)
    assert "overfull" in "\n".join(faults(sound))


def test_well_sealed_model_of_another_voice_is_found_by_the_command(api, site):
    enroll_three(api)
    assert site.command("check").stdout == "Checked 3 speakers: no faults.\n"
    voices = api.service.repository.voices
    with api.service.repository.database.write() as connection:
        bens = voices.voiceprint(connection, "ben").to_bytes()
        sealed = api.service.repository.vault.seal(bens, tables.voiceprints, "ada", voices.version)
        connection.execute(update(tables.voiceprints).filter_by(speaker_id="ada").values(sealed=sealed))
    checked = site.command("check")
    assert checked.returncode == 1
    assert (
        checked.stdout.startswith("Speaker 'ada': the voiceprint differs from a rebuild")
        and "1 fault." in checked.stdout
    )


def test_check_of_no_database_is_an_error_and_not_a_pass(site):
    checked = site.command("check")
    assert checked.returncode == 2 and "--data-dir" in checked.stderr
