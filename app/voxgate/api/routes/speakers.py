from typing import Annotated
from urllib.parse import quote

from fastapi import Query, Response
from fastapi.responses import StreamingResponse

from voxgate.api.access import Caller
from voxgate.api.roles import allow
from voxgate.api.routes import new_router
from voxgate.api.service import CurrentRepository, CurrentService
from voxgate.gallery.lookalikes import Lookalikes, lookalikes_of
from voxgate.jobs.engines import Models
from voxgate.keys.schemas import Role
from voxgate.paging import Page
from voxgate.speakers import edit, search
from voxgate.speakers.export import export_speaker
from voxgate.speakers.schemas import Details, Speaker, SpeakerQuery
from voxgate.text import SpeakerId

router = new_router("speakers")


@router.get("/v1/speakers")
@allow(Role.ENROLLER)
def list_speakers(repository: CurrentRepository, query: Annotated[SpeakerQuery, Query()]) -> Page[Speaker]:
    """Speakers in the order of their ids."""
    with repository.database.snapshot() as connection:
        return search.list_speakers(connection, query)


@router.get("/v1/speakers/{speaker_id}")
@allow(Role.ENROLLER)
def get_speaker(repository: CurrentRepository, speaker_id: SpeakerId) -> Speaker:
    """One speaker, with their clips."""
    with repository.database.snapshot() as connection:
        return search.get_speaker(connection, speaker_id)


@router.put("/v1/speakers/{speaker_id}", responses={201: {"model": Speaker, "description": "Created"}})
@allow(Role.ENROLLER)
def put_speaker(
    repository: CurrentRepository, caller: Caller, speaker_id: SpeakerId, response: Response, details: Details
) -> Speaker:
    """Create a speaker or replace their details. Their clips stay, and so do `enabled`, `valid_until` and
    `consent` if they are left out.
    """
    speaker, created = edit.put_speaker(repository, caller, speaker_id, details)
    response.status_code = 201 if created else 200
    return speaker


@router.patch("/v1/speakers/{speaker_id}")
@allow(Role.ENROLLER)
def patch_speaker(repository: CurrentRepository, caller: Caller, speaker_id: SpeakerId, details: Details) -> Speaker:
    """Change the details that are given, and keep the rest."""
    return edit.patch_speaker(repository, caller, speaker_id, details)


@router.delete("/v1/speakers/{speaker_id}", status_code=204)
def delete_speaker(repository: CurrentRepository, caller: Caller, speaker_id: SpeakerId) -> None:
    """Erase a speaker's audio, models and details, and replace their id in the audit trail."""
    edit.delete_speaker(repository, caller, speaker_id)


@router.get("/v1/speakers/{speaker_id}/lookalikes")
def get_lookalikes(service: CurrentService, speaker_id: SpeakerId) -> Lookalikes:
    """Other ids that have this speaker's voice. A door can name neither while both are in force."""

    def work(models: Models) -> Lookalikes:
        with models.repository.database.snapshot() as connection:
            search.require_row(connection, speaker_id)
            voiceprint = models.repository.voices.ready_voiceprint(connection, speaker_id)
        return lookalikes_of(models.engine, models.gallery.latest().gallery, speaker_id, voiceprint)

    return service.engines.run(work)


class ZipResponse(StreamingResponse):
    media_type = "application/zip"


@router.get("/v1/speakers/{speaker_id}/export", response_class=ZipResponse)
def get_export(repository: CurrentRepository, caller: Caller, speaker_id: SpeakerId) -> ZipResponse:
    """All that is held on a person: details, consent, recordings, models and events."""
    disposition = f"attachment; filename=voxgate-speaker.zip; filename*=UTF-8''voxgate-{quote(speaker_id, safe='')}.zip"
    headers = {"Content-Disposition": disposition, "Cache-Control": "no-store"}
    return ZipResponse(export_speaker(repository, caller, speaker_id), headers=headers)
