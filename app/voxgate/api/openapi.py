"""The documentation page, and what its OpenAPI document must say that FastAPI cannot see: keys, roles, problems."""

from collections.abc import Sequence
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.openapi.docs import get_swagger_ui_html
from fastapi.routing import APIRoute
from starlette.routing import BaseRoute

from voxgate.api.problems import MEDIA_TYPE, ProblemBody
from voxgate.api.roles import access_to, is_public


async def docs_page(_request: Request) -> Response:
    """Its addresses are relative, so that it works under a proxy's path prefix."""
    return get_swagger_ui_html(
        title="voxgate",
        openapi_url="openapi.json",
        swagger_js_url="docs/assets/swagger-ui-bundle.js",
        swagger_css_url="docs/assets/swagger-ui.css",
        swagger_favicon_url="docs/assets/favicon.png",
        swagger_ui_parameters={"validatorUrl": None},
    )


def document_access_and_problems(app: FastAPI) -> None:
    generate = app.openapi

    def openapi() -> dict[str, Any]:
        if app.openapi_schema is None:
            app.openapi_schema = _completed(generate(), app.routes)
        return app.openapi_schema

    app.openapi = openapi  # type: ignore[method-assign]


def _completed(document: dict[str, Any], routes: Sequence[BaseRoute]) -> dict[str, Any]:
    components = document["components"]
    components["securitySchemes"] = {"key": {"type": "http", "scheme": "bearer"}}
    components["schemas"]["Problem"] = ProblemBody.model_json_schema() | {"title": "Problem"}
    for unused in ("HTTPValidationError", "ValidationError"):
        components["schemas"].pop(unused, None)
    content = {MEDIA_TYPE: {"schema": {"$ref": "#/components/schemas/Problem"}}}
    for route in routes:
        if not isinstance(route, APIRoute) or not route.include_in_schema:
            continue
        for method in route.methods or ():
            operation = document["paths"][route.path_format][method.lower()]
            responses = operation["responses"]
            responses.pop("422", None)
            responses["503"] = {"description": "Not now: try again after `Retry-After` seconds", "content": content}
            if not is_public(route, method):
                roles = operation["x-roles"] = [role.value for role in access_to(route).roles]
                operation["description"] = f"{operation.get('description', '')}\n\nRoles: {', '.join(roles)}."
                operation["security"] = [{"key": []}]
                responses["4XX"] = {"description": "Refused: `code` and `detail` say why", "content": content}
    return document
