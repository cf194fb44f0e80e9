"""What the OpenAPI document must say that FastAPI cannot see: keys, roles and problem answers."""

from typing import Any

from fastapi import FastAPI

from voxgate.web.access import allow
from voxgate.web.problems import MEDIA_TYPE, ProblemBody

OPEN_PATHS = ("/healthz", "/readyz")


def document_access_and_problems(app: FastAPI) -> None:
    generate = app.openapi

    def openapi() -> dict[str, Any]:
        if app.openapi_schema is None:
            app.openapi_schema = _completed(generate())
        return app.openapi_schema

    app.openapi = openapi  # type: ignore[method-assign]


def _completed(document: dict[str, Any]) -> dict[str, Any]:
    components = document["components"]
    components["securitySchemes"] = {"key": {"type": "http", "scheme": "bearer"}}
    components["schemas"]["Problem"] = ProblemBody.model_json_schema() | {"title": "Problem"}
    for unused in ("HTTPValidationError", "ValidationError"):
        components["schemas"].pop(unused, None)
    content = {MEDIA_TYPE: {"schema": {"$ref": "#/components/schemas/Problem"}}}
    for path, operations in document["paths"].items():
        for operation in operations.values():
            responses = operation["responses"]
            responses.pop("422", None)
            responses["503"] = {"description": "Not now: try again after `Retry-After` seconds", "content": content}
            if path not in OPEN_PATHS:
                roles = operation.setdefault("x-roles", allow()["x-roles"])
                operation["description"] = f"{operation.get('description', '')}\n\nRoles: {', '.join(roles)}."
                operation["security"] = [{"key": []}]
                responses["4XX"] = {"description": "Refused: `code` and `detail` say why", "content": content}
    return document
