"""Time requests to a live server, by the clock and by the server's own CPU time. Needs Linux."""

import http.client
import json
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urlsplit

import numpy as np
from prometheus_client.parser import text_string_to_metric_families

from benchmarks.door import cpu_milliseconds
from tests.support.service import ADMIN_KEY, LiveServer

# The server's clock takes in a thread's time when that thread next sleeps.
SETTLE_SECONDS = 0.001


class Cost(NamedTuple):
    wall_ms: float
    cpu_ms: float


class Meter:
    def __init__(self, server: LiveServer) -> None:
        self.server, self._link = server, http.client.HTTPConnection(urlsplit(server.url).netloc)
        self._used_at = time.monotonic()
        self.costs: defaultdict[str, list[Cost]] = defaultdict(list)

    def send(self, method: str, path: str, body: Any = None, content_type: str = "", key: str = ADMIN_KEY) -> Any:
        """The answer, parsed if it is JSON. A plain client, so that little of the time is its own."""
        if time.monotonic() - self._used_at > 2:
            self._link.close()  # before the server's keep-alive ends
        if isinstance(body, dict):
            body, content_type = json.dumps(body).encode(), "application/json"
        headers = {"Authorization": f"Bearer {key}"} | ({"Content-Type": content_type} if content_type else {})
        self._link.request(method, path, body, headers)
        response = self._link.getresponse()
        content, self._used_at = response.read(), time.monotonic()
        assert response.status < 300, (method, path, content)
        return json.loads(content) if content and response.getheader("Content-Type") == "application/json" else content

    def time(self, name: str, *request: Any, **options: Any) -> Any:
        with self.timing(name):
            return self.send(*request, **options)

    @contextmanager
    def timing(self, name: str) -> Iterator[None]:
        cpu_ms, start = cpu_milliseconds(self.server), time.perf_counter()
        yield
        wall_ms = (time.perf_counter() - start) * 1000
        time.sleep(SETTLE_SECONDS)
        self.costs[name].append(Cost(wall_ms, cpu_milliseconds(self.server) - cpu_ms))

    def median(self, name: str) -> Cost:
        return Cost(*np.median(self.costs[name], axis=0))

    @contextmanager
    def stages(self) -> Iterator[dict[str, float]]:
        """Filled, when the block ends, with the mean milliseconds of each stage of the decisions made in it."""
        before, means = self._stage_totals(), {}
        yield means
        after = self._stage_totals()
        for stage in dict.fromkeys(stage for stage, _ in after):
            seconds, count = (after[stage, part] - before.get((stage, part), 0) for part in ("sum", "count"))
            means[stage] = seconds / count * 1000

    def megabytes(self, field: str = "VmRSS") -> float:
        status = Path(f"/proc/{self.server.process.pid}/status").read_text()
        return int(status.partition(f"{field}:")[2].split()[0]) * 1024 / 1e6

    def _stage_totals(self) -> dict[tuple[str, str], float]:
        return {
            (sample.labels["stage"], sample.name.rpartition("_")[2]): sample.value
            for family in text_string_to_metric_families(self.send("GET", "/metrics").decode())
            for sample in family.samples
            if "stage" in sample.labels
        }


def print_table(headings: list[str], rows: dict[str, list[str]]) -> None:
    lines = [headings, ["---"] * len(headings), *([name, *cells] for name, cells in rows.items())]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        print("| " + " | ".join(map(str.ljust, line, widths)) + " |")
    print(flush=True)
