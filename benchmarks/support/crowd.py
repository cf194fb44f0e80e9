"""Galleries of any size, which measure cost and not accuracy: real members among perturbed copies of bystanders.

No probed person is ever copied, so none meets a twin.
"""

import random
import runpy
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from itertools import chain, cycle, islice

import numpy as np

from tests.support.service import Site
from tests.support.shared import shared
from voxgate.engine import build_engine
from voxgate.events.record import Entry
from voxgate.gallery.tree import StoredTree
from voxgate.jobs.rebuild import switch_if_complete
from voxgate.repository import Repository
from voxgate.server.setup import prepare
from voxgate.speakers.edit import create_speaker
from voxgate.speakers.schemas import Details
from voxgate.storage.tables import speakers
from voxgate_models.arrays import RATE, Samples, unit
from voxgate_models.encoders.built_in.encoder import BuiltInEncoder
from voxgate_models.engine import Engine
from voxgate_models.speakers.voiceprint import Voiceprint

ENROLMENT_SECONDS = 24
LIKENESS = 0.8  # the cosine between a copy and its source
PITCH_SPREAD_SEMITONES = 1.0
SPEAKERS_A_TRANSACTION = 1000


class Crowd:
    def __init__(self, members: int, bystanders: int) -> None:
        """There are as many strangers as members. Each has one 3 s probe, from their enrolment's session."""
        trials, engine = runpy.run_path(str(shared("bench/trials.py"))), Engine.load(BuiltInEncoder.load())
        enrolments = trials["enrolments"](shared("speech/eval"))
        probes = {clip.speaker: clip for clip in trials["probes"](shared("speech/eval"), "same")}
        chosen = random.Random(0).sample(sorted(probes), 2 * members)
        sources = random.Random(0).sample(sorted(trials["bystanders"](430).items()), bystanders)

        def voiceprint(clips: list) -> Voiceprint:
            heard = (engine.hear(clip.read()[: ENROLMENT_SECONDS * RATE]) for clip in clips)
            return engine.train([engine.summarise(utterance) for utterance in heard])

        self._members = {name: voiceprint(enrolments[name]) for name in chosen[:members]}
        self._bystanders = [voiceprint(clips) for _, clips in sources]
        self.members: dict[str, Samples] = {name: probes[name].read() for name in chosen[:members]}
        self.strangers: list[Samples] = [probes[name].read() for name in chosen[members:]]
        self.newcomers: list[list[Samples]] = [[clip.read() for clip in enrolments[name]] for name in chosen[members:]]
        """The strangers' three 8 s enrolment clips."""

    def stock(self, site: Site, size: int) -> None:
        """Write speakers, their voiceprints and an enrolment's events straight to the store, without audio."""
        settings = prepare(site.settings()).settings
        everyone = islice(chain(self._members.items(), self._copies()), size)
        with closing(Repository.open(settings, build_engine(settings).version)) as repository:
            switch_if_complete(repository)
            while batch := list(islice(everyone, SPEAKERS_A_TRANSACTION)):
                with repository.change(None) as change:
                    for speaker_id, voiceprint in batch:
                        create_speaker(change, speaker_id, Details())
                        repository.voices.add_voiceprint(change.connection, speaker_id, voiceprint)
                        change.record(Entry("enrollment.added", speaker_id, detail={"enrollment_ids": []}))
            with repository.change(None) as change:
                change.connection.execute(speakers.update().values(voice_revision=change.state.revision))
                StoredTree(change, repository.voices).replant()

    def _copies(self) -> Iterator[tuple[str, Voiceprint]]:
        chance = np.random.default_rng(0)
        for number, source in enumerate(cycle(self._bystanders)):
            pitch_hz = source.pitch_hz * 2 ** (chance.normal(0, PITCH_SPREAD_SEMITONES) / 12)
            yield f"copy-{number}", replace(_perturbed(source, chance), pitch_hz=pitch_hz)


def _perturbed(source: Voiceprint, chance: np.random.Generator) -> Voiceprint:
    """The codebook and the GMM, moved in one random direction."""
    shift = (LIKENESS**-2 - 1) ** 0.5 * unit(chance.standard_normal(source.codebook.shape[1], np.float32))
    return replace(source, codebook=unit(source.codebook + shift), gmm_means=unit(source.gmm_means + shift))
