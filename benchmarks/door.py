"""What a door key costs beyond an admin's, and what overload does to a door: python -m benchmarks.door [postgres]

It starts its own one-worker service on loopback. The voices are synthetic, so this measures cost and not accuracy.
"""

import asyncio
import http.client
import secrets
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import urlsplit

import numpy as np

from tests.support.door import open_lobby
from tests.support.people import ADA
from tests.support.service import ADMIN_KEY, LiveServer, enrolment, fresh_site, speech

BYSTANDERS = range(20, 117)
HISTORIES = ((0, 40), (40, 80), (100, 140))  # 44 is two entries a working day for 30 days
LOAD_SECONDS = 4
IMPORTERS = 8


def cpu_milliseconds(server: LiveServer) -> float:
    """Of all its threads, by the clock that Linux's clock_getcpuclockid names."""
    return time.clock_gettime(~server.process.pid << 3 | 2) * 1000


def key_costs(server: LiveServer, door_key: str) -> None:
    """The two keys take turns with the same fresh recordings, so that both meet the same noise. In CPU time."""
    link = http.client.HTTPConnection(urlsplit(server.url).netloc)
    milliseconds = defaultdict(list)
    for number, clip in enumerate([speech(ADA, seed=100 + seed) for seed in range(HISTORIES[-1][1])]):
        for key in (ADMIN_KEY, door_key)[:: 1 if number % 2 else -1]:
            headers = {"Authorization": f"Bearer {key}", "Idempotency-Key": secrets.token_hex(16)}
            start = cpu_milliseconds(server)
            link.request("POST", "/v1/identify?zone=lobby", clip, headers)
            is_match = b'"match"' in link.getresponse().read()
            time.sleep(0.002)  # the server's clock takes in a thread's time when that thread next sleeps
            milliseconds[key].append(cpu_milliseconds(server) - start if is_match else np.nan)
    for first, last in HISTORIES:
        admin, door = (np.nanmedian(milliseconds[key][first:last]) for key in (ADMIN_KEY, door_key))
        print(
            f"{first}-{last} earlier entries, CPU: admin {admin:.2f} ms, door {door:.2f} ms ({door / admin - 1:+.0%})"
        )


class Load:
    """Requests over kept-alive connections, with each one's milliseconds by status."""

    def __init__(self, server: LiveServer) -> None:
        self._port, self._idle = urlsplit(server.url).port, []
        self.milliseconds: defaultdict[int, list[float]] = defaultdict(list)

    async def post(self, path: str, clip: bytes) -> None:
        start = time.perf_counter()
        reader, writer = self._idle.pop() if self._idle else await asyncio.open_connection("127.0.0.1", self._port)
        headers = f"Host: x\r\nAuthorization: Bearer {ADMIN_KEY}\r\nContent-Length: {len(clip)}"
        writer.write(f"POST {path} HTTP/1.1\r\n{headers}\r\n\r\n".encode() + clip)
        head = await reader.readuntil(b"\r\n\r\n")
        await reader.readexactly(int(head.partition(b"content-length:")[2].split()[0]))
        self.milliseconds[int(head.split()[1])].append((time.perf_counter() - start) * 1000)
        self._idle.append((reader, writer))

    async def in_turn(self, requests: Iterator[tuple[str, bytes]]) -> None:
        end = time.perf_counter() + LOAD_SECONDS
        while time.perf_counter() < end:
            await self.post(*next(requests))

    async def at_rate(self, per_second: float) -> None:
        start = time.perf_counter()
        async with asyncio.TaskGroup() as group:
            for number in range(int(per_second * LOAD_SECONDS)):
                await asyncio.sleep(start + number / per_second - time.perf_counter())
                group.create_task(self.post(*probe()))

    def report(self, name: str) -> None:
        for status, times in sorted(self.milliseconds.items()):
            median, p99 = np.percentile(times, [50, 99])
            print(
                f"{name}: {len(times) / LOAD_SECONDS:.0f} a second got {status}, median {median:.1f} ms, p99 {p99:.1f}"
            )
        for _, writer in self._idle:
            writer.close()


def probe() -> tuple[str, bytes]:
    return "/v1/identify", speech(ADA)


def peak_megabytes(server: LiveServer) -> int:
    return int(Path(f"/proc/{server.process.pid}/status").read_text().partition("VmHWM:")[2].split()[0]) // 1024


async def overload(server: LiveServer) -> None:
    alone, full, flood, beside, imports = (Load(server) for _ in range(5))
    await alone.in_turn(iter(probe, None))
    alone.report("One at a time")
    await asyncio.gather(*(full.in_turn(iter(probe, None)) for _ in range(4)))
    full.report("Capacity")
    before = peak_megabytes(server)
    await flood.at_rate(5 * len(full.milliseconds[200]) / LOAD_SECONDS)
    flood.report("Five times capacity")
    print(f"Peak memory: {before} MB before, {peak_megabytes(server)} MB after")
    people = ((f"/v1/speakers/{number}/enrollments?force=true", enrolment(BYSTANDERS[0])) for number in range(10**6))
    await asyncio.gather(beside.in_turn(iter(probe, None)), *(imports.in_turn(people) for _ in range(IMPORTERS)))
    beside.report("One at a time, beside a bulk import")
    imports.report("That import")


def main(database: str) -> None:
    with tempfile.TemporaryDirectory() as folder, fresh_site(database, Path(folder)) as site, site.serve() as server:
        door = open_lobby(server.api)
        for voice in BYSTANDERS:
            server.api.enroll(f"bystander {voice}", enrolment(voice), force=True)
        key_costs(server, door.key)
        asyncio.run(overload(server))


if __name__ == "__main__":
    main(sys.argv[1] if len(sys.argv) > 1 else "sqlite")
