"""Find one voice that is enrolled under two ids. A door can name neither while both are in force."""

from collections.abc import Iterator

from pydantic import BaseModel, Field

from voxgate_models.engine import Engine
from voxgate_models.guards import enrolled_as
from voxgate_models.search.gallery import Gallery
from voxgate_models.speakers.voiceprint import Voiceprint


class Lookalikes(BaseModel):
    items: list[str] = Field(description="Other ids under which this speaker's voice is enrolled.")


def lookalikes_of(engine: Engine, gallery: Gallery, speaker_id: str, voiceprint: Voiceprint | None) -> Lookalikes:
    ids = enrolled_as(engine, voiceprint, gallery) if voiceprint else []
    return Lookalikes(items=[other for other in ids if other != speaker_id])


def lookalike_pairs(engine: Engine, gallery: Gallery) -> list[tuple[str, str]]:
    def pairs() -> Iterator[tuple[str, str]]:
        for subgroup in gallery.subgroups.values():
            for speaker_id, voiceprint in zip(subgroup.speaker_ids, subgroup.voiceprints, strict=True):
                for other in lookalikes_of(engine, gallery, speaker_id, voiceprint).items:
                    yield min(speaker_id, other), max(speaker_id, other)

    return sorted(set(pairs()))
