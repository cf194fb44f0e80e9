from typing import Annotated

from fastapi import Query, Response

from voxgate.keys.schemas import Role
from voxgate.speakers import edit, search
from voxgate.speakers.schemas import Details, Speaker, SpeakerQuery
from voxgate.text import SpeakerId
from voxgate.web.access import Caller, CurrentService, allow, guarded_router
from voxgate.web.paging import Page

router = guarded_router("speakers")


@router.get("/v1/speakers", openapi_extra=allow(Role.ENROLLER))
def list_speakers(service: CurrentService, query: Annotated[SpeakerQuery, Query()]) -> Page[Speaker]:
    """Speakers in the order of their ids."""
    with service.database.snapshot() as connection:
        return search.list_speakers(connection, service.voices, query)


@router.get("/v1/speakers/{speaker_id}", openapi_extra=allow(Role.ENROLLER))
def get_speaker(service: CurrentService, speaker_id: SpeakerId) -> Speaker:
    """One speaker, with their clips."""
    with service.database.snapshot() as connection:
        return search.get_speaker(connection, service.voices, speaker_id)


@router.put(
    "/v1/speakers/{speaker_id}",
    openapi_extra=allow(Role.ENROLLER),
    responses={201: {"model": Speaker, "description": "Created"}},
)
def put_speaker(
    service: CurrentService, caller: Caller, speaker_id: SpeakerId, response: Response, details: Details
) -> Speaker:
    """Create a speaker or replace their details. Their clips stay."""
    speaker, created = edit.put_speaker(service, caller, speaker_id, details)
    response.status_code = 201 if created else 200
    return speaker


@router.patch("/v1/speakers/{speaker_id}", openapi_extra=allow(Role.ENROLLER))
def patch_speaker(service: CurrentService, caller: Caller, speaker_id: SpeakerId, details: Details) -> Speaker:
    """Change the details that are given, and keep the rest."""
    return edit.patch_speaker(service, caller, speaker_id, details)


@router.delete("/v1/speakers/{speaker_id}", status_code=204)
def delete_speaker(service: CurrentService, caller: Caller, speaker_id: SpeakerId) -> None:
    """Erase a speaker's audio, models and details, and replace their id in the audit trail."""
    edit.delete_speaker(service, caller, speaker_id)
