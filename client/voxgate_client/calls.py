"""The API, a function for each route. `Client` and `AsyncClient` offer each one as a method."""

from collections.abc import Callable, Mapping, Sequence
from datetime import date
from typing import Any, TypedDict, TypeVar, Unpack
from urllib.parse import quote

import httpx

from voxgate_client.audio import Audio, read_clip
from voxgate_client.call import Call, Page
from voxgate_client.errors import BadArgument
from voxgate_client.results import Decision, Enrolled, Event, Key, NewKey, Recognition, Result, Role, Speaker, Subgroup

R = TypeVar("R", bound=Result)


class Details(TypedDict, total=False):
    """What is said about a speaker. A time with no offset is UTC, and a date is its first moment."""

    name: str | None
    zones: Sequence[str]
    enabled: bool
    valid_until: date | str | None
    metadata: Mapping[str, Any]
    consent: Mapping[str, Any] | str | bool | None


class EventFilter(TypedDict, total=False):
    speaker_id: str | None
    decision: Decision | None
    kind: str | None
    reason: str | None
    key_id: str | None
    zone: str | None
    since: date | str | None
    until: date | str | None


def identify(
    audio: Audio, *, zone: str | None = None, top: int | None = None, channel: int | None = None
) -> Call[Recognition]:
    """Tell who is speaking. `zone` admits only speakers who have it; `top` is how many candidates to list."""
    return _recognition("/v1/identify", audio, zone, top, channel)


def verify(speaker_id: str, audio: Audio, *, zone: str | None = None, channel: int | None = None) -> Call[Recognition]:
    """Tell whether it is this speaker who is speaking."""
    return _recognition(f"{_speaker(speaker_id)}/verify", audio, zone, None, channel)


def enroll(speaker_id: str, *audio: Audio, force: bool = False, channel: int | None = None) -> Call[Enrolled]:
    """Add clips, all or none, creating the speaker if they are new. `force` overrides the checks of the voice."""
    if not audio:
        raise BadArgument("Give at least one recording to enrol.")
    path, clips = f"{_speaker(speaker_id)}/enrollments", [read_clip(one) for one in audio]
    return Call("POST", path, _one(Enrolled), {"force": force or None, "channel": channel}, clips=clips)


def delete_enrollment(speaker_id: str, enrollment_id: str) -> Call[None]:
    """Erase one clip, and retrain the speaker on the rest."""
    return _deletion(f"{_speaker(speaker_id)}/enrollments/{_segment(enrollment_id)}")


def list_speakers(q: str | None = None, *, page_size: int = 200) -> Call[Page[Speaker]]:
    """Speakers in the order of their ids, fetched as you go. `q` is part of an id or name."""
    return Call("GET", "/v1/speakers", _page(Speaker), {"q": q, "limit": page_size})


def get_speaker(speaker_id: str) -> Call[Speaker]:
    """One speaker, with their clips."""
    return Call("GET", _speaker(speaker_id), _one(Speaker))


def put_speaker(speaker_id: str, **details: Unpack[Details]) -> Call[Speaker]:
    """Create a speaker, or replace their details. Clips stay, and so do `enabled`, `valid_until` and `consent`
    if they are left out.
    """
    return Call("PUT", _speaker(speaker_id), _one(Speaker), json=_dated(details))


def update_speaker(speaker_id: str, **details: Unpack[Details]) -> Call[Speaker]:
    """Change the details that are given, and keep the rest."""
    return Call("PATCH", _speaker(speaker_id), _one(Speaker), json=_dated(details))


def delete_speaker(speaker_id: str) -> Call[None]:
    """Erase a speaker's audio, models and details."""
    return _deletion(_speaker(speaker_id))


def list_subgroups() -> Call[list[Subgroup]]:
    """The leaves of the pitch tree, lowest first."""
    return Call("GET", "/v1/subgroups", _all(Subgroup))


def create_key(name: str, role: Role, zone: str | None = None) -> Call[NewKey]:
    """Create a key. A door's needs a zone, or `*` for everyone enrolled."""
    return Call("POST", "/v1/keys", _one(NewKey), json={"name": name, "role": role, "zone": zone}, repeat="never")


def list_keys() -> Call[list[Key]]:
    """The keys that have not been revoked."""
    return Call("GET", "/v1/keys", _all(Key))


def revoke_key(key_id: str) -> Call[None]:
    """Revoke a key. It is dead on its next request."""
    return _deletion(f"/v1/keys/{_segment(key_id)}")


def list_events(*, page_size: int = 200, **wanted: Unpack[EventFilter]) -> Call[Page[Event]]:
    """Decisions and changes, newest first, fetched as you go."""
    return Call("GET", "/v1/events", _page(Event), _filter(wanted) | {"limit": page_size})


def export_events(**wanted: Unpack[EventFilter]) -> Call[bytes]:
    """The audit trail as a CSV file."""
    return Call("GET", "/v1/events.csv", lambda response: response.content, _filter(wanted))


def ready() -> Call[None]:
    """Raise unless the service can make and record decisions."""
    return Call("GET", "/readyz", lambda response: None)


def _recognition(path: str, audio: Audio, zone: str | None, top: int | None, channel: int | None) -> Call[Recognition]:
    if zone == "":
        raise BadArgument("The zone is empty. Name one, or leave it out to admit everyone whom the key admits.")
    params = {"zone": zone, "top": top, "channel": channel}
    return Call("POST", path, _one(Recognition), params, probe=read_clip(audio), repeat="under_idempotency_key")


def _deletion(path: str) -> Call[None]:
    return Call("DELETE", path, lambda response: None, repeat="never")


def _speaker(speaker_id: str) -> str:
    return f"/v1/speakers/{_segment(speaker_id)}"


def _segment(text: str) -> str:
    """No quoting keeps these from changing the path: deleting the clip `..` would delete its speaker."""
    if text in ("", ".", "..") or "/" in text:
        raise BadArgument(f"{text!r} cannot be an id. Use one that is not empty, '.' or '..', and has no '/'.")
    return quote(text, safe="", errors="surrogatepass")


def _dated(values: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value.isoformat() if isinstance(value, date) else value for name, value in values.items()}


def _filter(wanted: EventFilter) -> dict[str, Any]:
    if unknown := wanted.keys() - EventFilter.__annotations__.keys():
        raise TypeError(f"Events have no filter {min(unknown)!r}. Use {', '.join(EventFilter.__annotations__)}.")
    return _dated(wanted)


def _one(result: type[R]) -> Callable[[httpx.Response], R]:
    return lambda response: result.from_json(response.json())


def _all(result: type[R]) -> Callable[[httpx.Response], list[R]]:
    return lambda response: _page(result)(response).items


def _page(result: type[R]) -> Callable[[httpx.Response], Page[R]]:
    def read(response: httpx.Response) -> Page[R]:
        body = response.json()
        return Page([result.from_json(item) for item in body["items"]], body.get("next_cursor"))

    return read
