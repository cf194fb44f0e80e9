"""Open a clip with FFmpeg in such a way that it can read nothing but the clip's own bytes."""

import io
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from itertools import islice, pairwise

import av
from av.audio.stream import AudioStream
from av.container import InputContainer
from python_multipart.multipart import parse_options_header

from voxgate.audio.errors import EmptyAudio, InvalidAudio, UnsupportedAudio
from voxgate.audio.upload import Upload

RATES_HZ = range(4_000, 384_001)
CHANNELS = range(1, 17)
LEAST_PROBE_SCORE = 5  # of 100. Headerless audio scores 1 when a few of its bytes happen to look like an AAC frame

MOST_JOINED_WAVS = 20_000

CONVERT = "Convert it to WAV, FLAC, MP3, Ogg, M4A or WebM."

# Each media type's demuxer, and its rate where the type implies one.
_HEADERLESS = {
    b"audio/pcm": ("s16le", None),
    b"audio/l16": ("s16be", None),
    b"audio/pcmu": ("mulaw", b"8000"),
    b"audio/pcma": ("alaw", b"8000"),
}
# Self-contained formats only: no playlist, script or image sequence.
_FORMATS = "wav,flac,mp3,ogg,mov,matroska,aiff,nistsphere,amr,aac,caf,au,w64,wv,ac3,eac3,asf,avi,flv,mpeg,mpegts"
_CODECS = (
    "pcm_s16le,pcm_s16be,pcm_s24le,pcm_s32le,pcm_f32le,pcm_mulaw,pcm_alaw,flac,opus,vorbis,aac,aac_latm,mp3float,"
    "mp2,mp2float,alac,amrnb,amrwb,ac3,eac3"
)
_OPTIONS = {
    "protocol_whitelist": "none",
    "codec_whitelist": _CODECS,  # those that may run while opening, so that no picture is ever decoded
    "max_probe_packets": "1",  # else nine tenths of a WAV's time goes on looking for DTS inside its samples
}

_WAV_HEADER = re.compile(rb"RIFF....WAVE", re.DOTALL)


def joined_files(upload: Upload) -> Iterator[Upload]:
    """The upload itself, or each of the WAV files that a recorder joined end to end. FFmpeg reads only the first."""
    if not _WAV_HEADER.match(upload.data) or int.from_bytes(upload.data[4:8], "little") + 8 == len(upload.data):
        yield upload
        return
    starts = [header.start() for header in islice(_WAV_HEADER.finditer(upload.data), MOST_JOINED_WAVS + 1)]
    if len(starts) > MOST_JOINED_WAVS:
        raise InvalidAudio(f"{upload.label} is over {MOST_JOINED_WAVS} WAV files joined together. Save it as one.")
    for start, end in pairwise([*starts, len(upload.data)]):
        yield replace(upload, data=upload.data[start:end])


@contextmanager
def open_sound_track(upload: Upload) -> Iterator[tuple[InputContainer, AudioStream]]:
    """The clip's container and its first audio stream."""
    with _open(upload) as container:
        if not container.streams.audio:
            raise UnsupportedAudio(f"{upload.label} has no sound track. Send a recording with sound.")
        stream = container.streams.audio[0]
        if not stream.codec_context:
            raise unsupported_encoding(upload)
        yield container, stream


def packets(container: InputContainer, stream: AudioStream) -> Iterator["av.Packet[AudioStream]"]:
    """The stream's packets, as far as the point where the file is cut off or damaged."""
    with suppress(av.FFmpegError):
        yield from container.demux(stream)


def unsupported_encoding(upload: Upload) -> UnsupportedAudio:
    return UnsupportedAudio(f"{upload.label} is damaged or uses an encoding that cannot be decoded. {CONVERT}")


def check_shape(upload: Upload, rate_hz: int, channels: int) -> None:
    if rate_hz not in RATES_HZ:
        raise InvalidAudio(
            f"{upload.label} has a sample rate of {rate_hz} Hz, outside {RATES_HZ[0]} to {RATES_HZ[-1]} Hz. "
            "Record at 16000 Hz or more."
        )
    if channels not in CHANNELS:
        raise InvalidAudio(f"{upload.label} has {channels} channels. Send between 1 and {CHANNELS[-1]}.")


def _open(upload: Upload) -> InputContainer:
    if not upload.data:
        raise EmptyAudio(f"{upload.label} is empty (0 bytes). Send an audio file as the body or in the field 'audio'.")
    if upload.data.startswith(b"RIFX"):  # FFmpeg would read its samples as little-endian, which gives noise
        raise UnsupportedAudio(f"{upload.label} is a big-endian WAV (RIFX), which cannot be decoded. {CONVERT}")
    demuxer, options = _declared_format(upload)
    try:
        container = av.open(io.BytesIO(upload.data), "r", demuxer, container_options=_OPTIONS | options)
    except av.error.PatchWelcomeError as error:
        raise unsupported_encoding(upload) from error
    except av.FFmpegError as error:
        raise _not_audio(upload) from error
    if demuxer is None and container.probe_score < LEAST_PROBE_SCORE:
        container.close()
        raise _not_audio(upload)
    return container


def _declared_format(upload: Upload) -> tuple[str | None, dict[str, str]]:
    """The demuxer and options for headerless audio. For anything else, no demuxer: the bytes decide."""
    media_type, parameters = parse_options_header(upload.content_type.lower())
    demuxer, implied_rate = _HEADERLESS.get(media_type, (None, None))
    rate = parameters.get(b"rate", implied_rate)
    if demuxer is None or rate is None:
        return None, {"format_whitelist": _FORMATS}
    try:
        rate_hz, channels = int(rate), int(parameters.get(b"channels", b"1"))
    except ValueError:
        raise InvalidAudio(
            f"{upload.label} declares a rate or channel count that is not a whole number. "
            "Write it as in audio/pcm;rate=16000;channels=1."
        ) from None
    check_shape(upload, rate_hz, channels)
    return demuxer, {"sample_rate": str(rate_hz), "ch_layout": f"{channels}C"}


def _not_audio(upload: Upload) -> UnsupportedAudio:
    return UnsupportedAudio(
        f"{upload.label} is not an audio file, or its header is damaged or incomplete. Send the recording itself, "
        "not a playlist or a link, as WAV, FLAC, MP3, Ogg, M4A or WebM. If it is headerless, declare it with "
        "Content-Type: audio/pcm;rate=16000;channels=1 (or audio/L16;rate=16000, audio/PCMU, audio/PCMA)."
    )
