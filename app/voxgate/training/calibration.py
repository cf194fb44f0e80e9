from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from voxgate.engine import build_models
from voxgate.errors import SetupError
from voxgate.evaluation.split import Amounts, split_speaker
from voxgate.settings import Settings
from voxgate.terminal import note
from voxgate.training.job import job
from voxgate_models.arrays import Samples
from voxgate_models.frontend import BANDS
from voxgate_models.training.calibrating import Scene, calibrate, speakers_needed
from voxgate_models.utterance import Utterance
from voxgate_models.voiceprint import ClipSummary, Voiceprint


def write_calibration(folder: Path, speaker_level: int | None, out: Path) -> None:
    settings = Settings.load()
    background, network = build_models(settings)

    def summaries(clips: Sequence[Samples]) -> list[ClipSummary]:
        heard = (Utterance.of(samples, background, network) for samples in clips)
        return [ClipSummary.of(utterance) for utterance in heard if not utterance.flaw]

    with job(folder, speaker_level, out) as (speakers, track):
        _check_enough(len(speakers), settings.max_false_accept)
        voiceprints, probes = {}, {}
        for recordings in track(speakers, description="Listening"):
            speaker = split_speaker(recordings, Amounts())
            for reason in speaker.skipped:
                note(f"Skipped: {reason}")
            enrolment, heard = summaries(speaker.enrolment), summaries([probe.samples for probe in speaker.probes])
            if enrolment and heard:
                voiceprints[speaker.name], probes[speaker.name] = Voiceprint.of(enrolment, background), heard
        _check_enough(len(voiceprints), settings.max_false_accept)
        by_telephone = {name: [_narrowed(probe) for probe in own] for name, own in probes.items()}
        everyone = [list(voiceprints)]
        scenes = [Scene("wide", voiceprints, probes, everyone), Scene("narrow", voiceprints, by_telephone, everyone)]
        models = [voice.bands for voice in voiceprints.values()]
        embeddings = {band: np.array([own.get(band, own["narrow"]).embedding for own in models]) for band in BANDS}
        calibrate(background, network, scenes, embeddings, track).save(out)
    note(f"Wrote {out}, from {len(voiceprints)} speakers. Set VOXGATE_CALIBRATION to it and restart the service.")


def _narrowed(probe: ClipSummary) -> ClipSummary:
    return replace(probe, bands={"narrow": probe.bands["narrow"]})


def _check_enough(speakers: int, rate: float) -> None:
    if speakers < (needed := speakers_needed(rate)):
        raise SetupError(
            f"{speakers} speakers are too few to support a false-accept rate of {rate:g}: it takes {needed}, each with "
            "two or more recordings of speech. Add speakers, or ask for a higher VOXGATE_MAX_FALSE_ACCEPT."
        )
