import asyncio
import itertools

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from starlette.requests import Request

from tests.support.audio import multipart
from voxgate.api.uploads import read_uploads
from voxgate.audio.errors import BrokenUpload, MissingAudio, RequestTooLarge, TooManyClips, UploadStalled
from voxgate.audio.limits import AudioLimits
from voxgate.audio.upload import Upload
from voxgate.errors import InvalidRequest, Problem

seeded = settings(derandomize=True, deadline=None, database=None)


def read(chunks, content_type="", *, most=50, pause_seconds=0, length=None, ending="http.request", **limits):
    chunks = iter([chunks] if isinstance(chunks, bytes) else chunks)

    async def receive():
        await asyncio.sleep(pause_seconds)
        chunk = next(chunks, None)
        return {"type": ending} if chunk is None else {"type": "http.request", "body": chunk, "more_body": True}

    headers = [(b"content-type", content_type.encode())]
    if length is not None:
        headers.append((b"content-length", b"%d" % length))
    request = Request({"type": "http", "headers": headers}, receive)
    return asyncio.run(read_uploads(request, AudioLimits(**limits), most=most))


def test_a_chunked_body_is_one_clip_with_its_declared_type():
    assert read([b"ab", b"cd"], "audio/PCMU") == [Upload(b"abcd", "The clip", "audio/PCMU")]


def test_each_audio_field_is_a_clip_named_by_place_and_file():
    assert read(*multipart(b"one", b"two", content_type="audio/PCMA")) == [
        Upload(b"one", "Clip 1 (1.wav)", "audio/PCMA", 1),
        Upload(b"two", "Clip 2 (2.wav)", "audio/PCMA", 2),
    ]


def test_other_field_is_refused_by_name():
    body, content_type = multipart(b"sound", b"lab")
    with pytest.raises(InvalidRequest, match="'zone'"):
        read(body.replace(b'"audio"; filename="2.wav"', b'"zone"'), content_type)


def test_a_file_name_keeps_its_letters_and_loses_its_control_characters():
    body, content_type = multipart(b"sound")
    (upload,) = read(body.replace(b"1.wav", "Зоя 録音\x1b\x00.wav".encode()), content_type)
    assert upload.label == "Clip 1 (Зоя 録音.wav)"


@seeded
@given(
    st.lists(st.lists(st.sampled_from([b"\r\n", b"--", b"a1b2", b"\0"])).map(b"".join), min_size=1, max_size=3),
    st.integers(1, 200),
)
def test_clips_arrive_whole_however_the_body_is_cut(files, size):
    body, content_type = multipart(*files)
    chunks = [body[start : start + size] for start in range(0, len(body), size)]
    assert [upload.data for upload in read(chunks, content_type)] == files


@seeded
@given(st.integers(0, 180), st.binary(max_size=8))
def test_a_damaged_form_gives_clips_or_a_refusal(place, damage):
    body, content_type = multipart(b"sound")
    try:
        assert len(read(body[:place] + damage + body[place + 4 :], content_type)) == 1
    except Problem as refusal:
        assert refusal.status == 422


def test_a_form_without_the_audio_field_is_told_its_name():
    with pytest.raises(InvalidRequest, match="'audio'"):
        read(*multipart(b"sound", field="file"))
    with pytest.raises(MissingAudio, match="'audio'"):
        read(*multipart())


@pytest.mark.parametrize(
    ("body", "content_type"),
    [
        (multipart(b"one", b"two")[0][:-18], multipart()[1]),
        (multipart(b"sound")[0], "multipart/form-data"),
        (multipart(b"sound")[0], "multipart/form-data; boundary=another"),
        (b"RIFF, not a form", multipart()[1]),
        (b"", multipart()[1]),
    ],
    ids=["cut off", "no boundary", "wrong boundary", "a bare file", "empty"],
)
def test_a_broken_form_is_refused_whole(body, content_type):
    with pytest.raises(BrokenUpload, match="malformed"):
        read(body, content_type)


def test_more_clips_than_the_route_or_the_limits_allow_are_refused():
    with pytest.raises(TooManyClips, match="one clip"):
        read(*multipart(b"one", b"two"), most=1)
    with pytest.raises(TooManyClips, match="at most 2 clips"):
        read(*multipart(b"one", b"two", b"three"), request_clips=2)


def test_a_body_declared_too_large_is_not_read():
    chunks = iter([b"unread"])
    with pytest.raises(RequestTooLarge):
        read(chunks, length=1001, request_bytes=1000)
    assert next(chunks) == b"unread"


@pytest.mark.parametrize("content_type", ["", multipart()[1]])
def test_an_endless_body_is_stopped_at_the_limit(content_type):
    with pytest.raises(RequestTooLarge, match="1,000 bytes"):
        read(itertools.repeat(b"x" * 100), content_type, request_bytes=1000)


def test_a_stalled_upload_times_out():
    with pytest.raises(UploadStalled):
        read(b"late", pause_seconds=60, upload_stall_seconds=0.05)


def test_a_drip_times_out_even_after_a_fast_start():
    with pytest.raises(UploadStalled):
        read([b"x" * 1_000_000] + [b"x"] * 100, pause_seconds=0.02, upload_stall_seconds=0.1)


def test_a_live_stream_may_last_longer_than_the_stall_limit():
    (upload,) = read([b"x" * 640] * 30, pause_seconds=0.02, upload_stall_seconds=0.5)
    assert len(upload.data) == 640 * 30


def test_a_steady_upload_has_an_end_too():
    with pytest.raises(UploadStalled, match="finish within"):
        read(itertools.repeat(b"x" * 640), pause_seconds=0.01, upload_seconds=0.1)


def test_half_an_upload_is_never_taken_for_a_clip():
    with pytest.raises(BrokenUpload, match="closed after 4 bytes"):
        read(b"half", ending="http.disconnect")
