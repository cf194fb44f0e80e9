"""Both clients against a live service."""

import io
import itertools
import unicodedata
from datetime import UTC, date, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.people import ADA, BEN, DEV, SILENCE, STRANGER
from tests.support.service import ADMIN_KEY, enrolment, speech
from voxgate_client import Client, Clip, Conflict, Forbidden, InvalidRequest, NotFound, Unauthorized

UNHEARD_SEEDS = itertools.count(500)


def test_only_a_match_is_truthy(admin):
    member, stranger, silence = (admin.identify(clip, top=2) for clip in (speech(ADA), speech(STRANGER), SILENCE))
    assert member and (member.speaker_id, member.name, member.metadata) == ("ada", "Ada Ng", {"badge": 17})
    assert member.score > member.threshold and member.candidates[0].speaker_id == "ada" and len(member.candidates) == 2
    assert member.audio.band == "wide" and member.search.speakers >= 1
    assert not stranger and not stranger.should_retry and stranger.reason == "unknown_voice"
    assert not silence and silence.should_retry and silence.reason == "no_speech"


def test_verify_checks_the_claim_and_the_zone(admin):
    assert admin.verify("ada", speech(ADA), zone="lobby")
    assert not admin.verify("ben", speech(ADA))
    assert admin.verify("ada", speech(ADA), zone="vault & #1").reason == "not_allowed"


def test_every_form_of_audio_gives_the_same_score(admin, tmp_path):
    data, file = speech(BEN), tmp_path / "ben.wav"
    file.write_bytes(data)
    forms = (data, bytearray(data), file, str(file), io.BytesIO(data), Clip.pcm(data[44:]))
    assert {admin.identify(form).score for form in forms} == {admin.identify(data).score}


def test_door_key_gets_no_scores_and_dies_when_revoked(admin, connect, server):
    key = admin.create_key("front", "door", "lobby")
    assert key.key not in repr(key) and key.id in [one.id for one in admin.list_keys()]
    door = connect(server.url, key.key)
    result = door.identify(speech(ADA, seed=next(UNHEARD_SEEDS)))
    assert result and (result.score, result.threshold, result.candidates, result.search) == (None, None, (), None)
    with pytest.raises(Forbidden):
        door.get_speaker("ada")
    admin.revoke_key(key.id)
    with pytest.raises(Unauthorized):
        door.identify(speech(ADA))


def test_speaker_is_enrolled_changed_and_erased(admin):
    enrolled = admin.enroll("dev", enrolment(DEV), speech(DEV))
    assert enrolled.status == "ready" and len(enrolled.enrollments) == 2
    assert set(enrolled.retrained) <= {subgroup.id for subgroup in admin.list_subgroups()}
    assert "duplicate" in [warning.code for warning in admin.enroll("dev", speech(DEV)).warnings]
    admin.update_speaker("dev", name="Dev", zones=("lab",))
    changed = admin.update_speaker("dev", valid_until=date(2131, 3, 4))
    assert (changed.name, changed.zones, changed.valid_until) == ("Dev", ["lab"], datetime(2131, 3, 4, tzinfo=UTC))
    assert admin.put_speaker("dev", consent="form 7").zones == []
    admin.delete_enrollment("dev", enrolled.enrollments[1].id)
    assert admin.get_speaker("dev").enrollments == enrolled.enrollments[:1]
    admin.delete_speaker("dev")
    with pytest.raises(NotFound):
        admin.get_speaker("dev")


def test_refusals_carry_the_code_and_the_remedy(admin):
    with pytest.raises(Conflict, match=r"Clip 1 \(ben.wav\)") as refused:
        admin.enroll("ada", Clip(enrolment(BEN), "ben.wav"))
    assert (refused.value.status, refused.value.code) == (409, "different_voice")
    with pytest.raises(InvalidRequest) as refused:
        admin.identify(b"not audio at all, only some text")
    assert refused.value.code == "unsupported_audio"


def test_lists_go_on_over_pages(admin):
    assert [speaker.speaker_id for speaker in admin.list_speakers(page_size=2)] == ["ada", "ben", "cleo"]
    assert [speaker.speaker_id for speaker in admin.list_speakers("ada ng")] == ["ada"]
    start = datetime.now(UTC)
    made = [admin.verify("ben", speech(BEN)).event_id for _ in range(3)]
    events = list(admin.list_events(speaker_id="ben", decision="match", since=start, page_size=2))
    assert [event.id for event in events] == made[::-1] and events[0].created_at >= start
    assert len(admin.export_events(since=start).splitlines()) == 4


def test_any_allowed_id_reaches_its_own_speaker(server):
    characters = st.characters(categories=["L", "M", "N", "P", "S", "Zs"], exclude_characters="/\ufffd")
    awkward = st.sampled_from(["a b?c#d", "100%", "%2e%2e", "%2F", "...", " x ", "a+b;c", "\\", "verify"])

    @settings(derandomize=True, max_examples=40, deadline=None, database=None)
    @given(awkward | st.text(characters, min_size=1, max_size=12).filter(lambda text: text not in (".", "..")))
    def round_trip(speaker_id):
        client.put_speaker(speaker_id)
        assert client.get_speaker(speaker_id).speaker_id == unicodedata.normalize("NFC", speaker_id)
        client.delete_speaker(speaker_id)

    with Client(server.url, ADMIN_KEY) as client:
        round_trip()


def test_url_and_key_come_from_the_environment_and_skip_its_proxy(connect, server, monkeypatch):
    monkeypatch.setenv("VOXGATE_URL", server.url + "/")
    monkeypatch.setenv("VOXGATE_KEY", ADMIN_KEY + "\n")
    monkeypatch.setenv("http_proxy", server.url)  # as a proxy, it would find no route
    assert connect().get_speaker("ada").name == "Ada Ng"
