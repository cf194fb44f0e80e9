"""Every failure leaves as application/problem+json."""

import logging
from http import HTTPStatus

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, Field
from starlette.exceptions import HTTPException

from voxgate.errors import InvalidRequest, Problem, describe_faults
from voxgate.monitoring.logs import request_id

log = logging.getLogger(__name__)

MEDIA_TYPE = "application/problem+json"
FAULTS_SHOWN = 5
_HTTP_CODES = {400: "bad_request", 404: "not_found", 405: "method_not_allowed", 413: "too_large"}


class ProblemBody(BaseModel):
    status: int
    title: str
    code: str = Field(description="Stable, for programs to act on.")
    detail: str = Field(description="The cause and the remedy, for people.")


def refuse_encoded_slash(request: Request) -> None:
    """Routing sees `%2F` as a slash, which would turn one id into another route's path."""
    if b"%2f" in request.scope["raw_path"].lower():
        raise InvalidRequest("An id cannot contain '/'. Choose one without it.")


def install_problem_handlers(app: FastAPI) -> None:
    @app.exception_handler(Problem)
    async def on_problem(request: Request, problem: Problem) -> Response:
        request.scope["voxgate.code"] = problem.code
        if problem.status == HTTPStatus.INTERNAL_SERVER_ERROR:
            log.error("%s", problem.detail)
        return answer_with(problem)

    @app.exception_handler(RequestValidationError)
    async def on_invalid_request(_request: Request, error: RequestValidationError) -> Response:
        if isinstance(error.body, bytes):
            return answer_with(InvalidRequest("Send a JSON object with the header `Content-Type: application/json`."))
        return answer_with(InvalidRequest(describe_faults(error.errors()[:FAULTS_SHOWN])))

    @app.exception_handler(HTTPException)
    async def on_http_error(request: Request, error: HTTPException) -> Response:
        try:
            refuse_encoded_slash(request)
        except InvalidRequest as problem:
            return answer_with(problem)
        title = HTTPStatus(error.status_code).phrase
        detail = "No route takes this method and path. /docs lists them." if error.detail == title else error.detail
        code = _HTTP_CODES.get(error.status_code, "http_error")
        body = ProblemBody(status=error.status_code, title=title, code=code, detail=detail)
        return Response(body.model_dump_json(), body.status, error.headers, MEDIA_TYPE)

    @app.exception_handler(Exception)
    async def on_bug(_request: Request, _error: Exception) -> Response:
        answer = answer_with(Problem("The service met an error that it did not expect. Its log has the cause."))
        answer.headers["X-Request-ID"] = request_id.get() or ""  # this handler runs outside all middleware
        return answer


def answer_with(problem: Problem) -> Response:
    headers = {}
    if problem.retry_after_seconds is not None:
        headers["Retry-After"] = str(problem.retry_after_seconds)
    if problem.status == HTTPStatus.UNAUTHORIZED:
        headers["WWW-Authenticate"] = "Bearer"
    detail = problem.detail.encode(errors="replace").decode()  # it may quote a lone surrogate from the request
    body = ProblemBody(status=problem.status, title=problem.title, code=problem.code, detail=detail)
    return Response(body.model_dump_json(), problem.status, headers, MEDIA_TYPE)
