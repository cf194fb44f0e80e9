"""`voxgate identify` and `voxgate verify`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, NoReturn

import typer

from voxgate.cli.connection import Key, KeyFolder, Url, audio_argument, connected
from voxgate.cli.options import Channel
from voxgate.terminal import Exit, Json, named, print_json, print_table, say

if TYPE_CHECKING:
    from voxgate_client import Recognition

File = Annotated[Path, typer.Argument(help="A few seconds of speech, in any common format; - reads standard input.")]
Zone = Annotated[str | None, typer.Option(help="Admit only speakers who have this zone.")]

REASONS = {
    "unknown_voice": "the voice was not recognised",
    "no_speakers": "nobody is ready to be recognised; run `voxgate enroll` first",
    "not_allowed": "the speaker is disabled, expired or not in that zone, or has refused consent",
    "replay": "this recording has been heard before",
    "no_speech": "no speech was heard; check the microphone",
    "too_short": "there was too little speech; say a whole sentence",
    "too_noisy": "it was too noisy; come closer to the microphone",
    "whispered": "it was whispered; speak aloud",
    "several_voices": "several people were heard; let one speak alone",
    "uncertain": "it was too close to call; speak again, for longer",
}


def identify(
    file: File,
    zone: Zone = None,
    channel: Channel = None,
    top: Annotated[int, typer.Option(min=1, max=100, help="How many candidates to list.")] = 5,
    json: Json = False,
    url: Url = None,
    key: Key = None,
    data_dir: KeyFolder = None,
) -> None:
    """Tell who is speaking in a recording.

    Exits with 0 for a match, 1 for no match, 2 for an error and 3 for retry.
    """
    with connected(url, key, data_dir) as client:
        _conclude(client.identify(audio_argument(file), zone=zone, channel=channel, top=top), json)


def verify(
    speaker_id: Annotated[str, typer.Argument(help="Who it is claimed to be.")],
    file: File,
    zone: Zone = None,
    channel: Channel = None,
    json: Json = False,
    url: Url = None,
    key: Key = None,
    data_dir: KeyFolder = None,
) -> None:
    """Tell whether a recording is of one particular speaker.

    Exits with 0 for a match, 1 for no match, 2 for an error and 3 for retry.
    """
    with connected(url, key, data_dir) as client:
        _conclude(client.verify(speaker_id, audio_argument(file), zone=zone, channel=channel), json)


def _conclude(result: "Recognition", json: bool) -> NoReturn:
    if json:
        print_json(result.raw)
    else:
        _describe(result)
    raise typer.Exit(Exit.MATCH if result else Exit.RETRY if result.should_retry else Exit.NO_MATCH)


def _describe(result: "Recognition") -> None:
    why = REASONS.get(result.reason or "", result.reason)
    if result:
        say(f"Match: {named(result.speaker_id, result.name)}", "green")
    elif result.should_retry:
        say(f"Retry: {why}.", "yellow")
    else:
        say(f"No match: {why}.", "red")
    if result.score is not None and result.threshold is not None:
        speech = f"{result.audio.speech_seconds:.1f} s of speech"
        say(f"Score {result.score:.1f} against a threshold of {result.threshold:.1f}, from {speech}.")
    if len(result.candidates) > 1:
        say()
        print_table([("CANDIDATE", "SCORE"), *((one.speaker_id, f"{one.score:5.1f}") for one in result.candidates)])
