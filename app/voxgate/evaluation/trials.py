"""Enrol galleries in a system and put probes to it, on one core and against the CPU's clock."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from time import process_time
from typing import Any, Generic

from threadpoolctl import threadpool_limits

from voxgate.evaluation.galleries import Draw
from voxgate.evaluation.split import Speaker
from voxgate_models.published.system import Features, Prediction, System


@dataclass(frozen=True)
class Trial:
    speaker: str
    member: bool
    other_session: bool | None
    named: str | None
    score: float
    """The best candidate and their score, whatever the decision; -inf if there was none."""
    routed: bool | None
    shortlisted: bool | None
    """Whether the right speaker was still in the search after each stage; None if the system has no such stage."""
    threshold: float | None
    admitted: bool

    @property
    def right(self) -> bool:
        return self.named == self.speaker


@dataclass(frozen=True)
class Run:
    trials: list[Trial]
    train_seconds: float
    """From features to models, for one gallery."""
    identify_ms: float
    """From features to the answer, for one probe."""


@dataclass(frozen=True)
class _Heard(Generic[Features]):
    speaker: Speaker
    enrolment: list[Features]
    probes: list[Features]


class Bench:
    """Runs systems on the same speakers, keeping the features for as long as the front end stays the same."""

    def __init__(self, speakers: Sequence[Speaker], on_speaker: Callable[[], None] = lambda: None) -> None:
        """on_speaker is called each time that one has been tested."""
        self._speakers = {speaker.name: speaker for speaker in speakers}
        self._on_speaker = on_speaker
        self._front_end: object = None
        self._heard: dict[str, _Heard[Any]] = {}

    def run(self, system: System[Features], draws: Sequence[Draw]) -> Run:
        trials: list[Trial] = []
        train_seconds = test_seconds = 0.0
        with threadpool_limits(1):
            for draw in draws:
                enrolled = [(clip, name) for name in draw.enrolled for clip in self._hear(system, name).enrolment]
                started = process_time()
                system.fit([clip for clip, _ in enrolled], [name for _, name in enrolled])
                train_seconds += process_time() - started
                for heard in [self._hear(system, name) for name in draw.tested]:
                    started = process_time()
                    rankings = [system.rank(probe) for probe in heard.probes]
                    test_seconds += process_time() - started
                    trials += _trials(system, heard.speaker, rankings)
                    self._on_speaker()
        return Run(trials, train_seconds / len(draws), 1000 * test_seconds / len(trials))

    def _hear(self, system: System[Features], name: str) -> _Heard[Features]:
        if system.front_end != self._front_end:
            self._front_end, self._heard = system.front_end, {}
        if name not in self._heard:
            speaker = self._speakers[name]
            enrolment = [system.front_end(samples, speaker.sex) for samples in speaker.enrolment]
            probes = [system.front_end(probe.samples, speaker.sex) for probe in speaker.probes]
            self._heard[name] = _Heard(speaker, enrolment, probes)
        return self._heard[name]


def _trials(system: System[Features], speaker: Speaker, rankings: list[Prediction]) -> list[Trial]:
    own = system.classes_.index(speaker.name) if speaker.name in system.classes_ else -1
    return [
        Trial(
            speaker=speaker.name,
            member=own >= 0,
            other_session=probe.other_session,
            named=system.classes_[ranking.speakers[0]] if len(ranking.speakers) else None,
            score=float(ranking.scores.max(initial=float("-inf"))),
            routed=None if ranking.routed is None else own in ranking.routed,
            shortlisted=own in ranking.speakers if system.shortlists else None,
            threshold=ranking.threshold,
            admitted=ranking.admitted,
        )
        for probe, ranking in zip(speaker.probes, rankings, strict=True)
    ]
