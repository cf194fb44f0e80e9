from typing import NamedTuple

import numpy as np
import pytest

from tests.app.audio.forms import CONDITIONS, LOSSLESS, LOSSY, MISTAKES, NO_SPEECH
from tests.support.audio import bomb, multipart, wav
from tests.support.service import Api, fresh_site, problem
from tests.support.shared import shared
from voxgate.audio.decode import decode_file
from voxgate_models.synthetic import Voice

FORMS = LOSSLESS | LOSSY | CONDITIONS
ROUTES = ("/v1/identify", "/v1/speakers/alice/verify", "/v1/speakers/alice/enrollments")
IDENTIFY, VERIFY, ENROL = ROUTES


class Door(NamedTuple):
    api: Api
    speech: np.ndarray  # Alice's, and not enrolled

    def post(self, path, body, content_type):
        return self.api.request("POST", path, {"Content-Type": content_type}, content=body)

    def post_both_ways(self, path, data, content_type):
        """As a chunked body, and in a form."""
        chunks = (data[start : start + 4096] for start in range(0, len(data), 4096))
        return self.post(path, chunks, content_type), self.post(path, *multipart(data, content_type=content_type))


def synthetic(number):
    return [Voice.numbered(number).say(8, seed) for seed in range(3)], Voice.numbered(number).say(3, 100)


def recorded(number):
    folder = sorted(shared("speech/eval").glob("ls-*"))[number]
    return [decode_file(path) for path in sorted(folder.glob("enroll-*"))], decode_file(folder / "same-01.opus")


@pytest.fixture(scope="module", params=[synthetic, recorded])
def door(request, tmp_path_factory):
    people = {name: request.param(number) for number, name in enumerate(("alice", "bo", "cy"))}
    with fresh_site("sqlite", tmp_path_factory.mktemp("door")) as site, site.app() as api:
        for name, (clips, _) in people.items():
            api.enroll(name, *map(wav, clips))
        yield Door(api, people["alice"][1])


@pytest.mark.parametrize("name", FORMS)
def test_every_form_gives_the_same_speaker_as_the_clean_wav(door, name):
    form = FORMS[name]
    raw, in_form = (
        answer.json() for answer in door.post_both_ways(IDENTIFY, form.make(door.speech), form.content_type)
    )
    assert raw["speaker_id"] == in_form["speaker_id"] == "alice", raw
    assert raw["score"] == in_form["score"]
    if name in LOSSLESS:
        assert raw["score"] == pytest.approx(door.api.identify(wav(door.speech))["score"], rel=0.1, abs=0.5)


@pytest.mark.parametrize("name", MISTAKES)
def test_a_mistake_is_refused_on_every_route_and_changes_nothing(door, name):
    mistake, before = MISTAKES[name], door.api.read("/v1/speakers")
    data = mistake.make(door.speech)
    for path in ROUTES:
        for response in door.post_both_ways(path, data, mistake.content_type):
            assert problem(response) == (mistake.status, mistake.code)
    assert door.api.read("/v1/speakers") == before


@pytest.mark.parametrize("name", NO_SPEECH)
def test_audio_without_enough_speech_is_asked_for_again_and_never_enrolled(door, name):
    data = NO_SPEECH[name](door.speech)
    for answer in (door.api.identify(data), door.api.verify("alice", data)):
        assert answer["decision"] == "retry"
        assert answer["reason"] in ("no_speech", "too_short")
    assert problem(door.api.try_enroll("alice", data))[0] == 422


def test_one_bad_clip_is_named_and_none_is_enrolled(door):
    response = door.api.try_enroll("dee", wav(door.speech), b"not audio")
    assert problem(response) == (415, "unsupported_audio")
    assert "Clip 2 (clip2.wav)" in response.json()["detail"]
    assert door.api.request("GET", "/v1/speakers/dee").status_code == 404


def test_a_bad_request_is_refused_with_its_cause(door):
    clip = wav(door.speech)
    body, content_type = multipart(clip)
    assert problem(door.post(IDENTIFY, *multipart(clip, clip))) == (422, "too_many_clips")
    assert problem(door.post(VERIFY, *multipart(clip, field="file"))) == (422, "invalid_request")
    assert problem(door.post(ENROL, body[:-100], content_type)) == (422, "broken_upload")
    assert problem(door.post(ENROL, bomb("flac", "flac", hours=0.2, rate=8000), "audio/flac")) == (
        413,
        "audio_too_long",
    )


def test_other_projects_files_get_a_decision_or_a_refusal_and_never_a_match(door):
    for path in shared("formats").glob("*/*"):
        response = door.api.try_identify(path.read_bytes())
        if response.status_code == 200:
            assert response.json()["decision"] in ("no_match", "retry"), path
        else:
            assert problem(response)[0] in (415, 422), path


def test_the_limits_are_settings(sqlite_site):
    clip = wav(Voice.numbered(0).say(2))
    limits = {"max_request_bytes": 200_000, "max_clip_seconds": 3, "max_request_seconds": 3, "max_request_clips": 2}
    with sqlite_site.app(**limits) as api:
        assert problem(api.try_identify(bytes(200_001))) == (413, "request_too_large")
        assert problem(api.try_identify(wav(np.zeros(4 * 16000)))) == (413, "audio_too_long")
        assert problem(api.try_enroll("alice", clip, clip)) == (413, "audio_too_long")
        assert problem(api.try_enroll("alice", clip, clip, clip)) == (422, "too_many_clips")
