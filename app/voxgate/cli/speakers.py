"""`voxgate speakers`: list, show, change and erase people."""

import json as json_text
import sys
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Annotated

import typer

from voxgate.cli.connection import Key, KeyFolder, Url, connected
from voxgate.cli.details import Consent, Metadata, Name, ValidUntil, Zones, details_from_flags
from voxgate.errors import SetupError
from voxgate.terminal import Json, counted, in_utc, named, note, print_json, print_table, printable, say

if TYPE_CHECKING:
    from voxgate_client import Speaker

commands = typer.Typer()
SpeakerId = Annotated[str, typer.Argument(help="From `voxgate speakers`.")]


@commands.callback(invoke_without_command=True)
def speakers(
    context: typer.Context,
    search: Annotated[str | None, typer.Option("--search", "-q", help="Part of an id or name.")] = None,
    json: Json = False,
    url: Url = None,
    key: Key = None,
    data_dir: KeyFolder = None,
) -> None:
    """List the speakers, or show, change or erase one."""
    if (command := context.invoked_subcommand) is None:
        list_(search, json, url, key, data_dir)
    elif any(getattr(context.get_parameter_source(name), "name", "") == "COMMANDLINE" for name in context.params):
        # Ignoring a --url here would have `delete` erase someone on another server.
        raise SetupError(f"Put the options after `{command}`, as in: voxgate speakers {command} ... --json")


@commands.command("list")
def list_(
    search: Annotated[str | None, typer.Option("--search", "-q", help="Part of an id or name.")] = None,
    json: Json = False,
    url: Url = None,
    key: Key = None,
    data_dir: KeyFolder = None,
) -> None:
    """List the speakers, as plain `voxgate speakers` does."""
    from voxgate.paging import MAX_PAGE

    with connected(url, key, data_dir) as client:
        found = client.list_speakers(search, page_size=MAX_PAGE)
        if json:
            print_json([speaker.raw for speaker in found])
        elif rows := [_row(speaker) for speaker in found]:
            print_table([("ID", "NAME", "STATUS", "SPEECH", "ZONES", "VALID UNTIL"), *rows])
        else:
            note(
                f"No id or name contains {search!r}." if search else "Nobody is enrolled. Try `voxgate enroll --help`."
            )


@commands.command()
def show(
    speaker_id: SpeakerId, json: Json = False, url: Url = None, key: Key = None, data_dir: KeyFolder = None
) -> None:
    """Show a speaker's details and clips."""
    with connected(url, key, data_dir) as client:
        _show(client.get_speaker(speaker_id), json)


@commands.command()
def update(
    speaker_id: SpeakerId,
    name: Name = None,
    zones: Zones = None,
    valid_until: ValidUntil = None,
    consent: Consent = None,
    metadata: Metadata = None,
    enabled: Annotated[bool | None, typer.Option("--enable/--disable", help="The disabled never match.")] = None,
    json: Json = False,
    url: Url = None,
    key: Key = None,
    data_dir: KeyFolder = None,
) -> None:
    """Change a speaker's details.

    Each option replaces what was there, and an empty one, as in --zones '', clears it.
    """
    details = details_from_flags(name, zones, valid_until, consent, metadata)
    if enabled is not None:
        details["enabled"] = enabled
    if not details:
        raise SetupError("Say what to change, such as --name, --zones or --disable.")
    with connected(url, key, data_dir) as client:
        _show(client.update_speaker(speaker_id, **details), json)


@commands.command()
def delete(
    speaker_id: SpeakerId,
    clip: Annotated[str | None, typer.Option(help="Erase only this clip, from `voxgate speakers show`.")] = None,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask first.")] = False,
    url: Url = None,
    key: Key = None,
    data_dir: KeyFolder = None,
) -> None:
    """Erase a speaker's audio, models and details, or one of their clips."""
    with connected(url, key, data_dir) as client:
        speaker = client.get_speaker(speaker_id)
        who = named(speaker.speaker_id, speaker.name)
        what = f"{who}, with {counted(len(speaker.enrollments), 'clip')}" if clip is None else f"clip {clip} of {who}"
        if not (yes or (sys.stdin.isatty() and typer.confirm(printable(f"Erase {what}? This cannot be undone.")))):
            raise SetupError(f"Nothing was erased. Add --yes to erase {what}.")
        if clip is None:
            client.delete_speaker(speaker_id)
        else:
            client.delete_enrollment(speaker_id, clip)
        say(f"Erased {what}.")


def _row(speaker: "Speaker") -> tuple[str, ...]:
    expired = speaker.valid_until is not None and speaker.valid_until <= datetime.now(UTC)
    status: str = "disabled" if not speaker.enabled else "expired" if expired else speaker.status
    if speaker.consent is False:
        status = "consent refused"
    speech, zones = f"{speaker.speech_seconds:.0f} s", ", ".join(speaker.zones)
    return speaker.speaker_id, speaker.name or "", status, speech, zones, in_utc(speaker.valid_until)


def _show(speaker: "Speaker", json: bool) -> None:
    if json:
        print_json(speaker.raw)
        return
    print_table(
        [
            *zip(("Id", "Name", "Status", "Speech", "Zones", "Valid until"), _row(speaker), strict=True),
            ("Pitch", f"{speaker.pitch_hz:.0f} Hz" if speaker.pitch_hz else ""),
            ("Consent", "" if speaker.consent is None else json_text.dumps(speaker.consent, ensure_ascii=False)),
            ("Metadata", json_text.dumps(speaker.metadata, ensure_ascii=False) if speaker.metadata else ""),
        ]
    )
    if speaker.enrollments:
        say()
        clips = ((clip.id, f"{clip.speech_seconds:.1f} s", in_utc(clip.created_at)) for clip in speaker.enrollments)
        print_table([("CLIP", "SPEECH", "ADDED"), *clips])
