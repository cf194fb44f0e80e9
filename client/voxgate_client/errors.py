"""Every failure raises one of these. None of them holds the key."""

from typing import Self

import httpx


class VoxgateError(Exception):
    """No answer was reached. A door that catches this stays shut."""


class BadArgument(VoxgateError, ValueError):
    """A URL, key, id or file cannot be used, so nothing was sent."""


class ConnectionFailed(VoxgateError):
    """The service could not be reached, or the connection broke."""


class TimedOut(ConnectionFailed):
    """The service did not answer in time."""


class UnexpectedAnswer(VoxgateError):
    """Something answered, but not as voxgate does."""


class ApiError(VoxgateError):
    """The service refused. `code` is for programs, `detail` for people, and `retry_after` is in seconds.

    `clip` is the number, from 1, of the enrolment clip that is at fault, if one is.
    """

    def __init__(
        self, status: int, code: str, detail: str, retry_after: int | None = None, clip: int | None = None
    ) -> None:
        super().__init__(status, code, detail, retry_after, clip)
        self.status, self.code, self.detail, self.retry_after = status, code, detail, retry_after
        self.clip = clip

    def __str__(self) -> str:
        return self.detail

    @classmethod
    def _of(cls, response: httpx.Response) -> Self:
        try:
            problem = response.json()
            code, detail, clip = str(problem["code"]), str(problem["detail"]), problem.get("clip")
        except (ValueError, LookupError, TypeError):
            code, clip = "http_error", None
            detail = f"The answer was HTTP {response.status_code}, and not from voxgate. Check the URL and any proxy."
        wait = response.headers.get("retry-after", "")
        return cls(response.status_code, code, detail, int(wait) if wait.isdecimal() else None, clip)


class Unauthorized(ApiError):
    """401: the key is unknown or revoked."""


class Forbidden(ApiError):
    """403: the key's role may not do that."""


class NotFound(ApiError):
    """404: there is no such speaker, clip or key."""


class Conflict(ApiError):
    """409: `different_voice`, `speaker_full`, `not_ready` and the like."""


class TooLarge(ApiError):
    """413: too many bytes or seconds of audio."""


class InvalidRequest(ApiError):
    """415 and 422: audio or a field that the service cannot use."""


class LockedOut(ApiError):
    """429: too many failed attempts. The door takes another in `retry_after` seconds."""


class Unavailable(ApiError):
    """502, 503 and 504: the service cannot answer now."""


_BY_STATUS: dict[int, type[ApiError]] = {
    401: Unauthorized,
    403: Forbidden,
    404: NotFound,
    409: Conflict,
    413: TooLarge,
    415: InvalidRequest,
    422: InvalidRequest,
    429: LockedOut,
    502: Unavailable,
    503: Unavailable,
    504: Unavailable,
}


def refusal(response: httpx.Response) -> ApiError:
    return _BY_STATUS.get(response.status_code, ApiError)._of(response)
