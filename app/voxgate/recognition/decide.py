"""From an upload to a recorded decision: hear, recognise, apply policy, write the event, answer."""

from sqlalchemy import Connection

from voxgate.audio.decode import decode_all
from voxgate.audio.upload import Upload
from voxgate.door.lockout import Lockout, Tally, take_turn_at
from voxgate.events.record import Entry, record
from voxgate.keys.schemas import Role
from voxgate.monitoring.metrics import Stopwatch
from voxgate.recognition.answers import plain_answer, shown, with_scores
from voxgate.recognition.idempotency import first_answer, remember, request_digest
from voxgate.recognition.policy import Outcome, Question, Standing, as_told_to_a_door, hold_standing, is_a_guess
from voxgate.recognition.schemas import Answer
from voxgate.recognition.search import Finding, search
from voxgate.service import Service
from voxgate.storage.retry import Overtaken, retrying
from voxgate_models.fingerprint import Fingerprint
from voxgate_models.utterance import Utterance


def decide(service: Service, question: Question, upload: Upload, watch: Stopwatch) -> Answer:
    watch.lap("queue")
    case = _Case(service, question, request_digest(question, upload))
    case.refuse_if_locked_out()
    (samples,) = decode_all([upload], service.limits)
    watch.lap("decode")
    utterance = service.engine.hear(samples)
    watch.lap("hear")

    def attempt() -> Answer:
        finding = search(service, question, utterance)
        watch.lap("search")
        answer = case.conclude(utterance, finding)
        watch.lap("record")
        return answer

    return retrying(attempt)


class _Case:
    """One request's dealings with the database. Only a door key has a lock-out and a replay check."""

    def __init__(self, service: Service, question: Question, digest: str | None) -> None:
        self._service, self._question, self._digest = service, question, digest
        self._at_door = question.caller.role is Role.DOOR
        self._lockout = Lockout(service.settings, question.caller, question.claimed_id)

    def refuse_if_locked_out(self) -> None:
        """Before the audio is heard, or the time that a 429 takes would tell a good guess from a bad one."""
        if self._at_door:
            with self._service.database.read() as connection:
                tally = self._lockout.read(connection)
                if tally.seconds_left() and not (
                    (first := first_answer(connection, self._digest)) and first.is_current
                ):
                    tally.require_open()

    def conclude(self, utterance: Utterance, finding: Finding) -> Answer:
        question = self._question
        speaker_id = question.claimed_id or finding.verdict.speaker_id
        is_recognised = finding.verdict.decision == "match" and not finding.void_claim
        heard = Fingerprint.of(utterance.samples) if self._at_door and is_recognised else None
        with self._service.database.write_decision() as connection:
            self._take_turn(connection)
            standing = None if speaker_id is None else hold_standing(connection, speaker_id)
            outcome = _apply_policy(finding, speaker_id, standing, question.zone)
            first = first_answer(connection, self._digest)
            if first and first.stands(speaker_id, outcome):
                return self._answer(first.outcome, first.event_id, standing, utterance, finding)
            tally = self._lockout.read(connection) if self._at_door else Tally()
            tally.require_open()
            if heard and speaker_id and not self._service.heard.add_if_new(connection, speaker_id, heard):
                outcome = outcome.replayed()
            event_id = record(connection, question.caller.id, _entry(question, speaker_id, finding, outcome))
            answer = self._answer(outcome, event_id, standing, utterance, finding)
            # Counted by what the door is told, so that the lock-out reveals no more than the answers do.
            if self._at_door and is_a_guess(answer["decision"], answer["reason"]):
                self._lockout.count(connection, tally, matched=answer["decision"] == "match")
            if self._digest:
                remember(connection, self._digest, event_id, replacing=first)
        self._service.metrics.decisions(question.kind, outcome.decision, outcome.reason or "").inc()
        return answer

    def _take_turn(self, connection: Connection) -> None:
        if self._at_door:
            take_turn_at(self._service.database, connection, self._question.caller.id)
        elif self._digest:
            self._service.database.take_turn(connection, f"request {self._digest}")

    def _answer(
        self, outcome: Outcome, event_id: str, standing: Standing | None, utterance: Utterance, finding: Finding
    ) -> Answer:
        if self._at_door:
            outcome = as_told_to_a_door(outcome, utterance, claimed=self._question.claimed_id is not None)
        answer = plain_answer(outcome, finding.verdict.speaker_id, standing, utterance, event_id)
        return answer if self._at_door else with_scores(answer, finding.verdict)


def _apply_policy(finding: Finding, speaker_id: str | None, standing: Standing | None, zone: str | None) -> Outcome:
    if finding.void_claim:
        return Outcome("no_match", finding.void_claim)
    if speaker_id is not None:
        # Erased, or given other clips, since the search began: the verdict is about a voice that is no longer theirs.
        if standing is None or not 0 < standing.voice_revision <= finding.revision:
            raise Overtaken
        if finding.verdict.decision == "match" and (bar := standing.bar(zone)):
            return Outcome("no_match", "not_allowed", {"because": bar})
    return Outcome(finding.verdict.decision, finding.verdict.reason)


def _entry(question: Question, speaker_id: str | None, finding: Finding, outcome: Outcome) -> Entry:
    verdict = finding.verdict
    score, threshold = (None, None) if finding.void_claim else (shown(verdict.score), shown(verdict.threshold))
    decision, reason, detail = outcome
    return Entry(question.kind, speaker_id, question.zone, decision, reason, score, threshold, detail)
