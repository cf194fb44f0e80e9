"""`voxgate enroll`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from voxgate.cli.connection import Key, KeyFolder, Url, audio_argument, connected
from voxgate.cli.details import Consent, Metadata, Name, ValidUntil, Zones, details_from_flags, withholds_consent
from voxgate.cli.options import Channel
from voxgate.errors import SetupError
from voxgate.terminal import Json, counted, named, note, print_json, say

if TYPE_CHECKING:
    from voxgate_client import Enrolled, Speaker


def enroll(
    speaker_id: Annotated[str, typer.Argument(help="An id of your choice, such as alice or a staff number.")],
    files: Annotated[list[Path], typer.Argument(help="Their recordings: 20 s of speech in all is best.")],
    name: Name = None,
    zones: Zones = None,
    valid_until: ValidUntil = None,
    consent: Consent = None,
    metadata: Metadata = None,
    force: Annotated[
        bool, typer.Option("--force", help="Take clips despite doubt about whose voice they hold.")
    ] = False,
    channel: Channel = None,
    json: Json = False,
    url: Url = None,
    key: Key = None,
    data_dir: KeyFolder = None,
) -> None:
    """Enrol a speaker, or add recordings to one.

    The files are added all or none. For many speakers, use `voxgate import`.
    """
    from voxgate.cli.registration import after_audio, before_audio
    from voxgate_client.audio import read_clip

    details = details_from_flags(name, zones, valid_until, consent, metadata)
    if withholds_consent(details):
        raise SetupError("--consent says that they have not consented, so nothing was enrolled.")
    with connected(url, key, data_dir) as client:
        clips = [read_clip(audio_argument(file)) for file in files]
        before_audio(client, speaker_id, details)
        enrolled = client.enroll(speaker_id, *clips, force=force, channel=channel)
        _report(enrolled, after_audio(client, enrolled, details), json)


def _readiness(speaker: "Speaker") -> str:
    wanted = f"{max(speaker.speech_seconds_wanted, 1):.0f} s more"
    if speaker.status != "ready":
        return f"That is too little to be recognised by: add up to {wanted}."
    return f"Ready; {wanted} would make recognition surer." if speaker.speech_seconds_wanted else "Ready."


def _report(enrolled: "Enrolled", speaker: "Speaker", json: bool) -> None:
    if json:
        print_json({**enrolled.raw, **speaker.raw})
        return
    for warning in enrolled.warnings:
        note(f"Warning: {warning.detail}")
    held = f"{speaker.speech_seconds:.1f} s of speech in {counted(len(speaker.enrollments), 'clip')}"
    say(f"{named(speaker.speaker_id, speaker.name)} has {held}. {_readiness(speaker)}")
