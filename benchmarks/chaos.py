"""Kill the service under load, damage its rows, hold its locks, roll it back, abuse its connections, fill its disk and
stop its database. Fails if anything acknowledged is lost, a wrong person is named, or another door is not answered.

Usage: python -m benchmarks.chaos [--databases sqlite postgres] [--kills 100]. Needs Linux, and root for the full disk.
Everything runs on loopback, in temporary folders, on synthetic voices.
"""

import argparse
import random
import subprocess
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from benchmarks.support.cluster import DATABASES, installed, scratch_folder, scratch_site
from benchmarks.support.ledger import Ledger
from benchmarks.support.mishaps import require_recorded, suffer_mishaps
from tests.support.people import ADA, BEN
from tests.support.service import Api, Site, enrolment, problem, speech, wait_until

CLIENTS = 4
LOAD_SECONDS = (0.05, 0.9)
# Each client's speakers grow to the one and shrink to the other in turn, with `voxgate check` at each turn.
TIDES, KILLS_A_TIDE = (16, 2), 10
DISK_MEGABYTES = 96
TRIES_IN_AN_OUTAGE = 50


def kill_repeatedly(site: Site, kills: int) -> None:
    """A lone server first, whose next start must recover; then beside a replica, which must answer throughout."""
    ledgers, chance = [Ledger(f"client{number}") for number in range(CLIENTS)], random.Random(0)
    with ExitStack() as stack, ThreadPoolExecutor(CLIENTS) as pool:
        neighbour = None
        for kill in range(kills):
            if kill == kills // 2:
                neighbour = stack.enter_context(site.serve()).api
            with site.serve() as victim:
                audit(site, victim.api, ledgers)
                wanted, stop = TIDES[kill // KILLS_A_TIDE % 2], threading.Event()
                apis = [neighbour or victim.api] + [victim.api] * (CLIENTS - 1)
                loads = [pool.submit(ledger.work, api, wanted, stop) for ledger, api in zip(ledgers, apis, strict=True)]
                time.sleep(chance.uniform(*LOAD_SECONDS))
                victim.kill()
                stop.set()
                was_answered = [load.result() for load in loads]
                assert neighbour is None or was_answered[0], "The replica that was not killed dropped a request"
            if (kill + 1) % KILLS_A_TIDE == 0 or kill + 1 == kills:
                print(f"  After {kill + 1} kills: {checked(site)}", flush=True)
        with site.serve() as server:
            audit(site, server.api, ledgers)
    tally = sum((ledger.tally for ledger in ledgers), Counter())
    print(f"  Nothing lost in {kills} kills: " + ", ".join(f"{n} {kind}" for kind, n in sorted(tally.items())))
    ((made, retired),) = site.sql("SELECT count(*), count(CASE WHEN retired THEN 1 END) FROM subgroups")
    print(f"  {made} subgroups were made and {retired} merged away")


def audit(site: Site, api: Api, ledgers: list[Ledger]) -> None:
    speakers = {speaker["speaker_id"]: speaker for speaker in api.read("/v1/speakers", limit=200)["items"]}
    for ledger in ledgers:
        ledger.settle(speakers)
    require_recorded(site, set().union(*(ledger.event_ids for ledger in ledgers)))


def checked(site: Site) -> str:
    result = site.command("check")
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout.strip()


def weather(site: Site, name: str, begin: Callable[[], object], end: Callable[[], object]) -> None:
    """Decisions may go on while space that the database already owns lasts. Each of those must be recorded."""
    with site.serve() as server:
        api = server.api
        api.enroll("ada", enrolment(ADA))
        begin()
        answered = set()
        while (response := api.try_identify(speech(ADA))).is_success:
            answered.add(int(response.json()["event_id"]))
            assert len(answered) < 10_000, "The outage never began"
        statuses, slowest_seconds = Counter[str](), 0.0
        for _ in range(TRIES_IN_AN_OUTAGE):
            for route, response in (
                ("identify", api.try_identify(speech(ADA))),
                ("enrol", api.try_enroll("ben", enrolment(BEN))),
                ("/readyz", api.request("GET", "/readyz")),
            ):
                statuses[f"{route} {response.status_code}"] += 1
                slowest_seconds = max(slowest_seconds, response.elapsed.total_seconds())
                assert problem(response) == (503, "database_unavailable") and response.headers["Retry-After"], route
        assert api.request("GET", "/healthz").is_success
        end()
        ended_at = time.perf_counter()
        wait_until(api.is_ready)
        assert api.identify(speech(ADA))["speaker_id"] == "ada"
        resumed_seconds = time.perf_counter() - ended_at
        assert [speaker["speaker_id"] for speaker in api.read("/v1/speakers")["items"]] == ["ada"]
        api.enroll("ben", enrolment(BEN))
    require_recorded(site, answered)
    print(f"  {name}: {len(answered)} more decisions recorded, then {dict(statuses)}")
    print(f"    Slowest 503 {slowest_seconds * 1000:.0f} ms; a match {resumed_seconds * 1000:.0f} ms after its end")
    print(f"    {checked(site)}")


@contextmanager
def small_disk(folder: Path) -> Iterator[bool]:
    """Yields whether it could be mounted."""
    folder.mkdir()
    mount = ["mount", "-t", "tmpfs", "-o", f"size={DISK_MEGABYTES}m", "tmpfs", folder]
    is_mounted = subprocess.run(mount).returncode == 0
    try:
        yield is_mounted
    finally:
        if is_mounted:
            subprocess.run(["umount", folder], check=True)


def fill_the_disk(database: str) -> None:
    with scratch_folder() as folder, small_disk(Site(folder).data_dir) as is_mounted:
        if not is_mounted:
            print("  Full disk: skipped, because a tmpfs cannot be mounted")
            return
        with installed(database, folder) as (site, cluster):
            ballast = site.data_dir / "ballast"

            def fill() -> None:
                with suppress(OSError):
                    ballast.write_bytes(bytes(DISK_MEGABYTES << 20))

            def free() -> None:
                ballast.unlink()
                if cluster and not cluster.is_running():
                    print("  PostgreSQL stopped for want of space, and is started again")
                    cluster.start()

            weather(site, "Full disk", fill, free)


def stop_the_database() -> None:
    with scratch_folder() as folder, installed("postgres", folder) as (site, cluster):
        assert cluster is not None
        weather(site, "Database stopped", cluster.stop, cluster.start)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--databases", nargs="+", choices=DATABASES, default=DATABASES)
    parser.add_argument("--kills", type=int, default=100, help="on each database; 0 for the other faults alone")
    options = parser.parse_args()
    for database in options.databases:
        print(database, flush=True)
        with scratch_site(database) as site:
            kill_repeatedly(site, options.kills)
        with scratch_site(database) as site:
            suffer_mishaps(site)
            print(f"    {checked(site)}")
        fill_the_disk(database)
        if database == "postgres":
            stop_the_database()


if __name__ == "__main__":
    main()
