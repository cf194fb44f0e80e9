from typing import Annotated

from fastapi import Query, Request

from voxgate.api.access import Caller
from voxgate.api.roles import allow
from voxgate.api.routes import new_router
from voxgate.api.service import CurrentService
from voxgate.api.uploads import AUDIO_BODY, read_uploads
from voxgate.enrollment.enroll import enroll, remove_clip
from voxgate.enrollment.schemas import Enrolled
from voxgate.jobs.engines import Models
from voxgate.keys.schemas import Role
from voxgate.text import SpeakerId

router = new_router("speakers")

# From the end of the upload to the commit: enough for the longest request, behind others, on a slow machine.
DEADLINE_SECONDS = 900.0


@router.post("/v1/speakers/{speaker_id}/enrollments", status_code=201, openapi_extra=AUDIO_BODY)
@allow(Role.ENROLLER)
async def add_enrollments(
    request: Request,
    service: CurrentService,
    caller: Caller,
    speaker_id: SpeakerId,
    force: Annotated[
        bool, Query(description="Admins only: add clips despite any doubt about whose voice they hold.")
    ] = False,
    channel: Annotated[int | None, Query(ge=1, description="Take this channel alone, counting from 1.")] = None,
) -> Enrolled:
    """Add clips to a speaker, all or none, creating the speaker if they are new."""
    settings, limits = service.settings, service.settings.audio_limits
    with service.enrollment_threads.admit(request, caller) as place:
        uploads = await read_uploads(place.request, limits, most=limits.request_clips)

        def work(models: Models) -> Enrolled:
            repository, gallery, engine = models.repository, models.gallery, models.engine
            return enroll(
                repository, gallery, engine, settings, caller, speaker_id, uploads, force=force, channel=channel
            )

        return await place.run(lambda: service.engines.run(work), DEADLINE_SECONDS)


@router.delete("/v1/speakers/{speaker_id}/enrollments/{enrollment_id}", status_code=204)
@allow(Role.ENROLLER)
async def delete_enrollment(
    request: Request, service: CurrentService, caller: Caller, speaker_id: SpeakerId, enrollment_id: str
) -> None:
    """Erase one clip, and retrain the speaker on the rest."""

    def work(models: Models) -> None:
        remove_clip(models.repository, models.engine, caller, speaker_id, enrollment_id)

    with service.enrollment_threads.admit(request, caller) as place:
        await place.run(lambda: service.engines.run(work), DEADLINE_SECONDS)
