"""Step 3 of a decision: apply the door's rules to the verdict and record the result, all in one transaction."""

from sqlalchemy import Connection

from voxgate.door.admission import Member, lock_member, refuse_if_barred
from voxgate.door.disclosure import as_told_to
from voxgate.door.lockout import count_try, read_tally, take_turn_at
from voxgate.door.replay import refuse_if_replayed, search_for_replay
from voxgate.engine import is_neural
from voxgate.events.record import Entry, record
from voxgate.monitoring.metrics import Metrics
from voxgate.recognition.answers import build_answer, rounded_score
from voxgate.recognition.idempotency import first_answer, remember
from voxgate.recognition.question import Question
from voxgate.recognition.recognise import NO_VOICEPRINT_REASONS
from voxgate.recognition.schemas import Answer
from voxgate.repository import Repository
from voxgate.settings import Settings
from voxgate.storage.database import Database
from voxgate.storage.retry import Overtaken
from voxgate_models.scoring.verdict import Verdict
from voxgate_models.voices import Judgement


def conclude(
    repository: Repository,
    settings: Settings,
    metrics: Metrics,
    question: Question,
    judgement: Judgement,
    revision: int,
) -> Answer:
    """Raises Overtaken if the speaker's voice has changed since `revision`; the caller then recognises again."""
    database, caller = repository.database, question.caller
    utterance = judgement.voice.utterance
    entry, neural = _entry(question, judgement.verdict), is_neural(repository.voices.version)
    replay_search = search_for_replay(database, repository.vault, caller, entry, utterance.speech)
    with database.write_decision() as connection:
        _take_turn(database, connection, question)
        if member := _member_as_scored(connection, entry, revision):
            entry = refuse_if_barred(entry, member)

        first = first_answer(connection, question.digest)
        if first and first.stands(entry):
            told = as_told_to(
                caller, entry._replace(decision=first.decision, reason=first.reason), utterance.shortcoming
            )
            return build_answer(caller, told, first.event_id, member, judgement, neural)

        tally = read_tally(connection, caller, question.claimed_id)
        tally.require_open()  # another request may have locked the door since `authorise`
        if replay_search is not None:
            entry = refuse_if_replayed(database, connection, repository.vault, entry, replay_search)
        event_id = record(connection, caller.id, entry)
        told = as_told_to(caller, entry, utterance.shortcoming)
        count_try(connection, settings, caller, question.claimed_id, tally, told)
        if question.digest:
            remember(connection, question.digest, event_id, replacing=first)
        answer = build_answer(caller, told, event_id, member, judgement, neural)
    metrics.decisions(entry.kind, entry.decision, entry.reason or "").inc()
    return answer


def _entry(question: Question, verdict: Verdict) -> Entry:
    """The event that would be recorded if no door rule objected."""
    speaker_id = question.claimed_id or verdict.speaker_id
    threshold = None if verdict.reason in NO_VOICEPRINT_REASONS else rounded_score(verdict.threshold)
    score = None if verdict.score is None else rounded_score(verdict.score)
    return Entry(question.kind, speaker_id, question.zone, verdict.decision, verdict.reason, score, threshold)


def _take_turn(database: Database, connection: Connection, question: Question) -> None:
    """Wait for concurrent requests that share this one's lock-out tally or Idempotency-Key."""
    if question.caller.is_door:
        take_turn_at(database, connection, question.caller.id)
    elif question.digest:
        database.take_turn(connection, f"request {question.digest}")


def _member_as_scored(connection: Connection, entry: Entry, revision: int) -> Member | None:
    """The speaker whom the verdict is about, provided that they still have the voiceprint that was scored."""
    if entry.speaker_id is None:
        return None
    member = lock_member(connection, entry.speaker_id)  # also for an id with no voiceprint, to wait for its erasure
    if entry.reason not in NO_VOICEPRINT_REASONS and (member is None or not 0 < member.voice_revision <= revision):
        raise Overtaken
    return member
