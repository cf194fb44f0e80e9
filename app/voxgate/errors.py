"""Errors that a caller can act on. One handler turns each into application/problem+json."""

from collections.abc import Iterable, Mapping
from typing import Any, ClassVar


class Problem(Exception):
    """A refusal with a stable `code`, and a `detail` that names the cause and the remedy."""

    status: ClassVar[int] = 500
    code: ClassVar[str] = "internal_error"
    title: ClassVar[str] = "Internal error"

    def __init__(self, detail: str, *, retry_after_seconds: int | None = None, clip: int | None = None) -> None:
        super().__init__(detail)
        self.detail = detail
        self.retry_after_seconds = retry_after_seconds
        self.clip = clip
        """The number, from 1, of the form's clip that is at fault."""


class Unauthorized(Problem):
    status, code, title = 401, "unauthorized", "A valid key is required"


class Forbidden(Problem):
    status, code, title = 403, "forbidden", "This key may not do that"


class NotFound(Problem):
    status, code, title = 404, "not_found", "Not found"


class InvalidRequest(Problem):
    status, code, title = 422, "invalid_request", "The request is not valid"


class Unavailable(Problem):
    status, code, title = 503, "unavailable", "The service cannot answer now"

    def __init__(self, detail: str, *, retry_after_seconds: int = 1) -> None:
        super().__init__(detail, retry_after_seconds=retry_after_seconds)


class SetupError(Exception):
    """Something that the operator must put right before the service or a command can run."""


def describe_faults(faults: Iterable[Mapping[str, Any]]) -> str:
    """Pydantic's validation errors as one line, without the values, which may be secrets."""
    parts = ((".".join(map(str, fault["loc"])), fault["msg"].removeprefix("Value error, ")) for fault in faults)
    return "; ".join(f"{place}: {message}" if place else message for place, message in parts) + "."
