"""A whole evaluation: what was measured, and on whom."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

from voxgate.evaluation.rates import Rate
from voxgate.evaluation.results import SystemResult
from voxgate.evaluation.split import Amounts, Speaker

Table = tuple[list[str], list[list[str]]]
"""Headings and rows."""

ABSENT = "\N{EN DASH}"


@dataclass(frozen=True)
class Evaluation:
    corpus: str
    speakers: Sequence[Speaker]
    skipped: Sequence[str]
    amounts: Amounts
    sizes: Sequence[int]
    systems: Mapping[str, SystemResult]

    @property
    def counts(self) -> dict[str, int]:
        probes = [probe for speaker in self.speakers for probe in speaker.probes]
        return {
            "speakers": len(self.speakers),
            "tested_speakers": sum(bool(speaker.probes) for speaker in self.speakers),
            "probes": len(probes),
            "other_session_probes": sum(bool(probe.other_session) for probe in probes),
        }

    def as_json(self) -> dict[str, Any]:
        return {
            "corpus": self.corpus,
            **self.counts,
            "limits": asdict(self.amounts),
            "sizes": list(self.sizes),
            "systems": {name: result.as_json() for name, result in self.systems.items()},
            "skipped": list(self.skipped),
        }

    def summary(self) -> Table:
        headings = ["System", f"Top-1 of {max(self.sizes)}, %", "Equal error rate, %", "ms a probe"]
        return headings, [
            [name, str(each.largest.rates["top1"]), str(each.open_set.rates["eer"]), f"{each.largest.identify_ms:.2f}"]
            for name, each in self.systems.items()
        ]

    def rates(self, headings: Mapping[str, str]) -> Table:
        """Some rates at the largest size, for the systems that have any of them."""
        rows: dict[str, list[Rate | None]] = {
            name: [{**result.largest.rates, **result.open_set.rates}[rate] for rate in headings]
            for name, result in self.systems.items()
        }
        cells = [[name, *(str(rate or ABSENT) for rate in row)] for name, row in rows.items() if any(row)]
        return ["System", *headings.values()], cells
