"""Audio files for tests, made from samples."""

import io
import wave

import av
import numpy as np
import soundfile
from scipy.signal import resample_poly


def pcm16(samples) -> np.ndarray:
    return np.clip(np.rint(np.asarray(samples) * 32768), -32768, 32767).astype("<i2")


def wav(samples, rate=16000) -> bytes:
    """A 16-bit WAV of samples that are already at `rate`: (N,) or (N, channels)."""
    pcm = pcm16(samples)
    file = io.BytesIO()
    with wave.open(file, "wb") as writer:
        writer.setparams((1 if pcm.ndim == 1 else pcm.shape[1], 2, rate, 0, "NONE", ""))
        writer.writeframes(pcm.tobytes())
    return file.getvalue()


def at_rate(samples, rate) -> np.ndarray:
    """16 kHz samples at another rate."""
    return resample_poly(samples, rate, 16000, window=("kaiser", 9)).astype(np.float32)


def written(samples, container="WAV", subtype="PCM_16", rate=16000, **options) -> bytes:
    """16 kHz samples, (N,) or (N, channels), as libsndfile saves them at `rate`."""
    file = io.BytesIO()
    soundfile.write(file, at_rate(samples, rate), rate, subtype, format=container, **options)
    return file.getvalue()


class _Pipe:
    """A file that cannot be rewound, so that its header never learns the length."""

    def __init__(self, file):
        self.write = file.write


def encoded(samples, container, codec, rate=16000, *, bit_rate=64000, picture=None, live=False, **options) -> bytes:
    """16 kHz mono samples as FFmpeg saves them at `rate`. `picture` is the codec of a video track to put first."""
    file = io.BytesIO()
    with av.open(_Pipe(file) if live else file, "w", container, container_options=options) as output:
        video = output.add_stream(picture, 25, width=64, height=64) if picture else None
        audio = output.add_stream(codec, rate, layout="mono", bit_rate=bit_rate)
        if video:
            video.codec_context.pix_fmt = "rgb24" if picture == "png" else "yuv420p"
            output.mux(video.encode(av.VideoFrame.from_ndarray(np.zeros((64, 64, 3), np.uint8))) + video.encode(None))
        frame = av.AudioFrame.from_ndarray(at_rate(samples, rate)[None], "flt", "mono")
        frame.sample_rate, frame.pts = rate, 0
        output.mux(audio.encode(frame) + audio.encode(None))
    return file.getvalue()


def bomb(container, codec, hours=3, rate=48000) -> bytes:
    """A small file that holds hours of silence and does not say so in its header."""
    file = io.BytesIO()
    with av.open(_Pipe(file), "w", container) as output:
        stream = output.add_stream(codec, rate, layout="mono", bit_rate=6000)
        frame = av.AudioFrame.from_ndarray(np.zeros((1, rate), np.int16), "s16", "mono")
        frame.sample_rate, frame.pts = rate, 0
        if codec == "flac":  # its frames are numbered, so they cannot simply be repeated
            for second in range(round(hours * 3600)):
                frame.pts = second * rate
                output.mux(stream.encode(frame))
        else:
            silence = stream.encode(frame)[-1]
            for start in range(0, round(hours * 3600 * rate), silence.duration):
                packet = av.Packet(bytes(silence))
                packet.stream, packet.time_base, packet.duration = stream, silence.time_base, silence.duration
                packet.pts = packet.dts = start
                output.mux(packet)
    return file.getvalue()


def multipart(*files, field="audio", content_type="audio/wav") -> tuple[bytes, str]:
    """The body and Content-Type of a form with these files, named 1.wav, 2.wav and so on."""
    body = b""
    for number, data in enumerate(files, 1):
        disposition = f'Content-Disposition: form-data; name="{field}"; filename="{number}.wav"'
        body += f"--a1b2c3d4e5\r\n{disposition}\r\nContent-Type: {content_type}\r\n\r\n".encode() + data + b"\r\n"
    return body + b"--a1b2c3d4e5--\r\n", "multipart/form-data; boundary=a1b2c3d4e5"
