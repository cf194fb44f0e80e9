"""One audio file, and what its corpus says about it."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from voxgate_models.published.system import Sex

SEXES: Mapping[str, Sex] = {"f": "F", "female": "F", "woman": "F", "m": "M", "male": "M", "man": "M"}


@dataclass(frozen=True)
class Recording:
    speaker: str
    path: Path
    """A table may name a file that is missing or is not audio: whoever decodes it reports that."""
    session: str | None = None
    sex: Sex | None = None
    columns: Mapping[str, str] = field(default_factory=dict, hash=False)
    """A table row's other non-empty cells, under their headings in lower case with `_` for spaces."""
    line: int | None = field(default=None, compare=False)
    """Where that row is, for messages."""


def by_speaker(recordings: Iterable[Recording]) -> dict[str, list[Recording]]:
    """Each speaker's recordings, all in the order given."""
    speakers: dict[str, list[Recording]] = {}
    for recording in recordings:
        speakers.setdefault(recording.speaker, []).append(recording)
    return speakers
