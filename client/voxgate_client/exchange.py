"""One call from first request to result: what to send, what an answer means, and when to try again. No I/O."""

import random
import secrets
import time
from dataclasses import dataclass, field
from typing import Generic
from urllib.parse import urlencode

import httpx

from voxgate_client.call import Call, T
from voxgate_client.errors import ConnectionFailed, TimedOut, Unavailable, UnexpectedAnswer, refusal

# The service remembers an Idempotency-Key for 10 s. A later repeat would be judged anew, and taken for a replay.
REPEAT_WINDOW_SECONDS = 8.0
FIRST_PAUSE_SECONDS = 0.1
# Told to wait longer than this, the client raises and leaves the choice to its caller.
LONGEST_PAUSE_SECONDS = 5.0

_NEVER_SENT = (httpx.ConnectError, httpx.ConnectTimeout, httpx.PoolTimeout)


@dataclass(frozen=True)
class Target:
    url: str
    key: str = field(repr=False)
    timeout_seconds: float
    enroll_timeout_seconds: float
    retries: int


class Exchange(Generic[T]):
    def __init__(self, target: Target, call: Call[T]) -> None:
        self._target, self._call = target, call
        self._timeout_seconds = target.enroll_timeout_seconds if call.clips else target.timeout_seconds
        self._started, self._retries = time.monotonic(), 0
        self.request = self._build()

    def result(self, response: httpx.Response) -> T:
        if not response.is_success:
            raise refusal(response)
        try:
            return self._call.read(response)
        except (ValueError, LookupError, TypeError) as error:
            raise UnexpectedAnswer(f"{self._target.url} did not answer as voxgate does. Check the URL.") from error

    def pause_seconds(self, failure: httpx.RequestError | Unavailable) -> float:
        """How long to wait before sending the request again. Raises where that is unsafe or no use."""
        pause = min(FIRST_PAUSE_SECONDS * 2.0**self._retries * random.uniform(1, 2), LONGEST_PAUSE_SECONDS)
        if isinstance(failure, Unavailable):
            pause = max(pause, failure.retry_after or 0)
        if self._retries < self._target.retries and pause <= LONGEST_PAUSE_SECONDS and self._is_safe(failure, pause):
            self._retries += 1
            return pause
        if isinstance(failure, Unavailable):
            raise failure
        url = self._target.url
        if isinstance(failure, httpx.TimeoutException):
            raise TimedOut(f"{url} gave no answer within {self._timeout_seconds:g} s. Try again.") from failure
        cause = str(failure) or type(failure).__name__
        raise ConnectionFailed(
            f"Cannot reach {url} ({cause}). Check that `voxgate serve` is running, and that VOXGATE_URL names it."
        ) from failure

    def _is_safe(self, failure: Exception, pause_seconds: float) -> bool:
        if self._call.repeat == "under_idempotency_key":
            return time.monotonic() + pause_seconds - self._started < REPEAT_WINDOW_SECONDS
        return self._call.repeat == "freely" or isinstance(failure, _NEVER_SENT)

    def _build(self) -> httpx.Request:
        call, headers = self._call, {"Authorization": f"Bearer {self._target.key}", "User-Agent": "voxgate-client"}
        if call.repeat == "under_idempotency_key":
            headers["Idempotency-Key"] = secrets.token_hex(16)
        if call.probe:
            headers["Content-Type"] = call.probe.content_type
        query = urlencode({name: value for name, value in call.params.items() if value is not None}, errors="replace")
        return httpx.Request(
            call.method,
            self._target.url + call.path + (query and f"?{query}"),
            headers=headers,
            content=call.probe.data if call.probe else None,
            files=[("audio", (clip.name, clip.data, clip.content_type)) for clip in call.clips] or None,
            json=call.json,
            extensions={"timeout": httpx.Timeout(self._timeout_seconds).as_dict()},
        )
