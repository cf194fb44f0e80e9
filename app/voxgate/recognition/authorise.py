"""Step 1 of a decision: may this caller ask this question now?"""

from voxgate.door.lockout import read_tally
from voxgate.door.zones import zone_in_force
from voxgate.recognition.idempotency import first_answer
from voxgate.recognition.question import Question
from voxgate.storage.database import Database


def authorise(database: Database, question: Question) -> Question:
    """Return the question with the zone in force. Raises Forbidden or LockedOut.

    Call it before the audio is analysed. Otherwise the time that a refusal takes would show how good a guess was.
    """
    zone = zone_in_force(question.caller, question.zone)
    if question.caller.is_door:
        with database.read() as connection:
            tally = read_tally(connection, question.caller, question.claimed_id)
            if tally.seconds_left():
                first = first_answer(connection, question.digest)
                if not (first and first.is_current):  # a repeat gets its first answer, even if that one locked the door
                    tally.require_open()
    return question._replace(zone=zone)
