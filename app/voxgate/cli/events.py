"""`voxgate events`: read the audit trail."""

import re
import sys
from datetime import UTC, datetime, timedelta
from itertools import islice
from typing import TYPE_CHECKING, Annotated

import typer

from voxgate.cli.connection import Key, KeyFolder, Url, connected
from voxgate.cli.dates import read_time
from voxgate.errors import SetupError
from voxgate.terminal import Json, in_utc, named, note, print_json, print_table
from voxgate_models.scoring.verdict import Decision

if TYPE_CHECKING:
    from voxgate_client import Event, EventFilter

_UNIT_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400}


def events(
    speaker: Annotated[str | None, typer.Option("--speaker", "--speaker-id", help="About this speaker.")] = None,
    decision: Annotated[Decision | None, typer.Option(help="With this decision.")] = None,
    kind: Annotated[str | None, typer.Option(help="Such as identify, verify or speaker.deleted.")] = None,
    zone: Annotated[str | None, typer.Option(help="At this zone's doors.")] = None,
    since: Annotated[str | None, typer.Option(metavar="TIME", help="2031-12-31, or an age: 30m, 12h, 7d.")] = None,
    until: Annotated[str | None, typer.Option(metavar="TIME", help="Before this time.")] = None,
    limit: Annotated[int, typer.Option(min=0, help="The most to list; 0 lists all.")] = 50,
    csv: Annotated[bool, typer.Option("--csv", help="Print all that pass the filters as CSV.")] = False,
    json: Json = False,
    url: Url = None,
    key: Key = None,
    data_dir: KeyFolder = None,
) -> None:
    """List decisions and changes, newest first."""
    from voxgate.paging import MAX_PAGE

    if csv and json:
        raise SetupError("Choose one of --csv and --json.")
    wanted: EventFilter = {"speaker_id": speaker, "decision": decision, "kind": kind, "zone": zone}
    wanted |= {"since": _moment("--since", since), "until": _moment("--until", until)}
    with connected(url, key, data_dir) as client:
        if csv:
            sys.stdout.buffer.write(client.export_events(**wanted))
            return
        found = client.list_events(page_size=min(limit + 1, MAX_PAGE) if limit else MAX_PAGE, **wanted)
        listed = list(islice(found, limit or None))
        if json:
            print_json([event.raw for event in listed])
        elif listed:
            print_table([("TIME", "EVENT", "SPEAKER", "OUTCOME", "SCORE", "ZONE", "KEY"), *map(_row, listed)])
        else:
            note("There are no such events.")
        if next(found, None):
            note(f"These are the newest {limit}. For all, add --limit 0.")


def _moment(option: str, text: str | None) -> datetime | None:
    if text is None:
        return None
    if age := re.fullmatch(r"(\d{1,5}) ?([smhd])", text):
        return datetime.now(UTC) - timedelta(seconds=int(age[1]) * _UNIT_SECONDS[age[2]])
    try:
        return read_time(text)
    except ValueError as error:
        raise SetupError(f"{option}: {error} An age, such as 12h or 7d, works too.") from None


def _row(event: "Event") -> tuple[str, ...]:
    outcome = ": ".join(filter(None, (event.decision, event.reason)))
    score = "" if event.score is None else f"{event.score:.1f}"
    speaker = named(event.speaker_id, event.name)
    return in_utc(event.created_at), event.kind, speaker, outcome, score, event.zone or "", event.key_name or ""
