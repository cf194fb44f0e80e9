"""Step 1 of a decision: may this caller ask this question now?"""

from datetime import UTC, datetime

from voxgate.door.lockout import Tally, correct_for_clock, read_tally
from voxgate.door.zones import zone_in_force
from voxgate.recognition.idempotency import first_answer
from voxgate.recognition.question import Question
from voxgate.settings import Settings
from voxgate.storage.database import Database


def authorise(database: Database, settings: Settings, question: Question) -> Question:
    """Return the question with the zone in force. Raises Forbidden or LockedOut.

    Call it before the audio is analysed. Otherwise the time that a refusal takes would show how good a guess was.
    """
    zone = zone_in_force(question.caller, question.zone)
    if question.caller.is_door and (tally := _tally_in_force(database, question)):
        if tally.ends_too_late(datetime.now(UTC)):
            correct_for_clock(database, settings)
            tally = _tally_in_force(database, question) or Tally()
        tally.require_open()
    return question._replace(zone=zone)


def _tally_in_force(database: Database, question: Question) -> Tally | None:
    """None if the door is open, or for a repeat, which gets its first answer even if that one locked the door."""
    with database.read() as connection:
        tally = read_tally(connection, question.caller, question.claimed_id)
        if not tally.seconds_left():
            return None
        first = first_answer(connection, question.digest)
    return None if first and first.is_current else tally
