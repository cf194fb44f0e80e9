"""Prometheus metrics. No label holds anything that a caller chose, so the number of series is fixed."""

import os
import time
from dataclasses import dataclass
from functools import cache

from prometheus_client import CollectorRegistry, Counter, Histogram, generate_latest
from prometheus_client.core import GaugeMetricFamily, Metric
from prometheus_client.multiprocess import MultiProcessCollector

from voxgate.monitoring import SHARED_FOLDER_VARIABLE

BUCKETS_SECONDS = (0.00025, 0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10)

# These series start at zero. One that appeared at 1 would hide its first event from Prometheus's `increase()`.
REASONS = {
    "match": ("",),
    "no_match": ("unknown_voice", "no_speakers", "not_allowed", "replay", "unknown_speaker", "not_ready"),
    "retry": ("no_speech", "too_short", "too_noisy", "whispered", "several_voices", "uncertain"),
}
STAGES = ("upload", "queue", "decode", "hear", "search", "record")
DOOR_ROUTES = {"identify": "/v1/identify", "verify": "/v1/speakers/{speaker_id}/verify"}
DOOR_STATUSES = (200, 401, 403, 408, 413, 415, 422, 429, 500, 503)


class Metrics:
    """Each of `decisions`, `stages` and `requests` takes its labels and gives that series."""

    def __init__(self) -> None:
        own = self._registry = CollectorRegistry()
        decisions = Counter("voxgate_decisions", "Decisions recorded", ["kind", "decision", "reason"], registry=own)
        stages, requests = (
            Histogram(name, meaning, labels, registry=own, buckets=BUCKETS_SECONDS)
            for name, meaning, labels in (
                ("voxgate_stage_seconds", "Time in each stage of a decision", ["stage"]),
                ("voxgate_request_seconds", "Time to answer a request", ["method", "route", "status"]),
            )
        )
        self.decisions = cache(decisions.labels)
        self.stages, self.requests = cache(stages.labels), cache(requests.labels)
        for stage in STAGES:
            self.stages(stage)
        for kind, route in DOOR_ROUTES.items():
            for status in DOOR_STATUSES:
                self.requests("POST", route, status)
            for decision, reasons in REASONS.items():
                for reason in reasons:
                    self.decisions(kind, decision, reason)

    def exposition(self, totals: "StoredTotals") -> bytes:
        """The figures of all this server's workers, past and present."""
        counted = self._registry
        if SHARED_FOLDER_VARIABLE in os.environ:
            counted = CollectorRegistry()
            MultiProcessCollector(counted)  # type: ignore[no-untyped-call]
        return generate_latest(counted) + generate_latest(totals)


class Stopwatch:
    """Times the stages of one decision, each from the end of the one before."""

    def __init__(self, metrics: Metrics) -> None:
        self.metrics, self._since = metrics, time.perf_counter()

    def lap(self, stage: str) -> None:
        now = time.perf_counter()
        self.metrics.stages(stage).observe(now - self._since)
        self._since = now


@dataclass(frozen=True)
class StoredTotals:
    """Read from the database at each scrape, so they are the same on every worker and are not summed."""

    speakers: int
    subgroups: int
    set_aside: int

    def collect(self) -> list[Metric]:
        return [
            GaugeMetricFamily("voxgate_gallery_speakers", "Speakers who are ready", self.speakers),
            GaugeMetricFamily("voxgate_gallery_subgroups", "Leaves of the pitch tree", self.subgroups),
            GaugeMetricFamily("voxgate_damaged_rows", "Clips and fingerprints that are set aside", self.set_aside),
        ]
