"""Answer every failure as application/problem+json."""

import logging
from http import HTTPStatus

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, Field
from starlette.exceptions import HTTPException
from starlette.types import Scope

from voxgate.errors import InvalidRequest, Problem, describe_faults
from voxgate.monitoring.logs import request_id

log = logging.getLogger(__name__)

MEDIA_TYPE = "application/problem+json"
FAULTS_SHOWN = 5
_HTTP_CODES = {400: "bad_request", 404: "not_found", 405: "method_not_allowed", 408: "upload_stalled", 413: "too_large"}


class ProblemBody(BaseModel):
    status: int
    title: str
    code: str = Field(description="Stable, for programs to act on.")
    detail: str = Field(description="The cause and the remedy, for people.")
    clip: int | None = Field(None, description="The number, from 1, of the form's clip that is at fault, if one is.")


def refuse_encoded_slash(scope: Scope) -> None:
    """Routing reads `%2F` as a slash, so an id that holds one could reach another route."""
    if b"%2f" in scope["raw_path"].lower():
        raise InvalidRequest("An id cannot contain '/'. Choose one without it.")


def install_problem_handlers(app: FastAPI) -> None:
    @app.exception_handler(Problem)
    async def on_problem(request: Request, problem: Problem) -> Response:
        if problem.status == HTTPStatus.INTERNAL_SERVER_ERROR:
            log.error("%s", problem.detail)
        return answer_problem(request.scope, problem)

    @app.exception_handler(RequestValidationError)
    async def on_invalid_request(request: Request, error: RequestValidationError) -> Response:
        if isinstance(error.body, bytes):
            detail = "Send a JSON object with the header `Content-Type: application/json`."
        else:
            detail = describe_faults(error.errors()[:FAULTS_SHOWN])
        return answer_problem(request.scope, InvalidRequest(detail))

    @app.exception_handler(HTTPException)
    async def on_http_error(request: Request, error: HTTPException) -> Response:
        return answer_http_error(request.scope, error)

    @app.exception_handler(Exception)
    async def on_bug(request: Request, _error: Exception) -> Response:
        problem = Problem("The service met an error that it did not expect. Its log has the cause.")
        answer = answer_problem(request.scope, problem)
        answer.headers["X-Request-ID"] = request_id.get() or ""  # this handler runs outside all middleware
        return answer


def answer_problem(scope: Scope, problem: Problem) -> Response:
    scope["voxgate.code"] = problem.code  # for the request's line in the log
    headers = {}
    if problem.retry_after_seconds is not None:
        headers["Retry-After"] = str(problem.retry_after_seconds)
    if problem.status == HTTPStatus.UNAUTHORIZED:
        headers["WWW-Authenticate"] = "Bearer"
    detail = problem.detail.encode(errors="replace").decode()  # it may quote a lone surrogate from the request
    body = ProblemBody(status=problem.status, title=problem.title, code=problem.code, detail=detail, clip=problem.clip)
    return Response(body.model_dump_json(exclude_none=True), problem.status, headers, MEDIA_TYPE)


def answer_http_error(scope: Scope, error: HTTPException) -> Response:
    try:
        refuse_encoded_slash(scope)
    except InvalidRequest as problem:
        return answer_problem(scope, problem)
    title = HTTPStatus(error.status_code).phrase
    detail = "No route takes this method and path. /docs lists them." if error.detail == title else error.detail
    code = _HTTP_CODES.get(error.status_code, "http_error")
    body = ProblemBody(status=error.status_code, title=title, code=code, detail=detail, clip=None)
    # Only a mount of static files refuses a method without saying which it takes.
    headers = error.headers or ({"Allow": "GET, HEAD"} if body.status == HTTPStatus.METHOD_NOT_ALLOWED else None)
    return Response(body.model_dump_json(exclude_none=True), body.status, headers, MEDIA_TYPE)
