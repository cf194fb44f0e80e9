"""The routes. Each parses a request, calls one function and answers. Only admins may call one that has no `allow`."""

from fastapi import APIRouter


def new_router(tag: str) -> APIRouter:
    """Its routes' operation ids are their functions' names."""
    return APIRouter(tags=[tag], generate_unique_id_function=lambda route: route.name)
