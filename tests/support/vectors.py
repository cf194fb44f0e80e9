"""Made-up embeddings, so that tests of search and scoring do not depend on what an encoder makes of a voice."""

from dataclasses import replace
from functools import cache

import numpy as np

from voxgate_models.arrays import unit
from voxgate_models.encoders.built_in.encoder import BuiltInEncoder
from voxgate_models.engine import Engine
from voxgate_models.features.speech import Speech
from voxgate_models.search.gallery import Gallery
from voxgate_models.speakers.quality import Quality
from voxgate_models.speakers.summary import ClipSummary
from voxgate_models.speakers.utterance import Utterance


@cache
def built_in_engine():
    return Engine.load(BuiltInEncoder.load())


def directions(*seed, shape=()):
    size = len(built_in_engine().calibration.back_end.mean)
    return unit(np.random.default_rng(seed).standard_normal((*shape, size), np.float32))


def embeddings_of(frames):
    """The embeddings that the back end turns into these frames."""
    return frames @ _unwhitening() + built_in_engine().calibration.back_end.mean


@cache
def _unwhitening():
    return np.linalg.inv(built_in_engine().calibration.back_end.wccn)


def summary(voice, windows=8, pitch_hz=150.0, spread=0.5, seed=0):
    """Enrolment windows around a direction, or around that of a numbered person."""
    centre = directions(voice) if isinstance(voice, int) else voice
    frames = unit(centre + spread * directions(1, 1, seed, shape=(windows, 4)))
    return ClipSummary(embeddings_of(frames), Quality(3.0 * windows, 0.1, 0), np.full(9, pitch_hz, np.float32))


def voiceprint(voice, **options):
    return built_in_engine().train([summary(voice, **options)])


def gallery_of(people, pitch_hz=lambda person: 80.0 + person % 200):
    return Gallery.planted({f"v{each}": voiceprint(each, pitch_hz=pitch_hz(each), seed=each) for each in people})


def utterance(voice, windows=1, pitch_hz=150.0, spread=0.5, seconds=None, seed=0):
    centre = directions(voice) if isinstance(voice, int) else voice
    frames = unit(centre + spread * directions(2, 2, seed, shape=(windows,)))
    quality = Quality(seconds or 3.0 * windows, 0.1, 0)
    return Utterance(Speech.detected(np.zeros(0, np.float32)), [], embeddings_of(frames), quality, pitch_hz, None)


def recognise(heard, gallery, rate=0.001, **options):
    return built_in_engine().recognise(heard, gallery, rate, **{"could_match": gallery.size} | options)


def save_other_calibration(path):
    """One that scores alike but has another back end, and so makes another version of the engine."""
    shipped = built_in_engine().calibration
    replace(shipped, back_end=replace(shipped.back_end, wccn=2 * shipped.back_end.wccn)).save(path)
    return path
