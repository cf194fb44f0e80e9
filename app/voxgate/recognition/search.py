"""Ask the engine who is speaking, against the gallery as the database has it now."""

from dataclasses import dataclass

from voxgate.errors import Problem
from voxgate.keys.schemas import Key, Role
from voxgate.recognition.policy import Question
from voxgate.service import Service
from voxgate.speakers.search import UnknownSpeaker, find_row
from voxgate.speakers.zones import zone_size
from voxgate_models.utterance import Utterance
from voxgate_models.verdict import Verdict


class SpeakerNotReady(Problem):
    status, code, title = 409, "not_ready", "The speaker is still enrolling"


@dataclass(frozen=True)
class Finding:
    verdict: Verdict
    revision: int
    """Of the voiceprints that the verdict rests on."""
    void_claim: str | None = None
    """Why the claimed id has no voiceprint. The verdict is then a decoy and means nothing."""


def search(service: Service, question: Question, utterance: Utterance) -> Finding:
    if question.claimed_id is None:
        return _identify(service, question, utterance)
    return _verify(service, question.caller, question.claimed_id, utterance)


def _identify(service: Service, question: Question, utterance: Utterance) -> Finding:
    with service.database.read() as connection:
        revision = service.current_state(connection).revision
        in_zone = None if question.zone is None else zone_size(connection, question.zone)
    revision, gallery = service.gallery.at(revision)
    could_match = max(1, gallery.size if in_zone is None else min(in_zone, gallery.size))
    verdict = service.engine.recognise(
        utterance, gallery, service.settings.max_false_accept, could_match=could_match, top=question.top
    )
    return Finding(verdict, revision)


def _verify(service: Service, caller: Key, claimed_id: str, utterance: Utterance) -> Finding:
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
    return Finding(verdict, revision, void_claim)
