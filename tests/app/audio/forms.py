"""Every form in which people bring speech, and things that they bring by mistake."""

import io
import struct
from collections.abc import Callable
from typing import NamedTuple

import av
import numpy as np

from tests.support.audio import at_rate, encoded, pcm16, wav, written


class Form(NamedTuple):
    make: Callable[[np.ndarray], bytes]
    content_type: str = "audio/wav"  # a wrong type, for most


def with_chunks(speech):
    plain = wav(speech)
    title = b"INFOINAM" + struct.pack("<I", 6) + "Zoë!!\0".encode("latin-1")
    chunks = b"JUNK" + struct.pack("<I", 3) + b"odd\0" + b"LIST" + struct.pack("<I", len(title)) + title
    body = plain[8:36] + chunks + plain[36:] + chunks
    return b"RIFF" + struct.pack("<I", len(body)) + body


def with_length(speech, length):
    plain = wav(speech)
    return plain[:4] + struct.pack("<I", length) + plain[8:40] + struct.pack("<I", length) + plain[44:]


def channels(*columns):
    return wav(np.stack(columns, axis=1))


def hum(speech, level):
    return level * np.sin(2 * np.pi * 50 * np.arange(len(speech)) / 16000)


def hiss(length, level):
    return np.random.default_rng(0).normal(0, level, length)


def png():
    encoder = av.CodecContext.create("png", "w")
    encoder.width, encoder.height, encoder.pix_fmt = 8, 8, "rgb24"
    return bytes(encoder.encode(av.VideoFrame.from_ndarray(np.zeros((8, 8, 3), np.uint8)))[0])


def silent_film():
    file = io.BytesIO()
    with av.open(file, "w", "mp4") as output:
        video = output.add_stream("mpeg4", 25, width=64, height=64)
        output.mux(video.encode(av.VideoFrame.from_ndarray(np.zeros((64, 64, 3), np.uint8))) + video.encode(None))
    return file.getvalue()


LOSSLESS = {
    "wav": Form(wav),
    "wav as curl sends it": Form(wav, "application/x-www-form-urlencoded"),
    "wav called pcm": Form(wav, "audio/pcm"),
    **{f"wav {kind}": Form(lambda x, k=kind: written(x, "WAV", k)) for kind in ("PCM_24", "PCM_32", "FLOAT", "DOUBLE")},
    **{name: Form(lambda x, n=name: written(x, n)) for name in ("WAVEX", "RF64", "W64", "AIFF", "NIST", "CAF", "AU")},
    **{f"wav {hz} Hz": Form(lambda x, hz=hz: written(x, rate=hz)) for hz in (22050, 44100, 48000, 96000, 192000)},
    "wav with extra chunks": Form(with_chunks),
    "wav of length 0": Form(lambda x: with_length(x, 0)),
    "wav of length 0xFFFFFFFF": Form(lambda x: with_length(x, 0xFFFFFFFF)),
    "wav cut off": Form(lambda x: wav(np.tile(x, 2))[: 44 + 2 * len(x) + 1]),
    "flac": Form(lambda x: written(x, "FLAC")),
    "alac": Form(lambda x: encoded(x, "ipod", "alac")),
    "pcm": Form(lambda x: pcm16(x).tobytes(), "audio/pcm;rate=16000;channels=1"),
    "pcm stereo": Form(lambda x: pcm16(at_rate(x, 48000)).repeat(2).tobytes(), "audio/pcm; rate=48000; channels=2"),
    "L16": Form(lambda x: pcm16(x).astype(">i2").tobytes(), "audio/L16;rate=16000"),
    "stereo": Form(lambda x: channels(x, x)),
    "right side only": Form(lambda x: channels(0 * x, x)),
    "louder hum on the other side": Form(lambda x: channels(hum(x, 0.5), x)),
    "louder hiss on the other side": Form(lambda x: channels(hiss(len(x), 0.15), x)),
    "opposite phase": Form(lambda x: channels(x, -x)),
    "fourth of six channels": Form(lambda x: channels(*[x * (n == 3) for n in range(6)])),
    "last of ten channels": Form(lambda x: channels(*[x * (n == 9) for n in range(10)])),
    "float far over full scale": Form(lambda x: written(x * 32768, "WAV", "FLOAT")),
    "float at -140 dB": Form(lambda x: written(x * 1e-7, "WAV", "FLOAT")),
}

