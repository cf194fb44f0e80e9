from typing import Annotated

from fastapi import Query, Request, Response
from pydantic_core import to_json

from voxgate.audio.upload import AUDIO_BODY, read_uploads
from voxgate.keys.schemas import Role
from voxgate.recognition.decide import Question, decide
from voxgate.recognition.policy import zone_in_force
from voxgate.recognition.schemas import Answer
from voxgate.text import SpeakerId, Zone
from voxgate.web.access import DecisionRoute, allow, guarded_router, key_of, service_of
from voxgate.web.paging import OrBlank

router = guarded_router("recognition", DecisionRoute)

ZoneQuery = Annotated[Zone | None, OrBlank, Query(description="Admit only speakers who have this zone.")]


@router.post("/v1/identify", response_model=Answer, openapi_extra=AUDIO_BODY | allow(Role.DOOR))
async def identify(
    request: Request,
    top: Annotated[int, Query(ge=1, le=100, description="How many candidates to list.")] = 5,
    zone: ZoneQuery = None,
) -> Response:
    """Tell who is speaking, among everyone enrolled."""
    caller = key_of(request)
    return await _answer(request, Question(caller, zone_in_force(caller, zone), top=top))


@router.post("/v1/speakers/{speaker_id}/verify", response_model=Answer, openapi_extra=AUDIO_BODY | allow(Role.DOOR))
async def verify(request: Request, speaker_id: SpeakerId, zone: ZoneQuery = None) -> Response:
    """Tell whether it is this speaker who is speaking."""
    caller = key_of(request)
    return await _answer(request, Question(caller, zone_in_force(caller, zone), claimed_id=speaker_id))


async def _answer(request: Request, question: Question) -> Response:
    service = service_of(request)
    uploads = await read_uploads(request, service.limits, most=1)
    answer = await service.recognition_threads.run(lambda: decide(service, question, uploads))
    return Response(to_json(answer), media_type="application/json")
