from typing import Annotated

from fastapi import Query, Request

from voxgate.audio.upload import AUDIO_BODY, read_uploads
from voxgate.enrollment.enroll import enroll, remove_clip
from voxgate.enrollment.schemas import Enrolled
from voxgate.keys.schemas import Role
from voxgate.text import SpeakerId
from voxgate.web.access import Caller, CurrentService, allow, guarded_router

router = guarded_router("speakers")


@router.post("/v1/speakers/{speaker_id}/enrollments", status_code=201, openapi_extra=AUDIO_BODY | allow(Role.ENROLLER))
async def add_enrollments(
    request: Request,
    service: CurrentService,
    caller: Caller,
    speaker_id: SpeakerId,
    force: Annotated[bool, Query(description="Admins only: add clips that sound like another person.")] = False,
) -> Enrolled:
    """Add clips to a speaker, all or none, creating the speaker if they are new."""
    with service.enrollment_threads.admit(request, service.limits.request_bytes) as admitted:
        uploads = await read_uploads(admitted, service.limits, most=service.limits.request_clips)
        return await service.enrollment_threads.run(lambda: enroll(service, caller, speaker_id, uploads, force=force))


@router.delete(
    "/v1/speakers/{speaker_id}/enrollments/{enrollment_id}", status_code=204, openapi_extra=allow(Role.ENROLLER)
)
async def delete_enrollment(service: CurrentService, caller: Caller, speaker_id: SpeakerId, enrollment_id: str) -> None:
    """Erase one clip, and retrain the speaker on the rest."""
    await service.enrollment_threads.run(lambda: remove_clip(service, caller, speaker_id, enrollment_id))
