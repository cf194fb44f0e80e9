"""From an upload to a recorded decision: hear, recognise, apply policy, write the event, answer."""

from dataclasses import dataclass

from voxgate.audio.decode import decode_all
from voxgate.audio.upload import Upload
from voxgate.errors import Problem
from voxgate.events.record import Entry, Kind, record
from voxgate.keys.schemas import Key, Role
from voxgate.recognition.answers import plain_answer, shown, with_scores
from voxgate.recognition.policy import Outcome, Standing, as_told_to_a_door, hold_standing
from voxgate.recognition.schemas import Answer
from voxgate.service import Service
from voxgate.speakers.search import UnknownSpeaker, find_row
from voxgate.speakers.zones import zone_size
from voxgate.storage.retry import Overtaken, retrying
from voxgate_models.utterance import Utterance
from voxgate_models.verdict import Verdict


class SpeakerNotReady(Problem):
    status, code, title = 409, "not_ready", "The speaker is still enrolling"


@dataclass(frozen=True)
class Question:
    caller: Key
    zone: str | None
    top: int = 1
    claimed_id: str | None = None
    """Set to verify, and None to identify."""


@dataclass(frozen=True)
class _Finding:
    verdict: Verdict
    revision: int
    """Of the voiceprints that the verdict rests on."""
    void_claim: str | None = None
    """Why the claimed id has no voiceprint. The verdict is then a decoy and means nothing."""


def decide(service: Service, question: Question, uploads: list[Upload]) -> Answer:
    (samples,) = decode_all(uploads, service.limits)
    utterance = service.engine.hear(samples)

    def attempt() -> Answer:
        if question.claimed_id is None:
            finding = _identify(service, question, utterance)
        else:
            finding = _verify(service, question.caller, question.claimed_id, utterance)
        return _conclude(service, question, utterance, finding)

    return retrying(attempt)


def _identify(service: Service, question: Question, utterance: Utterance) -> _Finding:
    with service.database.read() as connection:
        revision = service.current_state(connection).revision
        in_zone = None if question.zone is None else zone_size(connection, question.zone)
    revision, gallery = service.gallery.at(revision)
    could_match = max(1, gallery.size if in_zone is None else min(in_zone, gallery.size))
    verdict = service.engine.recognise(
        utterance, gallery, service.settings.max_false_accept, could_match=could_match, top=question.top
    )
    return _Finding(verdict, revision)


def _verify(service: Service, caller: Key, claimed_id: str, utterance: Utterance) -> _Finding:
    with service.database.read() as connection:
        revision = service.current_state(connection).revision
        voiceprint = service.voices.ready_voiceprint(connection, claimed_id)
        void_claim = None
        if voiceprint is None:
            void_claim = "unknown_speaker" if find_row(connection, claimed_id) is None else "not_ready"
    if void_claim and caller.role is not Role.DOOR:
        if void_claim == "unknown_speaker":
            raise UnknownSpeaker(claimed_id)
        raise SpeakerNotReady(f"{claimed_id!r} has too little speech enrolled to be verified. Enrol more first.")
    # A void claim is searched too, so that a door's answer does not come conspicuously sooner.
    claim = None if voiceprint is None else (claimed_id, voiceprint)
    gallery = service.gallery.at(revision).gallery
    verdict = service.engine.recognise(
        utterance, gallery, service.settings.max_false_accept, could_match=1, claim=claim
    )
    return _Finding(verdict, revision, void_claim)


def _conclude(service: Service, question: Question, utterance: Utterance, finding: _Finding) -> Answer:
    verdict, claimed = finding.verdict, question.claimed_id is not None
    speaker_id = question.claimed_id or verdict.speaker_id
    score, threshold = (None, None) if finding.void_claim else (shown(verdict.score), shown(verdict.threshold))
    with service.database.write_decision() as connection:
        standing = None if speaker_id is None else hold_standing(connection, speaker_id)
        outcome = _apply_policy(finding, speaker_id, standing, question.zone)
        decision, reason, detail = outcome
        kind: Kind = "verify" if claimed else "identify"
        entry = Entry(kind, speaker_id, question.zone, decision, reason, score, threshold, detail)
        event_id = record(connection, question.caller.id, entry)
    if question.caller.role is Role.DOOR:
        told = as_told_to_a_door(outcome, utterance.flaw, claimed=claimed)
        return plain_answer(told, speaker_id, standing, utterance, event_id)
    return with_scores(plain_answer(outcome, speaker_id, standing, utterance, event_id), verdict)


def _apply_policy(finding: _Finding, speaker_id: str | None, standing: Standing | None, zone: str | None) -> Outcome:
    if finding.void_claim:
        return Outcome("no_match", finding.void_claim)
    if speaker_id is not None:
        # Erased, or given other clips, since the search began: the verdict is about a voice that is no longer theirs.
        if standing is None or not 0 < standing.voice_revision <= finding.revision:
            raise Overtaken
        if finding.verdict.decision == "match" and (bar := standing.bar(zone)):
            return Outcome("no_match", "not_allowed", {"because": bar})
    return Outcome(finding.verdict.decision, finding.verdict.reason)
