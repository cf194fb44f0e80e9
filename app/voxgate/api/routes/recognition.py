from typing import Any

from fastapi import Request, Response
from pydantic import BaseModel, Field, ValidationError
from pydantic_core import to_json

from voxgate.api.access import key_of
from voxgate.api.roles import allow
from voxgate.api.routes import new_router
from voxgate.api.service import service_of
from voxgate.api.uploads import AUDIO_BODY, read_uploads
from voxgate.errors import InvalidRequest, describe_faults
from voxgate.jobs.engines import Models
from voxgate.keys.schemas import Role
from voxgate.monitoring.metrics import Stopwatch
from voxgate.recognition.decide import decide
from voxgate.recognition.question import Question
from voxgate.recognition.schemas import Answer
from voxgate.text import SpeakerId, Zone

router = new_router("recognition")

# From the end of the upload to the decision. Nobody waits longer at a door; another key may send ten minutes of audio.
DOOR_SECONDS, OTHER_SECONDS = 10.0, 300.0

IDEMPOTENCY_KEY = {
    "name": "Idempotency-Key",
    "in": "header",
    "description": "Any random text. The same request sent again with it within 10 s gets its first answer.",
    "schema": {"type": "string"},
}


class Options(BaseModel):
    """The query string. Validated here, because FastAPI's own parsing would be a third of the event loop's work."""

    top: int = Field(5, ge=1, le=100, description="How many candidates to list.")
    zone: Zone | None = Field(None, description="Admit only speakers who have this zone.")
    channel: int | None = Field(None, ge=1, description="Hear this channel alone, counting from 1.")


def _documented(*options: str) -> dict[str, Any]:
    schemas = Options.model_json_schema()["properties"]
    parameters = [{"name": name, "in": "query", "schema": schemas[name]} for name in options]
    return AUDIO_BODY | {"parameters": [*parameters, IDEMPOTENCY_KEY]}


@router.post("/v1/identify", response_model=Answer, openapi_extra=_documented("top", "zone", "channel"))
@allow(Role.DOOR, cache_key=True)
async def identify(request: Request) -> Response:
    """Tell who is speaking, among everyone enrolled."""
    return await _answer(request, claimed_id=None)


@router.post("/v1/speakers/{speaker_id}/verify", response_model=Answer, openapi_extra=_documented("zone", "channel"))
@allow(Role.DOOR, cache_key=True)
async def verify(request: Request, speaker_id: SpeakerId) -> Response:
    """Tell whether it is this speaker who is speaking."""
    return await _answer(request, speaker_id)


async def _answer(request: Request, claimed_id: str | None) -> Response:
    service, caller = service_of(request.scope), key_of(request.scope)
    try:
        options = Options.model_validate(dict(request.query_params))
    except ValidationError as error:
        raise InvalidRequest(describe_faults(error.errors())) from None
    question = Question(
        caller, options.zone, options.top, claimed_id, options.channel, request.headers.get("idempotency-key")
    )
    watch, limits = Stopwatch(service.metrics), question.audio_limits(service.settings)
    with service.recognition_threads.admit(request, caller) as place:
        (upload,) = await read_uploads(place.request, limits, most=1)
        watch.lap("upload")

        def work(models: Models) -> Answer:
            return decide(models.repository, models.gallery, models.engine, service.settings, question, upload, watch)

        answer = await place.run(lambda: service.engines.run(work), DOOR_SECONDS if caller.is_door else OTHER_SECONDS)
    request.scope["voxgate.event_id"] = answer["event_id"]
    return Response(to_json(answer), media_type="application/json")
