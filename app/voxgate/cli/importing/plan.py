"""Read and check all of an import before anything is sent."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, cast

from pydantic import TypeAdapter, ValidationError

from voxgate.cli.dates import AmbiguousDate, DateOrder
from voxgate.cli.details import read_detail, withholds_consent
from voxgate.corpus.reader import Recording, read_corpus
from voxgate.errors import SetupError, describe_faults
from voxgate.terminal import counted
from voxgate.text import SpeakerId
from voxgate_client import Details

FAULTS_SHOWN = 10
_FIELD_HEADINGS = {
    "name": r"(full_|display_|speaker_)?name",
    "zones": r"zones?|zone\(s\)",
    "valid_until": r".*expir.*|valid_?(until|to|through).*|end_date",  # generous: a missed expiry is access for ever
    "enabled": r"enabled",
    "consent": r"(has_)?consent(ed|_given)?\??",
    "metadata": r"metadata",
}
_METADATA_HEADING = re.compile(r"metadata[._:]+(.+)")
_SPEAKER_ID: TypeAdapter[str] = TypeAdapter(SpeakerId)


class Skip(NamedTuple):
    speaker_id: str | None
    file: Path
    reason: str


class Person(NamedTuple):
    speaker_id: str
    files: list[Path]
    details: Details


@dataclass
class Plan:
    people: list[Person] = field(default_factory=list)
    skipped: list[Skip] = field(default_factory=list)
    refusers: list[str] = field(default_factory=list)
    """The ids of those who refuse consent. Any who are enrolled already must match no more."""
    ignored_columns: set[str] = field(default_factory=set)


def read_plan(source: Path, speaker_level: int | None, order: DateOrder | None) -> Plan:
    plan, faults = Plan(), list[str]()
    try:
        recordings = read_corpus(
            source, speaker_level, lambda file: plan.skipped.append(Skip(None, file, "It is in no speaker's folder."))
        )
    except ValueError as error:
        raise SetupError(str(error)) from error
    for speaker_id, own in _by_valid_id(recordings, plan).items():
        details = _details(own, order, faults, plan.ignored_columns)
        files = []
        for file in dict.fromkeys(recording.path for recording in own):
            if reason := "Their consent is not given." if withholds_consent(details) else _unreadable(file):
                plan.skipped.append(Skip(speaker_id, file, reason))
            else:
                files.append(file)
        if files:
            plan.people.append(Person(speaker_id, files, details))
        if details.get("consent") is False:
            plan.refusers.append(speaker_id)
    if faults:
        more = [f"... and {len(faults) - FAULTS_SHOWN} more."] if len(faults) > FAULTS_SHOWN else []
        heading = f"{source} has {counted(len(faults), 'fault')}, so nothing was imported:"
        raise SetupError("\n  ".join([heading, *faults[:FAULTS_SHOWN], *more]))
    return plan


def _by_valid_id(recordings: list[Recording], plan: Plan) -> dict[str, list[Recording]]:
    """Under the ids as the service compares them, so that two spellings of one are one speaker here too."""
    speakers: dict[str, list[Recording]] = {}
    for recording in recordings:
        try:
            speakers.setdefault(_SPEAKER_ID.validate_python(recording.speaker), []).append(recording)
        except ValidationError as error:
            reason = f"The id {recording.speaker!r} cannot be used: {describe_faults(error.errors())}"
            plan.skipped.append(Skip(recording.speaker, recording.path, reason))
    return speakers


def _details(rows: list[Recording], order: DateOrder | None, faults: list[str], ignored: set[str]) -> Details:
    """A detail may stand on any of a speaker's rows. Rows that disagree are a fault."""
    values: dict[str, Any] = {}
    lines: dict[str, int | None] = {}
    for row in rows:
        for heading, cell in row.columns.items():
            if (name := _field_of(heading)) is None:
                ignored.add(heading)
                continue
            try:
                value = read_detail(name, cell, order) if name in _FIELD_HEADINGS else cell
            except ValueError as error:
                other_fix = " Or give --date-order dmy or mdy." if isinstance(error, AmbiguousDate) else ""
                faults.append(f"line {row.line}, {heading}: {error}{other_fix}")
                continue
            first_line = lines.setdefault(name, row.line)
            if values.setdefault(name, value) != value:
                faults.append(
                    f"line {row.line}, {heading}: {cell!r} is not what line {first_line} says of {row.speaker!r}. "
                    "Make them the same, or leave one empty."
                )
    entries = {name.removeprefix("metadata."): values.pop(name) for name in list(values) if name not in _FIELD_HEADINGS}
    if entries:
        values["metadata"] = values.get("metadata", {}) | entries
    return cast(Details, values)


def _field_of(heading: str) -> str | None:
    if entry := _METADATA_HEADING.fullmatch(heading):
        return f"metadata.{entry[1]}"
    return next((name for name, pattern in _FIELD_HEADINGS.items() if re.fullmatch(pattern, heading)), None)


def _unreadable(file: Path) -> str | None:
    try:
        return None if file.is_file() else "There is no such file."
    except OSError as error:
        return f"It cannot be read: {error.strerror}."
