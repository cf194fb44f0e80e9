"""CPU time and memory of reading and decoding one multipart upload: python -m benchmarks.decoding

Memory is the rise in a fresh process's peak resident size, so this runs on Linux only.
"""

import asyncio
import multiprocessing
import re
import statistics
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from starlette.requests import Request

from tests.support.audio import bomb, encoded, multipart, wav, written
from voxgate.api.uploads import read_uploads
from voxgate.audio.decode import decode_all
from voxgate.audio.limits import AudioLimits
from voxgate.errors import Problem
from voxgate_models.synthetic import Voice

CHUNK_BYTES = 2**16
SECONDS_A_CASE = 0.5


def cases() -> Iterator[tuple[str, bytes]]:
    for seconds in (3, 30, 300):
        speech = np.tile(Voice.numbered(0).say(3), seconds // 3)
        yield f"WAV, 16 kHz mono, {seconds} s", wav(speech)
        yield f"WAV, 48 kHz stereo, {seconds} s", written(np.stack([speech, speech], axis=1), rate=48000)
        yield f"MP3, 44.1 kHz mono, {seconds} s", encoded(speech, "mp3", "libmp3lame", 44100)
    yield "FLAC, 3 hours of silence", bomb("flac", "flac")
    yield "Ogg Opus, 3 hours of silence", bomb("ogg", "libopus")
    yield "WebM Opus, 3 hours of silence", bomb("webm", "libopus")


async def hear(body: bytes, content_type: str) -> str:
    starts = iter(range(0, len(body), CHUNK_BYTES))

    async def receive() -> dict[str, object]:
        start = next(starts)
        end = start + CHUNK_BYTES
        return {"type": "http.request", "body": body[start:end], "more_body": end < len(body)}

    request = Request({"type": "http", "headers": [(b"content-type", content_type.encode())]}, receive)
    try:
        decode_all(await read_uploads(request, AudioLimits(), most=1), AudioLimits())
    except Problem as refusal:
        return refusal.code
    return "decoded"


def peak_megabytes() -> float:
    return int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]) / 1024


async def repeat(body: bytes, content_type: str) -> str:
    Path("/proc/self/clear_refs").write_text("5")  # forget the peak so far
    before, times = peak_megabytes(), []
    while sum(times) < SECONDS_A_CASE:
        start = time.process_time()
        outcome = await hear(body, content_type)
        times.append(time.process_time() - start)
    return f"{statistics.median(times) * 1000:.2f} | {peak_megabytes() - before:.0f} | {outcome}"


def measure(data: bytes) -> str:
    return asyncio.run(repeat(*multipart(data)))


if __name__ == "__main__":
    print("| Upload | Size, MB | CPU, ms | Memory, MB | Outcome |\n|---|---|---|---|---|")
    with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
        for name, data in cases():
            print(f"| {name} | {len(data) / 2**20:.2f} | {pool.apply(measure, (data,))} |", flush=True)
