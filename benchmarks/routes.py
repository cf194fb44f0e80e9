"""Time every route, the client, the command line and the console's pages, and each stage of identify beside its floor.

Usage: python -m benchmarks.routes [--databases sqlite postgres] [--sizes 30 3000]. Needs VOXGATE_SHARED and Linux.
One worker on loopback, one request at a time. The galleries measure cost and not accuracy.
"""

import argparse
import asyncio
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import product

from benchmarks.support.cluster import DATABASES, scratch_site
from benchmarks.support.console import chromium, time_pages
from benchmarks.support.crowd import Crowd
from benchmarks.support.floors import floors_ms
from benchmarks.support.meter import Meter, print_table
from tests.support.audio import encoded, multipart, wav
from tests.support.service import ADMIN_KEY, Site
from voxgate.api.app import ROUTERS
from voxgate_client import AsyncClient, Client

MEMBERS, BYSTANDERS = 20, 20
ROUNDS = 3
FORMATS = {
    "WAV": wav,
    "Opus": lambda samples: encoded(samples, "ogg", "libopus", 48000, bit_rate=32000),
    "M4A": lambda samples: encoded(samples, "ipod", "aac", 44100),
}
SPEAKER = "/v1/speakers/{speaker_id}"
READS = (
    *("/healthz", "/readyz", "/metrics", "/v1/me", "/v1/keys", "/v1/lockouts", "/v1/webhooks", "/v1/subgroups"),
    *("/v1/speakers", "/v1/speakers?q=nobody", SPEAKER, f"{SPEAKER}/export", "/v1/events", "/v1/events.csv"),
    *("/v1/status", f"{SPEAKER}/lookalikes"),
)


class Files:
    """Members' 3 s probes and one newcomer's three 8 s clips, in one format."""

    def __init__(self, crowd: Crowd, name: str) -> None:
        self.name, save = name, FORMATS[name]
        self.probes = {speaker_id: save(samples) for speaker_id, samples in crowd.members.items()}
        self.enrolment = [save(samples) for samples in crowd.newcomers[0]]


def call(meter: Meter, route: str, *body: object, note: str = "", **ids: str) -> dict:
    method, path = route.split()
    return meter.time(f"{route} {note}".strip(), method, path.format(**ids), *body)


def time_recognition(meter: Meter, files: Files) -> dict[str, float]:
    """Returns the mean milliseconds of identify's stages."""
    with meter.stages() as stages:
        for clip in [*files.probes.values()] * ROUNDS:
            call(meter, "POST /v1/identify", clip, note=files.name)
    for speaker_id, clip in files.probes.items():
        call(meter, f"POST {SPEAKER}/verify", clip, note=files.name, speaker_id=speaker_id)
    whole = [cost.wall_ms for cost in meter.costs[f"POST /v1/identify {files.name}"]]
    return stages | {"HTTP and key": sum(whole) / len(whole) - sum(stages.values())}


def time_management(meter: Meter, formats: list[Files], base_url: str) -> None:
    for files in formats:
        new = {"speaker_id": files.name}
        call(meter, f"PUT {SPEAKER}", {"name": "A newcomer"}, **new)
        enrolled = call(meter, f"POST {SPEAKER}/enrollments", *multipart(*files.enrolment), note=files.name, **new)
        call(meter, f"PATCH {SPEAKER}", {"zones": ["lobby"]}, **new)
        key = call(meter, "POST /v1/keys", {"name": "A door", "role": "door", "zone": "lobby"})
        # No decision is made while it exists, so nothing is sent.
        webhook = call(meter, "POST /v1/webhooks", {"url": f"{base_url}/unused"})
        for path in READS:
            call(meter, f"GET {path}", **new)
        call(meter, "PATCH /v1/webhooks/{webhook_id}", {"paused": True}, webhook_id=webhook["id"])
        call(meter, "DELETE /v1/webhooks/{webhook_id}", webhook_id=webhook["id"])
        call(meter, "DELETE /v1/keys/{key_id}/lockouts", key_id=key["id"])
        call(meter, "DELETE /v1/keys/{key_id}", key_id=key["id"])
        clip_id = enrolled["enrollments"][0]["id"]
        call(meter, f"DELETE {SPEAKER}/enrollments/{{enrollment_id}}", enrollment_id=clip_id, **new)
        call(meter, f"DELETE {SPEAKER}", **new)


