"""What a caller is told. Anyone can speak to a door, so its answers never reveal a known voice or an existing id."""

from voxgate.events.record import Entry
from voxgate.keys.schemas import Key


def sees_scores(caller: Key) -> bool:
    """Scores would let an impostor adjust their voice, try by try, until it passes."""
    return not caller.is_door


def learns_of_unknown_ids(caller: Key) -> bool:
    """Whether verifying an id that has no voiceprint is an error, and not an ordinary `no_match`."""
    return not caller.is_door


def as_told_to(caller: Key, entry: Entry, shortcoming: str | None) -> Entry:
    """The recorded decision, with the decision and reason that this caller may hear. shortcoming: of the audio."""
    if not caller.is_door or entry.decision == "match" or entry.reason == "replay":
        return entry
    # Only an enrolled id can be `uncertain` or `not_allowed`, so these get exactly what a stranger would be told.
    if entry.kind == "verify" or entry.reason == "not_allowed":
        if shortcoming:
            return entry._replace(decision="retry", reason=shortcoming)
        return entry._replace(decision="no_match", reason="unknown_voice")
    return entry._replace(reason="uncertain") if entry.reason == "several_voices" else entry
