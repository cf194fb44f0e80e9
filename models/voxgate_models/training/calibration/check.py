"""Measure a calibration by the engine's own decisions, on speakers that it was not fitted on."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import product

import numpy as np

from voxgate_models.engine import Engine
from voxgate_models.speakers.summary import ClipSummary
from voxgate_models.training.calibration.listening import EncodedSpeaker
from voxgate_models.training.calibration.scenes import SCENES, Layout, Scene, Stage
from voxgate_models.training.calibration.thresholds import resampled_rates
from voxgate_models.training.progress import Track

ATTEMPTS_A_SPEAKER = 15


@dataclass
class Outcomes:
    """Attempts and admissions. Strangers' are counted by name."""

    members: int = 0
    members_in: int = 0
    strangers: Counter[str] = field(default_factory=Counter)
    strangers_in: Counter[str] = field(default_factory=Counter)

    @classmethod
    def of(cls, engine: Engine, stage: Stage, scene: Scene, layout: Layout, rate: float, strangers: int) -> "Outcomes":
        outcomes = cls()
        for gallery, attempts in stage.draws(scene, layout, strangers):
            for speaker, is_member, utterance in attempts:
                named = engine.recognise(utterance, gallery, rate, gallery.size, top=1).speaker_id
                if is_member:
                    outcomes.members += 1
                    outcomes.members_in += named == speaker
                else:
                    outcomes.strangers[speaker] += 1
                    outcomes.strangers_in[speaker] += named is not None
        return outcomes

    @classmethod
    def joined(cls, parts: Iterable["Outcomes"]) -> "Outcomes":
        total = cls()
        for outcomes in parts:
            total.members += outcomes.members
            total.members_in += outcomes.members_in
            total.strangers.update(outcomes.strangers)
            total.strangers_in.update(outcomes.strangers_in)
        return total

    def __str__(self) -> str:
        rows = np.array([(self.strangers_in[name], count) for name, count in self.strangers.items()], np.float32)
        if not len(rows):
            return "nobody could be enrolled"
        low, high = np.quantile(resampled_rates(*rows.T), (0.025, 0.975))
        return (
            f"{self.members_in / self.members:.0%} of members admitted, and "
            f"{self.strangers_in.total() / self.strangers.total():.3%} ({low:.3%} to {high:.3%}) of strangers"
        )


def cross_validate(
    fit: Callable[[Sequence[EncodedSpeaker]], Engine],
    speakers: Sequence[EncodedSpeaker],
    background: Sequence[ClipSummary],
    rate: float,
    track: Track,
) -> dict[str, Outcomes]:
    """Fit on every second speaker and check on the others, both ways round. Outcomes by scene, by layout and in all."""
    size = len(speakers) // 2
    halves, found = (speakers[0::2][:size], speakers[1::2]), dict[str, list[Outcomes]]()
    for seen, unseen in (halves, halves[::-1]):
        engine = fit(seen)
        stage = Stage(engine, unseen, background)
        for (title, scene), layout in track(list(product(SCENES.items(), stage.layouts())), description="Checking"):
            outcomes = Outcomes.of(engine, stage, scene, layout, rate, ATTEMPTS_A_SPEAKER * size)
            for name in ("in all", title, str(layout)):
                found.setdefault(name, []).append(outcomes)
    order = sorted(found, key=lambda name: (name == "in all", name not in SCENES))
    return {name: Outcomes.joined(found[name]) for name in order}
