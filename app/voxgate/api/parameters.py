"""Refuse a query that a route would only partly understand. A misspelt `zone` must not be taken for no zone."""

from fastapi.routing import APIRoute
from pydantic import BaseModel
from starlette.datastructures import QueryParams
from starlette.routing import BaseRoute
from starlette.types import Scope

from voxgate.errors import InvalidRequest

NAME_CHARACTERS = 80


def refuse_unknown_parameters(route: BaseRoute, scope: Scope) -> None:
    """The console's and the documentation's pages are not checked, since links to them pick up stray parameters."""
    if not scope["query_string"] or not isinstance(route, APIRoute) or not route.include_in_schema:
        return
    known, seen = _parameters_of(route), set()
    for name, _ in QueryParams(scope["query_string"]).multi_items():
        if name not in known:
            taken = ", ".join(known) or "none"
            raise InvalidRequest(f"{name[:NAME_CHARACTERS]!r} is not a parameter of this route, which takes {taken}.")
        if name in seen:
            raise InvalidRequest(f"The parameter {name!r} is given twice. Give it once.")
        seen.add(name)


def _parameters_of(route: APIRoute) -> list[str]:
    """Those that it parses itself and documents, and those that FastAPI parses for it, alone or as a model's fields."""
    names = [each["name"] for each in (route.openapi_extra or {}).get("parameters", ()) if each["in"] == "query"]
    for field in route.dependant.query_params:
        kind = field.field_info.annotation
        names += kind.model_fields if isinstance(kind, type) and issubclass(kind, BaseModel) else [field.alias]
    return names
