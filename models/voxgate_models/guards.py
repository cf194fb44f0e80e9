"""Comparisons of one voice with another, which keep each speaker's id to one person and each person to one id."""

from collections.abc import Sequence

from voxgate_models.engine import Engine
from voxgate_models.scoring.decision import SAME_PERSON_RATE, Judge, score_against
from voxgate_models.search.gallery import Gallery
from voxgate_models.search.probe import Probe
from voxgate_models.speakers.summary import ClipSummary
from voxgate_models.speakers.utterance import Utterance
from voxgate_models.speakers.voiceprint import Voiceprint

DOUBTFUL_RATE = 0.01  # a clip that agrees no better than this share of strangers' clips would is worth a warning


def agreements(engine: Engine, new: Sequence[ClipSummary], earlier: Sequence[ClipSummary]) -> dict[int, float]:
    """Each new clip's score against the speaker's clips before it, by its index. A speaker's first clip has none."""

    def score(clip: ClipSummary, others: Sequence[ClipSummary]) -> float:
        return score_against(_as_probe(engine, clip), engine.train(others), engine.calibration)

    scores = {at: score(clip, [*earlier, *new[:at]]) for at, clip in enumerate(new) if earlier or at}
    if not earlier and len(new) > 2 and score(new[2], new[1:2]) > score(new[2], new[:1]):
        scores[0] = scores.pop(1)  # if the first two disagree, the third says that the first is the odd one
    return dict(sorted(scores.items()))


def is_another_voice(engine: Engine, agreement: float) -> bool:
    return agreement < engine.calibration.same_voice_score


def is_doubtful(engine: Engine, agreement: float) -> bool:
    return agreement < engine.calibration.threshold(DOUBTFUL_RATE, 1)


def enrolled_as(engine: Engine, speech: ClipSummary | Voiceprint, gallery: Gallery) -> list[str]:
    """The ids whose voice this clearly is, likeliest first: none, one, or two ids of one person."""
    if not gallery.size:
        return []
    probe = Probe.of_voiceprint(speech) if isinstance(speech, Voiceprint) else _as_probe(engine, speech)
    *_, (ranking, _) = engine.search(probe, gallery)
    judge = Judge(probe, engine.calibration, engine.calibration.threshold(SAME_PERSON_RATE, gallery.size))
    likeliest = enumerate(ranking.speaker_ids[:2])
    return [name for place, name in likeliest if judge.score_as_claim(ranking, place) >= judge.threshold]


def is_one_voice(engine: Engine, first: Utterance, second: Utterance) -> bool:
    probe = Probe.of(first.embeddings, first.quality, first.pitch_hz, engine.calibration.back_end)
    as_recorded = ClipSummary(second.embeddings[:, None], second.quality, second.speech.pitches_hz)
    score = score_against(probe, engine.train([as_recorded]), engine.calibration)
    return score >= engine.calibration.threshold(SAME_PERSON_RATE, 1)


def _as_probe(engine: Engine, clip: ClipSummary) -> Probe:
    return Probe.of(clip.embeddings[:, 0], clip.quality, clip.pitch_hz, engine.calibration.back_end)
