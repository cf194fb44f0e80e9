"""The figures drawn from one system's runs."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from voxgate.evaluation.galleries import closed_sets, open_sets
from voxgate.evaluation.rates import Rate, Tradeoff, share
from voxgate.evaluation.split import Speaker
from voxgate.evaluation.trials import Bench, Run, Trial
from voxgate_models.published.system import Features, System

FALSE_ACCEPT = 0.01  # the point at which systems are compared; a lower one needs more trials than most corpora give
CONFUSED_PAIRS = 5


@dataclass(frozen=True)
class ClosedSet:
    """Members only, at one gallery size."""

    rates: Mapping[str, Rate | None]
    train_seconds: float
    identify_ms: float
    confused: list[tuple[str, str, int]]
    """Speaker, who they were taken for, and how often."""

    @classmethod
    def of(cls, run: Run) -> Self:
        trials = run.trials
        rates = {
            "top1": share(trials, lambda trial: trial.right),
            "top1_same_session": share(trials, lambda trial: trial.right if trial.other_session is False else None),
            "top1_other_session": share(trials, lambda trial: trial.right if trial.other_session else None),
            "routing_kept": share(trials, lambda trial: trial.routed),
            "shortlist_kept": share(trials, lambda trial: trial.shortlisted),
        }
        pairs = Counter((trial.speaker, trial.named) for trial in trials if trial.named and not trial.right)
        confused = [(speaker, named, times) for (speaker, named), times in pairs.most_common(CONFUSED_PAIRS)]
        return cls(rates, run.train_seconds, run.identify_ms, confused)

    def as_json(self) -> dict[str, Any]:
        times = {"train_seconds": round(self.train_seconds, 3), "identify_ms": round(self.identify_ms, 3)}
        confused = [dict(zip(("speaker", "taken_for", "times"), pair, strict=True)) for pair in self.confused]
        return _flattened(self.rates) | times | {"confused": confused}


@dataclass(frozen=True)
class OpenSet:
    """Members and strangers."""

    trials: list[Trial]
    tradeoff: Tradeoff
    rates: Mapping[str, Rate | None]
    own_threshold: float | None
    """The median of those that the system set itself, if it does."""

    @classmethod
    def of(cls, run: Run) -> Self:
        tradeoff = Tradeoff(run.trials)
        thresholds = [trial.threshold for trial in run.trials if trial.threshold is not None]
        members = [trial for trial in run.trials if thresholds and trial.member]
        strangers = [trial for trial in run.trials if thresholds and not trial.member]
        rates = {
            "eer": tradeoff.equal_error_rate(),
            "admitted_at_1pct": tradeoff.admitted_at(FALSE_ACCEPT),
            "admitted": share(members, lambda trial: trial.admitted and trial.right),
            "misnamed": share(members, lambda trial: trial.admitted and not trial.right),
            "strangers_in": share(strangers, lambda trial: trial.admitted),
        }
        return cls(run.trials, tradeoff, rates, float(np.median(thresholds)) if thresholds else None)


@dataclass(frozen=True)
class SystemResult:
    sizes: Mapping[int, ClosedSet]
    open_set: OpenSet

    @classmethod
    def measured(cls, system: System[Features], bench: Bench, speakers: Sequence[Speaker], sizes: list[int]) -> Self:
        closed = {size: ClosedSet.of(bench.run(system, closed_sets(speakers, size))) for size in sizes}
        return cls(closed, OpenSet.of(bench.run(system, open_sets(speakers, max(sizes)))))

    @property
    def largest(self) -> ClosedSet:
        return self.sizes[max(self.sizes)]

    def as_json(self) -> dict[str, Any]:
        sizes = {str(size): result.as_json() for size, result in self.sizes.items()}
        return self.largest.as_json() | _flattened(self.open_set.rates) | {"sizes": sizes}


def _flattened(rates: Mapping[str, Rate | None]) -> dict[str, Any]:
    figures: dict[str, Any] = {}
    for name, rate in rates.items():
        figures |= {name: rate and rate.value, f"{name}_interval": rate and [rate.low, rate.high]}
    return figures
