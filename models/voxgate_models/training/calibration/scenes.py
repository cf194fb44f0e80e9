"""The situations in which the false-accept rate must hold, and random galleries and attempts in each."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from voxgate_models.arrays import Indices
from voxgate_models.engine import Engine
from voxgate_models.search.gallery import Gallery
from voxgate_models.speakers.summary import ClipSummary
from voxgate_models.speakers.utterance import Utterance
from voxgate_models.speakers.voiceprint import Voiceprint
from voxgate_models.training.calibration.listening import EncodedSpeaker

SMALL_SIZES = (1, 3, 10)
MINORITY = 5


class Scene(NamedTuple):
    """The condition in which members enrol, and the one in which everyone is then heard."""

    enrolment: str
    probe: str


SCENES = {
    "as recorded": Scene("quiet", "quiet"),
    "probe in noise": Scene("quiet", "noise"),
    "probe in a room": Scene("quiet", "room"),
    "probe by telephone": Scene("quiet", "telephone"),
    "short probe": Scene("quiet", "short"),
    "long probe": Scene("quiet", "long"),
    "short enrolment": Scene("short", "quiet"),
    "enrolled in noise": Scene("noise", "quiet"),
    "enrolled by telephone": Scene("telephone", "quiet"),
    "both in one noise": Scene("noise", "noise"),
    "both in one hum": Scene("hum", "hum"),
    "both in one room": Scene("room", "room"),
    "both on one handset": Scene("telephone", "telephone"),
}


class Layout(NamedTuple):
    """Who is in a gallery."""

    members: int
    """Enrolled in the scene's condition. Where a group is large enough, they and the strangers are all of it."""
    bystanders: int = 0
    """Enrolled as they were recorded, and never heard."""

    @property
    def size(self) -> int:
        return self.members + self.bystanders

    def __str__(self) -> str:
        return f"{self.members} among {self.size}" if self.bystanders else f"{self.members} enrolled"


class Attempt(NamedTuple):
    speaker: str
    is_member: bool
    utterance: Utterance


class Stage:
    """Speakers' voiceprints under one engine, from which galleries are drawn."""

    def __init__(self, engine: Engine, speakers: Sequence[EncodedSpeaker], background: Sequence[ClipSummary]) -> None:
        self.speakers = speakers
        self._voiceprints = [{way: engine.train([own]) for way, own in each.enrolments.items()} for each in speakers]
        self._background = [engine.train([summary]) for summary in background]

    def layouts(self) -> list[Layout]:
        """Small galleries, a minority who share a condition among others who do not, and the largest possible."""
        half = len(self.speakers) // 2
        layouts = [Layout(size) for size in SMALL_SIZES if size < half]
        layouts += [Layout(MINORITY, half // 3)] if half > 2 * MINORITY else []
        return [*layouts, Layout(half)] + ([Layout(half, len(self._background))] if self._background else [])

    def draws(self, scene: Scene, layout: Layout, strangers: int) -> Iterator[tuple[Gallery, list[Attempt]]]:
        """Random galleries, each with attempts on it, until about so many are by strangers. The same on every call."""
        rng = np.random.default_rng(list(layout))
        usable = np.flatnonzero([scene.enrolment in each.enrolments for each in self.speakers])
        groups = np.array([self.speakers[index].group for index in usable.tolist()])
        while strangers > 0 and len(usable) > 1:
            alike = usable[groups == rng.choice(groups)]
            pool = rng.permutation(alike if len(alike) > 2 * layout.members else usable)
            members, others = np.split(pool, [min(layout.members, len(pool) // 2)])
            voiceprints = {self.speakers[at].name: self._voiceprints[at][scene.enrolment] for at in members}
            heard = [(at, True) for at in members[: 1 + len(members) // 3]] + [(at, False) for at in others]
            attempts = [
                Attempt(self.speakers[at].name, is_member, probes[rng.integers(len(probes))])
                for at, is_member in heard
                for probes in [self.speakers[at].probes[scene.probe]]
            ]
            yield Gallery.planted(voiceprints | self._bystanders(layout, pool, rng)), attempts
            strangers -= len(others)

    def _bystanders(self, layout: Layout, pool: Indices, rng: np.random.Generator) -> dict[str, Voiceprint]:
        """Background speakers, or failing those, speakers who take no other part. A name never holds a slash."""
        if not layout.bystanders:
            return {}
        spare = self._background or [
            own["quiet"] for at, own in enumerate(self._voiceprints) if at not in pool and "quiet" in own
        ]
        return {f"/{at}": spare[at] for at in rng.permutation(len(spare))[: layout.bystanders]}
