"""The one rule for what a record of consent means, for the API and the command line alike."""

from typing import TypeVar

from voxgate.errors import Problem

NO_WORDS = frozenset({"no", "n", "false", "f", "0", "off", "nein", "non", "falsch", "faux", "falso"})
"""With what spreadsheets in other languages make of FALSE."""
BLANK_WORDS = frozenset({"none", "null", "-", "n/a"})
_REFUSALS = NO_WORDS | {"refused", "declined", "denied", "withdrawn", "revoked"}
_NOT_YET = BLANK_WORDS | {"", "pending", "not given"}

Record = TypeVar("Record")


class ConsentRequired(Problem):
    status, code, title = 409, "consent_required", "A record of the speaker's consent is required"


def with_refusal_as_false(record: Record) -> Record | bool:
    """What is stored. A speaker whose consent is False matches under no key."""
    return False if isinstance(record, str) and _word(record) in _REFUSALS else record


def is_consent(record: object) -> bool:
    """Anything but null, a refusal, an empty object or text such as "pending". An object is not interpreted."""
    return _word(record) not in _REFUSALS | _NOT_YET if isinstance(record, str) else bool(record)


def _word(text: str) -> str:
    return text.strip().rstrip(".!").casefold()
