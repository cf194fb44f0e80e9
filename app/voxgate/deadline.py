"""When the work on a request is no longer wanted: its time is up, or its caller has gone."""

import time
from contextvars import ContextVar

from voxgate.errors import Unavailable


class TooLate(Unavailable):
    code, title = "deadline_exceeded", "The request took too long"


class Deadline:
    def __init__(self, seconds: float) -> None:
        self._seconds, self._at = seconds, time.monotonic() + seconds
        self.caller_has_gone = False

    def check(self) -> None:
        if self.caller_has_gone:
            raise TooLate("The caller closed the connection, so nothing was recorded.")
        if time.monotonic() > self._at:
            raise TooLate(f"The work did not end within {self._seconds:g} s, so nothing was recorded. Send it again.")


current_deadline: ContextVar[Deadline | None] = ContextVar("current_deadline", default=None)


def check_deadline() -> None:
    """Raise TooLate if this thread is working on a request that is past its deadline."""
    if deadline := current_deadline.get():
        deadline.check()
