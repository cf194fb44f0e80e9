"""Set a speaker's details around their enrolment, so that a failure never leaves more access than was meant."""

from typing import Any

from voxgate_client import Client, Details, NotFound, Speaker

# A new voice must not be stored without its consent, nor be live before its limits are.
_BEFORE_AUDIO = ("consent", "valid_until", "enabled")


def before_audio(client: Client, speaker_id: str, details: Details) -> None:
    first: dict[str, Any] = {field: value for field, value in details.items() if field in _BEFORE_AUDIO}
    if not first:
        return
    if (speaker := find_speaker(client, speaker_id)) is None:
        client.put_speaker(speaker_id, **first)
    elif speaker.status != "ready":
        _update(client, speaker, first)


def after_audio(client: Client, speaker: Speaker, details: Details) -> Speaker:
    """The rest waits until the voice is accepted, or another person who has the id already would get the zones."""
    return _update(client, speaker, dict(details))


def find_speaker(client: Client, speaker_id: str) -> Speaker | None:
    try:
        return client.get_speaker(speaker_id)
    except NotFound:
        return None


def _update(client: Client, speaker: Speaker, wanted: dict[str, Any]) -> Speaker:
    changed = {field: value for field, value in wanted.items() if getattr(speaker, field) != value}
    return client.update_speaker(speaker.speaker_id, **changed) if changed else speaker
