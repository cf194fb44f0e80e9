"""What an import prints."""

import json as json_text
from typing import Any

from pydantic_core import to_jsonable_python

from voxgate.cli.importing.plan import Person, Plan, Skip
from voxgate.cli.importing.sending import Imported
from voxgate.terminal import counted, note, print_json, print_table, say


def note_plan(plan: Plan) -> None:
    files = sum(len(person.files) for person in plan.people)
    note(f"Found {counted(len(plan.people), 'speaker')} with {counted(files, 'file')}.")
    if plan.ignored_columns:
        note(
            f"Ignored columns: {', '.join(sorted(plan.ignored_columns))}. "
            "Those read are id, file, name, zones, expiry, enabled, consent, metadata and metadata.NAME."
        )


def print_plan(plan: Plan, json: bool) -> None:
    note_plan(plan)
    if json:
        people = [
            {"speaker_id": person.speaker_id, "files": list(map(str, person.files)), **_details(person)}
            for person in plan.people
        ]
        print_json({"speakers": people, "skipped": _skips_as_json(plan.skipped)})
        return
    rows = [
        (person.speaker_id, str(len(person.files)), _details_text(person) if person.details else "")
        for person in plan.people
    ]
    print_table([("ID", "FILES", "DETAILS"), *rows])
    _print_skips(plan.skipped)


def print_report(results: list[Imported], skipped: list[Skip], json: bool) -> None:
    speakers = [result.speaker for result in results if result.speaker]
    not_ready = [speaker.speaker_id for speaker in speakers if speaker.status != "ready"]
    added, known = sum(one.added for one in results), sum(one.already_enrolled for one in results)
    warnings = [warning for result in results for warning in result.warnings]
    if json:
        counts = {"speakers": len(speakers), "added": added, "already_enrolled": known}
        print_json(counts | {"not_ready": not_ready, "warnings": warnings, "skipped": _skips_as_json(skipped)})
        return
    for warning in warnings:
        say(f"Warning: {warning}")
    _print_skips(skipped)
    if not_ready:
        say(f"Too little speech to be recognised yet: {', '.join(not_ready)}. Add recordings of them.", "yellow")
    say(
        f"Imported {counted(len(speakers), 'speaker')}: {counted(added, 'file')} added, "
        f"{known:,} already enrolled, {len(skipped):,} skipped."
    )


def _details(person: Person) -> dict[str, Any]:
    return {field: to_jsonable_python(value) for field, value in sorted(person.details.items())}


def _details_text(person: Person) -> str:
    return json_text.dumps(_details(person), ensure_ascii=False)


def _print_skips(skipped: list[Skip]) -> None:
    for skip in skipped:
        say(f"Skipped {skip.file}: {skip.reason}", "yellow")


def _skips_as_json(skipped: list[Skip]) -> list[dict[str, str | None]]:
    return [{"speaker_id": skip.speaker_id, "file": str(skip.file), "reason": skip.reason} for skip in skipped]