def time_client(meter: Meter, files: Files) -> None:
    async def asynchronously() -> None:
        async with AsyncClient(meter.server.url, ADMIN_KEY) as client:
            for clip in files.probes.values():
                with meter.timing("AsyncClient.identify"):
                    await client.identify(clip)

    with Client(meter.server.url, ADMIN_KEY) as client:
        for speaker_id, clip in files.probes.items():
            with meter.timing("Client.identify"):
                client.identify(clip)
            with meter.timing("Client.verify"):
                client.verify(speaker_id, clip)
        with meter.timing("Client.enroll"):
            client.enroll("by-client", *files.enrolment, force=True)
    with ThreadPoolExecutor(1) as pool:  # Playwright's event loop has this thread
        pool.submit(asyncio.run, asynchronously()).result()


def time_commands(meter: Meter, site: Site, files: Files) -> None:
    """Each from the start of its process to its end."""
    speaker_id, probe = next(iter(files.probes.items()))
    for name, clip in enumerate([probe, *files.enrolment]):
        (site.folder / f"{name}.wav").write_bytes(clip)
    environment = site.environment(url=meter.server.url, key=ADMIN_KEY)
    for line in (
        "--help",
        "identify 0.wav",
        f"verify {speaker_id} 0.wav",
        "enroll --force new 1.wav 2.wav 3.wav",
        "events",
    ):
        with meter.timing(f"voxgate {line.split()[0]}"):
            command = [sys.executable, "-m", "voxgate", *line.split()]
            result = subprocess.run(command, env=environment, cwd=site.folder, capture_output=True)
        assert result.returncode in (0, 1, 3) and result.stdout, result.stderr


def require_every_route(meter: Meter) -> None:
    timed = {" ".join(re.split("[ ?]", name)[:2]) for name in meter.costs}
    routes = {f"{method} {route.path}" for router in ROUTERS for route in router.routes for method in route.methods}
    assert routes <= timed, f"These routes were not timed: {routes - timed}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--databases", nargs="+", choices=DATABASES, default=DATABASES)
    parser.add_argument("--sizes", nargs="+", type=int, default=[30, 3000])
    options = parser.parse_args()
    crowd = Crowd(MEMBERS, BYSTANDERS)
    formats, meters, stages = [Files(crowd, name) for name in FORMATS], {}, {}
    with chromium() as browser:
        for database, size in product(options.databases, options.sizes):
            with scratch_site(database) as site:
                crowd.stock(site, size)
                with site.serve() as server:
                    meter = meters[f"{database}, {size:,}"] = Meter(server)
                    for files in formats:
                        meter.send("POST", "/v1/identify", next(iter(files.probes.values())))
                    stages[meter] = {files.name: time_recognition(meter, files) for files in formats}
                    time_management(meter, formats, server.url)
                    require_every_route(meter)
                    time_client(meter, formats[0])
                    time_commands(meter, site, formats[0])
                    if browser:
                        time_pages(meter, browser, "by-client")
    rows = {name: ["{:.1f} ({:.1f})".format(*one.median(name)) for one in meters.values()] for name in meter.costs}
    print_table(["Median ms (server CPU)", *meters], rows)
    rows = {}
    for files in formats:
        floors = floors_ms(next(iter(files.probes.values())))
        for stage in stages[meter]["WAV"] if files.name == "WAV" else ["decode"]:
            means = [f"{stages[one][files.name][stage]:.2f}" for one in meters.values()]
            rows[f"decode {files.name}" if stage == "decode" else stage] = [*means, floors.get(stage, "")]
    print_table(["Stage of identify, mean ms", *meters, "Floor"], rows)


if __name__ == "__main__":
    main()
