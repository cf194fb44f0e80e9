"""A lobby with a door, and the people who come to it."""

from concurrent.futures import ThreadPoolExecutor

from tests.support.people import ADA, BEN, CLEO, STRANGER
from tests.support.service import enrolment, problem, speech

ADMITTED, UNKNOWN, REPLAY = ("match", None), ("no_match", "unknown_voice"), ("no_match", "replay")
LONG_AGO = "'2001-01-01 00:00:00.000000'"


def open_lobby(api):
    """Ada and Ben may enter the lobby; Cleo is enrolled, but may not. Returns the lobby's door."""
    for speaker_id, voice in {"ada": ADA, "ben": BEN, "cleo": CLEO}.items():
        api.enroll(speaker_id, enrolment(voice))
    for speaker_id in ("ada", "ben"):
        api.patch(speaker_id, zones=["lobby"])
    return api.as_role("door", "lobby")


def told(answer):
    return answer["decision"], answer["reason"]


def fail(door, times, claim=None):
    """A stranger is turned away, and not yet made to wait."""
    for _ in range(times):
        answer = door.verify(claim, speech(STRANGER)) if claim else door.identify(speech(STRANGER))
        assert answer["decision"] != "match"


def wait_seconds(response):
    assert problem(response) == (429, "locked_out")
    return int(response.headers["Retry-After"])


def at_once(calls):
    with ThreadPoolExecutor(len(calls)) as pool:
        return list(pool.map(lambda call: call(), calls))
