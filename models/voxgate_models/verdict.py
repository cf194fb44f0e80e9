"""From scores to a decision."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, Self

Decision = Literal["match", "no_match", "retry"]

DOUBT = 2.0  # a score this close below the threshold is worth another try
LEAD = 4.0  # and one that leads the next speaker by less may be the wrong name: 4 is odds of 55 to 1
CLAIM_LEAD = -2.0  # a claim has chosen among look-alikes already, so it fails only when someone else is clearly ahead


class Candidate(NamedTuple):
    speaker_id: str
    score: float


@dataclass(frozen=True)
class Search:
    """How far the search went."""

    subgroups: int = 0
    speakers: int = 0
    rescored: int = 0
    neural: bool = False


@dataclass(frozen=True)
class Ranking:
    scores: Mapping[str, float]
    best_first: list[str]
    search: Search

    @classmethod
    def of(cls, scores: Mapping[str, float], search: Search) -> Self:
        return cls(scores, sorted(scores, key=scores.__getitem__, reverse=True), search)

    def best(self, count: int) -> tuple[Candidate, ...]:
        return tuple(Candidate(name, self.scores[name]) for name in self.best_first[:count])

    def contender(self, claimed: str | None) -> Candidate:
        """Whom the decision is about: the claimed speaker, or else the best."""
        name = self.best_first[0] if claimed is None else claimed
        return Candidate(name, self.scores[name])

    def lead(self, contender: Candidate) -> float:
        others = (self.scores[name] for name in self.best_first if name != contender.speaker_id)
        return contender.score - next(others, float("-inf"))

    def is_settled(self, claimed: str | None, sure: float) -> bool:
        """Whether the contender scores so well that searching on would not change the answer."""
        if not self.scores:
            return False
        contender = self.contender(claimed)
        return contender.score >= sure and self.lead(contender) >= LEAD


@dataclass(frozen=True)
class Verdict:
    decision: Decision
    reason: str | None
    threshold: float
    speaker_id: str | None = None
    score: float | None = None
    candidates: tuple[Candidate, ...] = ()
    search: Search = field(default_factory=Search)

    @classmethod
    def on(cls, ranking: Ranking, threshold: float, claimed: str | None, flaw: str | None, top: int) -> Self:
        contender = ranking.contender(claimed)
        shown = ranking.best(top) if claimed is None else (contender,)
        is_clear = ranking.lead(contender) >= (LEAD if claimed is None else CLAIM_LEAD)
        if flaw is None and is_clear and contender.score >= threshold:
            return cls("match", None, threshold, contender.speaker_id, contender.score, shown, ranking.search)
        if flaw or (contender.score >= threshold - DOUBT and (is_clear or claimed is None)):
            return cls("retry", flaw or "uncertain", threshold, None, contender.score, shown, ranking.search)
        return cls("no_match", "unknown_voice", threshold, None, contender.score, shown, ranking.search)
