"""The rules for text and times that users choose: ids, names, zones and dates."""

import unicodedata
from datetime import UTC, datetime
from typing import Annotated

from pydantic import AfterValidator, StringConstraints

EVERYONE = "*"
"""The zone of a door that admits everyone enrolled."""
MAX_ID_CHARACTERS = 128

_UNPRINTABLE_CATEGORIES = {"Cc", "Cs", "Zl", "Zp"}
# The only invisible characters in an id: those that some scripts and emoji cannot be written without.
_JOINERS = {"\u200c", "\u200d", *map(chr, range(0xE0020, 0xE0080))}


def _printable(text: str) -> str:
    if any(unicodedata.category(character) in _UNPRINTABLE_CATEGORIES for character in text):
        raise ValueError("use printable characters only")
    return text


def _identifier(text: str) -> str:
    text = unicodedata.normalize("NFC", _printable(text))
    if not 1 <= len(text) <= MAX_ID_CHARACTERS:
        raise ValueError(f"use 1 to {MAX_ID_CHARACTERS} characters")
    if any(unicodedata.category(character) == "Cf" and character not in _JOINERS for character in text):
        raise ValueError("remove the invisible formatting characters")
    if "\N{REPLACEMENT CHARACTER}" in text:  # all invalid bytes decode to it, so different ids would collide
        raise ValueError("encode it as UTF-8")
    return text


def _speaker_id(text: str) -> str:
    if "/" in text or text in (".", ".."):
        raise ValueError("a speaker id cannot contain '/' or be '.' or '..'")
    return _identifier(text)


def _zone(text: str) -> str:
    if not text.strip():
        raise ValueError("it is blank; name a zone, or leave it out")
    return _identifier(text)


def _in_utc(moment: datetime) -> datetime:
    try:
        return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    except OverflowError:
        raise ValueError("use a date between the years 1 and 9999") from None


Name = Annotated[str, StringConstraints(max_length=256), AfterValidator(_printable)]
SpeakerId = Annotated[str, AfterValidator(_speaker_id)]
Zone = Annotated[str, AfterValidator(_zone)]
UtcTime = Annotated[datetime, AfterValidator(_in_utc)]
"""A time with no offset is taken as UTC."""