LOSSY = {
    **{f"wav {k}": Form(lambda x, k=k: written(x, "WAV", k)) for k in ("PCM_U8", "ULAW", "ALAW")},
    **{f"wav {k}": Form(lambda x, k=k: written(x, "WAV", k)) for k in ("IMA_ADPCM", "MS_ADPCM")},
    "wav 8000 Hz": Form(lambda x: written(x, rate=8000)),
    "wav 11025 Hz": Form(lambda x: written(x, rate=11025)),
    "PCMU": Form(lambda x: written(x, "RAW", "ULAW", 8000), "audio/PCMU"),
    "PCMA": Form(lambda x: written(x, "RAW", "ALAW", 8000), "audio/PCMA"),
    "flac cut off": Form(lambda x: written(np.append(x, x[:4096]), "FLAC")[:-3000]),
    "mp3": Form(lambda x: encoded(x, "mp3", "libmp3lame", 44100)),
    "mp3 cut off": Form(lambda x: encoded(x, "mp3", "libmp3lame", 44100)[:-333]),
    "mp3 joined mid-stream": Form(lambda x: encoded(x, "mp3", "libmp3lame", 44100)[333:]),
    "mp3 with cover art": Form(lambda x: encoded(x, "mp3", "libmp3lame", 44100, picture="png")),
    "ogg vorbis": Form(lambda x: written(x, "OGG", "VORBIS", 44100)),
    "ogg opus": Form(lambda x: encoded(x, "ogg", "libopus", 48000, bit_rate=32000)),
    "adts aac": Form(lambda x: encoded(x, "adts", "aac", 44100)),
    "m4a with its index last": Form(lambda x: encoded(x, "ipod", "aac", 44100)),
    "webm with no duration": Form(lambda x: encoded(x, "webm", "libopus", 48000, live=True)),
    "fragmented mp4": Form(
        lambda x: encoded(x, "mp4", "aac", 48000, live=True, movflags="empty_moov", frag_duration="500000")
    ),
    "mp4 video": Form(lambda x: encoded(x, "mp4", "aac", 48000, picture="mpeg4"), "video/mp4"),
    "mpeg-ts video": Form(lambda x: encoded(x, "mpegts", "aac", 48000, picture="mpeg2video")),
}

AMID = 10 * 16000
CONDITIONS = {
    "40 dB quieter": Form(lambda x: written(x / 100, "WAV", "PCM_24")),
    "quiet in 16 bits": Form(lambda x: wav(0.02 * x / np.abs(x).max())),
    "loud enough to clip": Form(lambda x: wav(1.5 * x / np.abs(x).max())),
    "with an offset": Form(lambda x: wav(0.25 + x * 0.7)),
    "with mains hum": Form(lambda x: wav(x + hum(x, x.std()))),
    "amid digital silence": Form(lambda x: wav(np.pad(x, AMID))),
    "amid room tone": Form(lambda x: wav(np.pad(x, AMID) + hiss(len(x) + 2 * AMID, x.std() / 100))),
}

NO_SPEECH = {
    "silence": lambda x: wav(0 * x),
    "one sample": lambda x: wav([0.5]),
    "a click": lambda x: wav(np.pad([0.9, -0.9], 24000)),
    "hum": lambda x: wav(hum(x, 0.3)),
    "a fraction of a second": lambda x: wav(x[8000:12000]),
}


class Mistake(NamedTuple):
    make: Callable[[np.ndarray], bytes]
    status: int
    code: str
    words: str
    content_type: str = "audio/wav"


def spoilt(speech, value):
    return written(np.insert(speech, 1000, value), "WAV", "FLOAT")


MISTAKES = {
    "nothing": Mistake(lambda x: b"", 422, "empty_audio", "0 bytes"),
    "a header alone": Mistake(lambda x: wav(x)[:44], 422, "empty_audio", "no samples"),
    "half a header": Mistake(lambda x: wav(x)[:22], 415, "unsupported_audio", "incomplete"),
    "text": Mistake(lambda x: b"Hello, this is Alice.\n" * 50, 415, "unsupported_audio", "not an audio file"),
    "an image": Mistake(lambda x: png(), 415, "unsupported_audio", "not an audio file"),
    "a silent film": Mistake(lambda x: silent_film(), 415, "unsupported_audio", "no sound track"),
    "an m4a cut before its index": Mistake(
        lambda x: encoded(x, "ipod", "aac")[:9000], 415, "unsupported_audio", "incomplete"
    ),
    "big-endian wav": Mistake(lambda x: written(x, endian="BIG"), 415, "unsupported_audio", "big-endian"),
    "undeclared pcm": Mistake(lambda x: pcm16(x).tobytes(), 415, "unsupported_audio", "audio/pcm;rate=16000"),
    "pcm with no rate": Mistake(lambda x: pcm16(x).tobytes(), 415, "unsupported_audio", "rate=16000", "audio/pcm"),
    "pcm at rate 0": Mistake(lambda x: pcm16(x).tobytes(), 422, "invalid_audio", "0 Hz", "audio/pcm;rate=0"),
    "pcm at rate 16k": Mistake(lambda x: pcm16(x).tobytes(), 422, "invalid_audio", "number", "audio/pcm;rate=16k"),
    "99 channels": Mistake(lambda x: wav(np.zeros((100, 99))), 422, "invalid_audio", "99 channels"),
    "NaN": Mistake(lambda x: spoilt(x, np.nan), 422, "invalid_audio", "NaN"),
    "infinity": Mistake(lambda x: spoilt(x, -np.inf), 422, "invalid_audio", "infinite"),
}
