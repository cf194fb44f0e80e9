"""Rates with 95% confidence intervals, and the trade between missing members and admitting strangers."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy import stats

from voxgate.evaluation.trials import Trial

RESAMPLES = 400

Values = NDArray[np.float64]


@dataclass(frozen=True)
class Rate:
    """In percent."""

    value: float
    low: float
    high: float

    @classmethod
    def estimated(cls, trials: Sequence[Trial], statistic: Callable[[Values], float], count: int) -> Self:
        """statistic: a share of `count` trials, given each trial's weight.

        One speaker's probes fail together, so speakers are resampled, not probes. That alone would claim certainty
        when nothing failed, so the interval is never narrower than Wilson's.
        """
        names, speakers = np.unique([trial.speaker for trial in trials], return_inverse=True)
        picks = np.random.default_rng(0).multinomial(len(names), np.full(len(names), 1 / len(names)), RESAMPLES)
        low, high = np.quantile([statistic(pick[speakers].astype(float)) for pick in picks], (0.025, 0.975))
        value = statistic(np.ones(len(trials)))
        wilson = stats.binomtest(round(value * count), count).proportion_ci(method="wilson")
        return cls(*(round(100 * float(share), 2) for share in (value, min(low, wilson.low), max(high, wilson.high))))

    def __str__(self) -> str:
        return f"{self.value:.1f} ({self.low:.1f}\N{EN DASH}{self.high:.1f})"


def share(trials: Sequence[Trial], outcome: Callable[[Trial], bool | None]) -> Rate | None:
    """How often the outcome is true, among the trials that have one."""
    counted = [trial for trial in trials if outcome(trial) is not None]
    outcomes = np.array([outcome(trial) for trial in counted], float)
    if not counted:
        return None
    return Rate.estimated(counted, lambda weights: float(np.average(outcomes, weights=weights)), len(counted))


class Tradeoff:
    """Errors at every threshold. A member is missed unless admitted under their own name."""

    def __init__(self, trials: Sequence[Trial]) -> None:
        self._trials = sorted(trials, key=lambda trial: -trial.score)
        scores = np.array([trial.score for trial in self._trials])
        self._member = np.array([trial.member for trial in self._trials])
        self._right = np.array([trial.right for trial in self._trials])
        # No threshold parts equal scores, or admits a probe that has none.
        self._cuts = np.flatnonzero(scores > np.append(scores[1:], -np.inf))
        self.thresholds: Values = np.append(np.inf, scores[self._cuts])

    def curve(self, weights: Values | float = 1.0) -> tuple[Values, Values]:
        """The shares of strangers admitted and of members missed, at each of `thresholds`."""

        def passed(chosen: NDArray[np.bool_], among: NDArray[np.bool_]) -> Values:
            return np.append(0, np.cumsum(weights * chosen)[self._cuts] / max(np.sum(weights * among), 1))

        return passed(~self._member, ~self._member), 1 - passed(self._right, self._member)

    def equal_error_rate(self) -> Rate:
        return self._estimated(lambda strangers_in, missed: np.maximum(strangers_in, missed).min())

    def admitted_at(self, false_accept: float) -> Rate:
        return self._estimated(lambda strangers_in, missed: 1 - missed[strangers_in <= false_accept][-1])

    def threshold_at(self, false_accept: float) -> float:
        return float(self.thresholds[self.curve()[0] <= false_accept][-1])

    def _estimated(self, statistic: Callable[[Values, Values], float]) -> Rate:
        return Rate.estimated(self._trials, lambda weights: statistic(*self.curve(weights)), int(self._member.sum()))
