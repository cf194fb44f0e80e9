"""Step 2 of a decision: ask the engine who is speaking, against the gallery as the database has it now."""

from collections.abc import Sequence

from voxgate.door.admission import retired_twin
from voxgate.door.disclosure import learns_of_unknown_ids
from voxgate.door.zones import zone_size
from voxgate.errors import Problem
from voxgate.gallery.cache import GalleryCache
from voxgate.recognition.question import Question
from voxgate.repository import Repository
from voxgate.speakers.search import UnknownSpeaker, find_row
from voxgate_models.engine import Engine
from voxgate_models.scoring.verdict import Verdict
from voxgate_models.voices import HeardVoice, Judgement, judge_voices

NO_VOICEPRINT_REASONS = UNKNOWN_SPEAKER, NOT_READY = "unknown_speaker", "not_ready"
"""Why a claimed id could not be verified at all. A verdict with one of these has no meaningful score or threshold."""


class SpeakerNotReady(Problem):
    status, code, title = 409, "not_ready", "The speaker is still enrolling"


def recognise(
    repository: Repository,
    gallery: GalleryCache,
    engine: Engine,
    question: Question,
    voices: Sequence[HeardVoice],
    max_false_accept: float,
) -> tuple[Judgement, int]:
    """Return the judgement, and the revision of the voiceprints that it was scored against. Writes nothing."""
    if question.claimed_id is None:
        with repository.database.read() as connection:
            state = repository.current_state(connection)
            in_zone = None if question.zone is None else zone_size(connection, question.zone)
        revision, everyone = gallery.at(state)
        could_match = max(1, everyone.size if in_zone is None else min(in_zone, everyone.size))
        passed_over: set[str] = set()
        while True:
            judgement = judge_voices(
                engine, voices, everyone, max_false_accept, could_match, None, question.top, passed_over
            )
            if (retired := retired_twin(repository.database, judgement.verdict.twins)) is None:
                return judgement, revision
            passed_over.add(retired)

    claimed_id = question.claimed_id
    with repository.database.read() as connection:
        state = repository.current_state(connection)
        voiceprint = repository.voices.ready_voiceprint(connection, claimed_id)
        exists = voiceprint is not None or find_row(connection, claimed_id) is not None
    if voiceprint is None and learns_of_unknown_ids(question.caller):
        if not exists:
            raise UnknownSpeaker(claimed_id)
        raise SpeakerNotReady(f"{claimed_id!r} has too little speech enrolled to be verified. Enrol more first.")
    # The search runs even with no voiceprint, so that the time of a door's answer does not show which ids exist.
    claim = None if voiceprint is None else (claimed_id, voiceprint)
    judgement = judge_voices(engine, voices, gallery.at(state).gallery, max_false_accept, could_match=1, claim=claim)
    if claim is None:
        void = Verdict("no_match", NOT_READY if exists else UNKNOWN_SPEAKER, judgement.verdict.threshold)
        judgement = judgement._replace(verdict=void)
    return judgement, state.revision
