"""Read the clips of a request into memory, enforcing the limits as the bytes arrive."""

import asyncio
from collections.abc import Callable
from typing import Any

from python_multipart import MultipartParser
from python_multipart.exceptions import FormParserError
from python_multipart.multipart import parse_options_header
from starlette.requests import ClientDisconnect, Request

from voxgate.audio.errors import BrokenUpload, MissingAudio, RequestTooLarge, TooManyClips, UploadStalled
from voxgate.audio.limits import AudioLimits
from voxgate.audio.upload import Upload
from voxgate.errors import InvalidRequest

# Slower uploads are cut off. This is below the bit rate of AMR, the lowest that a live recording is sent at.
SLOWEST_BYTES_PER_SECOND = 500
FILENAME_CHARACTERS = 80

_FILE = {"type": "string", "format": "binary"}
AUDIO_BODY: dict[str, Any] = {
    "requestBody": {
        "required": True,
        "description": (
            "An audio file, in the multipart field `audio` (repeatable when enrolling) or as the whole body. "
            "The bytes decide the format. Declare headerless audio as `audio/pcm;rate=16000;channels=1`, "
            "`audio/L16;rate=16000`, `audio/PCMU` or `audio/PCMA`."
        ),
        "content": {
            "multipart/form-data": {
                "schema": {
                    "type": "object",
                    "required": ["audio"],
                    "properties": {"audio": {"type": "array", "items": _FILE, "minItems": 1}},
                }
            },
            "application/octet-stream": {"schema": _FILE},
        },
    }
}


async def read_uploads(request: Request, limits: AudioLimits, *, most: int) -> list[Upload]:
    """Read between one and `most` clips, from the multipart field `audio` or from the body itself."""
    content_type = request.headers.get("content-type", "")
    media_type, parameters = parse_options_header(content_type)
    if media_type.lower() != b"multipart/form-data":
        chunks: list[bytes] = []
        await _receive(request, limits, chunks.append)
        return [Upload(b"".join(chunks), content_type=content_type)]

    form = _Form(min(most, limits.request_clips))
    try:
        await _receive(request, limits, form.parser(parameters.get(b"boundary")).write)
        return form.finished()
    except FormParserError as error:
        raise BrokenUpload(
            f"The multipart body is malformed ({error}). Let your HTTP library write both the body and "
            "its Content-Type, or send the file as the whole body."
        ) from error


async def _receive(request: Request, limits: AudioLimits, consume: Callable[[bytes], object]) -> None:
    declared = request.headers.get("content-length", "")
    if declared.isdecimal():
        _check_size(float(declared), limits)
    now = asyncio.get_running_loop().time
    latest = now() + limits.upload_seconds
    received, deadline = 0, min(now() + limits.upload_stall_seconds, latest)
    try:
        async with asyncio.timeout_at(deadline) as timeout:
            async for chunk in request.stream():
                received += len(chunk)
                _check_size(received, limits)
                consume(chunk)
                # Each chunk extends the deadline by its size, so a very slow upload times out like a stopped one.
                deadline = min(deadline + len(chunk) / SLOWEST_BYTES_PER_SECOND, now() + limits.upload_stall_seconds)
                timeout.reschedule(min(deadline, latest))
    except TimeoutError:
        raise UploadStalled(
            f"The upload stalled after {received:,} bytes. Send at least {SLOWEST_BYTES_PER_SECOND} bytes a second, "
            f"with no pause of {limits.upload_stall_seconds:g} s, and finish within {limits.upload_seconds:g} s."
        ) from None
    except ClientDisconnect:
        raise BrokenUpload(f"The connection closed after {received:,} bytes. Send the request again.") from None


def _check_size(size_bytes: float, limits: AudioLimits) -> None:
    if size_bytes > limits.request_bytes:
        raise RequestTooLarge(
            f"The request is larger than {limits.request_bytes:,} bytes. "
            "Send fewer or shorter clips, or compress them as FLAC."
        )


def _shown(name: bytes) -> str:
    return "".join(filter(str.isprintable, name.decode(errors="replace")[:FILENAME_CHARACTERS]))


class _Form:
    """Collects the `audio` parts of a multipart body. Starlette's own form would spool them to disk."""

    def __init__(self, most: int) -> None:
        self._most = most
        self._uploads: list[Upload] = []
        self._ended = False
        self._name, self._value = bytearray(), bytearray()
        self._headers: dict[bytes, bytes] = {}
        self._chunks: list[memoryview] = []

    def parser(self, boundary: bytes | None) -> MultipartParser:
        if not boundary:
            raise FormParserError("its Content-Type has no boundary")
        return MultipartParser(
            boundary,
            {
                "on_header_field": lambda data, start, end: self._name.extend(data[start:end]),
                "on_header_value": lambda data, start, end: self._value.extend(data[start:end]),
                "on_header_end": self._end_header,
                "on_part_data": lambda data, start, end: self._chunks.append(memoryview(data)[start:end]),
                "on_part_end": self._end_part,
                "on_end": self._end,
            },
        )

    def finished(self) -> list[Upload]:
        if not self._ended:
            raise FormParserError("it ends before its closing boundary")
        if not self._uploads:
            raise MissingAudio("The form has no field named 'audio'. Put the file there, as in -F audio=@clip.wav.")
        return self._uploads

    def _end_header(self) -> None:
        self._headers[bytes(self._name).lower()] = bytes(self._value)
        self._name.clear()
        self._value.clear()

    def _end_part(self) -> None:
        _, disposition = parse_options_header(self._headers.get(b"content-disposition"))
        if (field := disposition.get(b"name", b"")) != b"audio":
            raise InvalidRequest(
                f"The form has the field {_shown(field)!r}, and takes only 'audio', as in -F audio=@clip.wav. "
                "Options go in the query, as in ?zone=lab."
            )
        self._add_clip(disposition.get(b"filename", b""))
        self._headers.clear()
        self._chunks.clear()

    def _add_clip(self, filename: bytes) -> None:
        if len(self._uploads) == self._most:
            allowed = "one clip" if self._most == 1 else f"at most {self._most} clips"
            raise TooManyClips(f"This request takes {allowed}, and more were sent. Send the rest separately.")
        name = _shown(filename)
        number = len(self._uploads) + 1
        label = f"Clip {number}" + (f" ({name})" if name else "")
        content_type = self._headers.get(b"content-type", b"").decode("latin-1")
        self._uploads.append(Upload(b"".join(self._chunks), label, content_type, number))

    def _end(self) -> None:
        self._ended = True
