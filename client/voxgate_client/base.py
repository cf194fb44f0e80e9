"""What the two clients share: their settings, and how a call's description becomes a method."""

import inspect
import os
import ssl
from collections.abc import Callable
from functools import update_wrapper
from typing import Any, Generic, TypeVar

import httpx

from voxgate_client.errors import BadArgument
from voxgate_client.exchange import Target

DEFAULT_URL = "http://127.0.0.1:8000"
# A proxy named in the environment has no business seeing a key that is meant for this machine.
_NO_PROXY = dict.fromkeys(("all://127.0.0.1", "all://localhost", "all://[::1]"))

Http = TypeVar("Http", httpx.Client, httpx.AsyncClient)
Method = TypeVar("Method", bound=Callable[..., Any])


class BaseClient(Generic[Http]):
    _http_class: type[Http]

    def __init__(
        self,
        url: str | None = None,
        key: str | None = None,
        *,
        timeout_seconds: float = 10,
        enroll_timeout_seconds: float = 120,
        retries: int = 2,
        tls: ssl.SSLContext | None = None,
        transport: httpx.BaseTransport | httpx.AsyncBaseTransport | None = None,
    ) -> None:
        """`url` and `key` default to VOXGATE_URL and VOXGATE_KEY. `tls` can trust a private authority."""
        url = check_url(os.environ.get("VOXGATE_URL") or DEFAULT_URL if url is None else url)
        key = _check_key(os.environ.get("VOXGATE_KEY", "") if key is None else key)
        self._target = Target(url, key, timeout_seconds, enroll_timeout_seconds, retries)
        options: dict[str, Any] = {"verify": tls or True, "transport": transport, "mounts": _NO_PROXY}
        self._http: Http = self._http_class(**options)

    @property
    def url(self) -> str:
        return self._target.url

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.url!r})"


def check_url(text: str) -> str:
    """The URL without a closing slash. The message does not quote it: it may be a key, given in the wrong place."""
    try:
        url = httpx.URL(text.strip())
    except httpx.InvalidURL:
        url = httpx.URL()
    if url.scheme not in ("http", "https") or not url.host or url.userinfo or url.query or url.fragment:
        raise BadArgument(
            "The service's URL (VOXGATE_URL) must look like https://host:8000, with no password or query."
        )
    return str(url).rstrip("/")


def _check_key(text: str) -> str:
    """Checked here, because the HTTP library's own complaint would quote the key."""
    if not (key := text.strip()):
        raise BadArgument("There is no key. Set VOXGATE_KEY, or give the client one.")
    if not all("!" <= character <= "~" for character in key):
        raise BadArgument("The key (VOXGATE_KEY) has a space or a character that no key has. Copy it again.")
    return key


def described_as(describe: Callable[..., object], method: Method) -> Method:
    """Give the method the name, documentation and parameters of the function that describes its call."""
    own = inspect.Parameter("self", inspect.Parameter.POSITIONAL_ONLY)
    signature = inspect.Signature([own, *inspect.signature(describe).parameters.values()])
    update_wrapper(method, describe).__dict__["__signature__"] = signature
    return method
