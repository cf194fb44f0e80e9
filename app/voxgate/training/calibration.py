"""`voxgate calibrate`: from folders of recordings to a calibration file."""

from collections.abc import Callable, Collection, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from voxgate.corpus.reader import Recording, by_speaker, read_corpus
from voxgate.engine import build_encoder
from voxgate.errors import SetupError
from voxgate.evaluation.split import Amounts, split_speaker
from voxgate.settings import Settings, usable_cores
from voxgate.terminal import note, say
from voxgate.training.job import job
from voxgate_models.encoders.encoder import Encoder
from voxgate_models.engine import Engine
from voxgate_models.scoring.calibration import Calibration
from voxgate_models.speakers.back_end import BackEnd
from voxgate_models.speakers.summary import ClipSummary
from voxgate_models.training.calibration.check import cross_validate
from voxgate_models.training.calibration.fit import fit_calibration
from voxgate_models.training.calibration.listening import EncodedSpeaker, LabelledSpeaker, encode_speaker, summary_of
from voxgate_models.training.calibration.thresholds import speakers_needed
from voxgate_models.training.progress import Track

ADULT_YEARS = 16
BACKGROUND_SECONDS = 8.0  # a background speaker with less speech says too little about how a voice varies

Item = TypeVar("Item")
Result = TypeVar("Result")


def write_calibration(
    folder: Path, background_folder: Path | None, left_out: Collection[str], speaker_level: int | None, out: Path
) -> None:
    settings = Settings.load()
    encoder, rate = build_encoder(settings), settings.max_false_accept
    with job([folder], speaker_level, out) as (corpus, track):
        corpus = [recordings for recordings in corpus if recordings[0].speaker not in left_out]
        _check_enough(len(corpus), rate)
        speakers = encode_corpus(corpus, encoder, track)
        _check_enough(len(speakers), rate)
        background = encode_background(background_folder, encoder, track) if background_folder else []
        back_end = None if background else _shipped_back_end(encoder)

        def fit(some: Sequence[EncodedSpeaker]) -> Engine:
            return Engine(encoder, fit_calibration(encoder, some, background, back_end, track))

        fit(speakers).calibration.save(out)
        checked = cross_validate(fit, speakers, background, rate, track)
    say(f"Fitted on half of the speakers and checked on the others, at a rate of {rate:.3%} (with 95% intervals):")
    for title, outcomes in checked.items():
        say(f"  {title}: {outcomes}")
    note(f"Wrote {out}, from all {len(speakers)} speakers. Set VOXGATE_CALIBRATION to it and restart the service.")


def encode_corpus(corpus: Sequence[list[Recording]], encoder: Encoder, track: Track) -> list[EncodedSpeaker]:
    """The speakers who can be both enrolled and probed."""
    labelled = [each for each in _in_threads(_labelled, corpus, track, "Reading") if each.enrolment and each.probes]
    talk = [speaker.enrolment[0] for speaker in labelled]
    encoded = _in_threads(lambda speaker: encode_speaker(speaker, talk, encoder), labelled, track, "Listening")
    return [speaker for speaker in encoded if "quiet" in speaker.enrolments]


def encode_background(folder: Path, encoder: Encoder, track: Track) -> list[ClipSummary]:
    def summary(recordings: list[Recording]) -> ClipSummary | None:
        return summary_of(split_speaker(recordings, Amounts(probes=0)).enrolment, encoder)

    summaries = _in_threads(summary, list(by_speaker(read_corpus(folder)).values()), track, "Reading the background")
    return [each for each in summaries if each and each.speech_seconds >= BACKGROUND_SECONDS]


def _labelled(recordings: list[Recording]) -> LabelledSpeaker:
    speaker, columns = split_speaker(recordings, Amounts()), recordings[0].columns
    for reason in speaker.skipped:
        note(f"Skipped: {reason}")
    age = columns.get("age", "")
    group = (
        f"{columns.get('corpus')} {speaker.sex} {'child' if age.isdecimal() and int(age) < ADULT_YEARS else 'adult'}"
    )
    return LabelledSpeaker(speaker.name, group, speaker.enrolment, [probe.samples for probe in speaker.probes])


def _shipped_back_end(encoder: Encoder) -> BackEnd | None:
    """Keeping it means that the stored voiceprints stay as they are."""
    with suppress(ValueError):
        return Calibration.load(None, encoder.identity).back_end
    return None


def _in_threads(work: Callable[[Item], Result], items: Sequence[Item], track: Track, description: str) -> list[Result]:
    with ThreadPoolExecutor(usable_cores()) as threads:
        try:
            pending = [threads.submit(work, item) for item in items]
            return [each.result() for each in track(pending, description=description)]
        finally:
            threads.shutdown(cancel_futures=True)  # so that Ctrl-C does not wait for the rest


def _check_enough(speakers: int, rate: float) -> None:
    if speakers < (needed := speakers_needed(rate)):
        raise SetupError(
            f"{speakers} speakers are too few to support a false-accept rate of {rate:g}: it takes {needed}, each with "
            "two or more recordings of speech. Add speakers, or ask for a higher VOXGATE_MAX_FALSE_ACCEPT."
        )
