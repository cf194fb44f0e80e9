"""A speaker's details, from flags or from a table's cells."""

import json
import re
import unicodedata
from typing import TYPE_CHECKING, Annotated, Any, cast

import typer

from voxgate.cli.dates import DateOrder, read_time
from voxgate.errors import SetupError, describe_faults
from voxgate.gallery.consent import BLANK_WORDS, NO_WORDS, is_consent

if TYPE_CHECKING:
    from voxgate_client import Details

Name = Annotated[str | None, typer.Option(help="Their name, for display.")]
Zones = Annotated[
    list[str] | None, typer.Option("--zone", "--zones", help="Where they may enter; repeat it, or write lobby,lab.")
]
ValidUntil = Annotated[
    str | None, typer.Option(metavar="DATE", help="They match no more from this date or time: 2031-12-31, or never.")
]
Consent = Annotated[str | None, typer.Option(help="yes, no, or a reference to their consent form.")]
Metadata = Annotated[str | None, typer.Option(metavar="JSON", help='Comes back with a match: {"badge": 17}.')]

# With what spreadsheets in other languages make of TRUE and FALSE.
_YES = {"yes", "y", "true", "t", "1", "x", "on", "ja", "oui", "si", "sí", "wahr", "vrai", "verdadero", "vero"}
_NO = NO_WORDS | BLANK_WORDS


def read_detail(field: str, text: str, order: DateOrder | None = None) -> Any:
    """The value of one of a speaker's fields, checked by the service's own rules. Raises ValueError."""
    from pydantic import ValidationError

    from voxgate.speakers import schemas

    # A zone that only looks like the door's would never open it.
    plain = unicodedata.normalize("NFC", text).replace("\N{NO-BREAK SPACE}", " ").strip()
    value = _value(field, plain, order)
    try:
        return getattr(schemas.Details.model_validate({field: value}), field)
    except ValidationError as error:
        faults = describe_faults({**fault, "loc": ()} for fault in error.errors())
        raise ValueError(f"{text[:80]!r} cannot be used: {faults}") from None


def details_from_flags(
    name: str | None, zones: list[str] | None, valid_until: str | None, consent: str | None, metadata: str | None
) -> "Details":
    zone_list = ",".join(zones) if zones else None
    texts = {"name": name, "zones": zone_list, "valid_until": valid_until, "consent": consent, "metadata": metadata}
    details = {}
    for field, text in texts.items():
        try:
            if text is not None:
                details[field] = read_detail(field, text)
        except ValueError as error:
            raise SetupError(f"--{field.replace('_', '-')}: {error}") from None
    return cast("Details", details)


def withholds_consent(details: "Details") -> bool:
    """Whether they say that the person has refused, or has not agreed yet. Saying nothing does not."""
    return details.get("consent") is not None and not is_consent(details["consent"])


def _value(field: str, text: str, order: DateOrder | None) -> object:
    word = text.lower()
    match field:
        case "zones":
            return [zone for part in re.split(r"[,;|\r\n]", text) if (zone := part.strip())]
        case "valid_until":
            return None if word in ("", "never") else read_time(text, order)
        case "enabled":
            if word not in _YES | _NO:
                raise ValueError(f"{text!r} is neither yes nor no. Write one of those.")
            return word in _YES
        case "consent" if not text.startswith("{"):
            return True if word in _YES else text or None
        case "consent" | "metadata":
            try:
                return json.loads(text or "{}")
            except (ValueError, RecursionError):
                raise ValueError(f'{text[:80]!r} is not JSON. Write it like {{"badge": 17}}.') from None
    return text or None
