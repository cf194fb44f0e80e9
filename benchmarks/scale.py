"""What a large gallery costs, through HTTP on loopback. The galleries measure cost and not accuracy.

Usage: python -m benchmarks.scale [--database postgres] [--sizes 630 6300 100000] [--requests 2000].
Needs VOXGATE_SHARED and Linux; at 100,000 speakers, also 5 GB of memory and 3 GB of disk.
"""

import argparse
import os
import time
from collections import Counter
from contextlib import ExitStack
from itertools import cycle, islice

import numpy as np

from benchmarks.door import cpu_milliseconds
from benchmarks.support.cluster import DATABASES, scratch_site
from benchmarks.support.crowd import Crowd
from benchmarks.support.meter import Cost, Meter, print_table
from tests.support.audio import multipart, wav
from tests.support.service import Site
from voxgate.api.overload import BUSY_SECONDS

MEMBERS, BYSTANDERS = 60, 150
ROUNDS, CHANGES_A_ROUND = 4, 5
REQUESTS_A_CHANGE = 250
NEWCOMER = "/v1/speakers/newcomer"


class Trial:
    """Two one-worker replicas on a gallery of one size."""

    def __init__(self, stack: ExitStack, site: Site, crowd: Crowd) -> None:
        self._members = {name: wav(samples) for name, samples in crowd.members.items()}
        self._strangers = [wav(samples) for samples in crowd.strangers]
        self._newcomers = cycle([multipart(*map(wav, clips)) for clips in crowd.newcomers])
        self._outcomes, self._searched, self._search_ms = Counter[str](), [], []
        self.facts: dict[str, str] = {}
        forget_cached_files(site)
        self.meter, self._other = (self._start(stack, site, cache) for cache in ("cold", "warm"))
        for meter in (self.meter, self._other):
            meter.send("POST", "/v1/identify", self._strangers[0])

    def identify(self) -> None:
        for name, clip in self._members.items():
            answer = self.meter.time("Identify a member", "POST", "/v1/identify", clip)
            self._outcomes[{name: "right", None: "refused"}.get(answer["speaker_id"], "wrong")] += 1
            self._searched.append(answer["search"]["speakers"])
        with self.meter.stages() as stages:
            for clip in self._strangers:
                answer = self.meter.time("Identify a stranger", "POST", "/v1/identify", clip)
                self._outcomes["strangers"] += answer["decision"] == "match"
        self._search_ms.append(stages["search"])

    def change(self) -> None:
        time.sleep(BUSY_SECONDS)  # or the enrolment gives way to the decisions before it
        self.meter.time("Enrol 24 s", "POST", f"{NEWCOMER}/enrollments?force=true", *next(self._newcomers))
        self._catch_up()
        self.meter.time("Delete", "DELETE", NEWCOMER)
        self._catch_up()

    def costs(self) -> dict[str, Cost]:
        costs = {name: self.meter.median(name) for name in self.meter.costs}
        # The search for a duplicate voice covers everyone, as a stranger's does.
        costs["Enrol, less its search"] = Cost(*np.subtract(costs["Enrol 24 s"], np.median(self._search_ms)))
        behind, level = (np.array(self._other.costs[name]) for name in ("behind", "level"))
        costs["Another worker catches up"] = Cost(*np.median(behind - level, axis=0))
        return costs

    def soak(self, requests: int) -> None:
        """Members and strangers in turn, with an enrolment and a deletion now and then."""
        megabytes = []
        for number, clip in enumerate(islice(cycle([*self._members.values(), *self._strangers]), requests), 1):
            self.meter.send("POST", "/v1/identify", clip)
            if number % REQUESTS_A_CHANGE == 0:
                self.meter.send("POST", f"{NEWCOMER}/enrollments?force=true", *next(self._newcomers))
                self.meter.send("DELETE", NEWCOMER)
            if number * 4 % requests < 4:
                megabytes.append(f"{self.meter.megabytes():.0f}")
        self.facts[f"MB after each quarter of {requests:,} more requests"] = " ".join(megabytes)
        self.facts["Peak MB"] = f"{self.meter.megabytes('VmHWM'):.0f}"

    def summarise(self) -> None:
        right, refused, wrong, strangers = (
            self._outcomes[outcome] // ROUNDS for outcome in ("right", "refused", "wrong", "strangers")
        )
        self.facts["Members named, refused, misnamed; strangers let in"] = f"{right}, {refused}, {wrong}; {strangers}"
        self.facts["Speakers searched for a member, median"] = f"{np.median(self._searched):,.0f}"
        for name in ("Identify a member", "Identify a stranger"):
            self.facts[f"{name}, p99 of CPU ms"] = f"{np.percentile(self.meter.costs[name], 99, axis=0)[1]:.1f}"
        self.facts["MB a worker, in use"] = f"{self.meter.megabytes():.0f}"

    def _start(self, stack: ExitStack, site: Site, cache: str) -> Meter:
        start = time.perf_counter()
        meter = Meter(stack.enter_context(site.serve()))
        seconds, cpu_seconds = time.perf_counter() - start, cpu_milliseconds(meter.server) / 1000
        self.facts[f"Seconds to ready, {cache} file cache (CPU)"] = f"{seconds:.1f} ({cpu_seconds:.1f})"
        self.facts["MB a worker, when ready"] = f"{meter.megabytes():.0f}"
        return meter

    def _catch_up(self) -> None:
        """A probe with no speech is searched for nowhere, so only the catching up sets the two answers apart."""
        silence = wav(np.zeros(1600))
        self.meter.send("POST", "/v1/identify", silence)
        for name in ("behind", "level"):
            self._other.time(name, "POST", "/v1/identify", silence)


def forget_cached_files(site: Site) -> None:
    for path in filter(os.path.isfile, site.data_dir.rglob("*")):
        with path.open("rb") as file:
            os.fsync(file.fileno())
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--database", choices=DATABASES, default="sqlite")
    parser.add_argument("--sizes", nargs="+", type=int, default=[630, 6300, 100_000])
    parser.add_argument("--requests", type=int, default=2000, help="at each size, to see whether memory grows")
    options = parser.parse_args()
    crowd, trials = Crowd(MEMBERS, BYSTANDERS), []
    with ExitStack() as stack:
        for size in options.sizes:
            site = stack.enter_context(scratch_site(options.database))
            crowd.stock(site, size)
            trials.append(Trial(stack, site, crowd))
        for trial in trials * ROUNDS:  # in turns, so that all sizes meet the same noise
            trial.identify()
            for _ in range(CHANGES_A_ROUND):
                trial.change()
        sizes, costs = [f"{size:,}" for size in options.sizes], [trial.costs() for trial in trials]
        for unit, heading in enumerate(("Median ms", "Median ms of server CPU")):
            rows = {
                name: [f"{cost[name][unit]:.1f} ({cost[name][unit] / first[unit]:.2f}x)" for cost in costs]
                for name, first in costs[0].items()
            }
            print_table([heading, *sizes], rows)
        for trial in trials:
            trial.summarise()
            trial.soak(options.requests)
        print_table(["", *sizes], {name: [trial.facts[name] for trial in trials] for name in trials[0].facts})


if __name__ == "__main__":
    main()
