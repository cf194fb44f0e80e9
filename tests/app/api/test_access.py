import re
import socket
from itertools import product
from urllib.parse import urlsplit

import pytest
from fastapi import APIRouter, Request, WebSocket
from starlette.applications import Starlette
from starlette.responses import PlainTextResponse
from starlette.routing import Mount, Route, WebSocketRoute
from starlette.testclient import WebSocketDenialResponse

from tests.support.service import problem
from voxgate.api.roles import allow
from voxgate.keys.schemas import Role

PUBLIC = {"/", "/console", "/docs", "/docs/assets", "/openapi.json", "/healthz", "/readyz"}
ROLES = ("admin", "enroller", "door", "monitor")
OPEN = {("GET", "/healthz"), ("GET", "/readyz")}
# Who may call each route besides admin.
ROUTES = {
    ("POST", "/v1/identify"): {"door"},
    ("POST", "/v1/speakers/{speaker_id}/verify"): {"door"},
    ("POST", "/v1/speakers/{speaker_id}/enrollments"): {"enroller"},
    ("DELETE", "/v1/speakers/{speaker_id}/enrollments/{enrollment_id}"): {"enroller"},
    ("GET", "/v1/speakers"): {"enroller"},
    ("GET", "/v1/speakers/{speaker_id}"): {"enroller"},
    ("PUT", "/v1/speakers/{speaker_id}"): {"enroller"},
    ("PATCH", "/v1/speakers/{speaker_id}"): {"enroller"},
    ("DELETE", "/v1/speakers/{speaker_id}"): set(),
    ("GET", "/v1/subgroups"): set(),
    ("POST", "/v1/keys"): set(),
    ("GET", "/v1/keys"): set(),
    ("GET", "/v1/me"): {"enroller", "door", "monitor"},
    ("DELETE", "/v1/keys/{key_id}"): set(),
    ("GET", "/v1/lockouts"): set(),
    ("DELETE", "/v1/keys/{key_id}/lockouts"): set(),
    ("GET", "/v1/status"): {"monitor"},
    ("GET", "/metrics"): {"monitor"},
    ("GET", "/v1/events"): set(),
    ("GET", "/v1/events.csv"): set(),
    ("GET", "/v1/speakers/{speaker_id}/export"): set(),
    ("GET", "/v1/speakers/{speaker_id}/lookalikes"): set(),
    ("POST", "/v1/webhooks"): set(),
    ("GET", "/v1/webhooks"): set(),
    ("PATCH", "/v1/webhooks/{webhook_id}"): set(),
    ("DELETE", "/v1/webhooks/{webhook_id}"): set(),
}


def test_every_route_answers_each_role_as_the_table_says(api):
    served = {
        (method, route.path)
        for route in api.http.app.routes
        for method in getattr(route, "methods", ())
        if route.include_in_schema or route.path.startswith(("/v1", "/metrics"))
    }
    assert served == ROUTES.keys() | OPEN
    callers = {role: api.as_role(role, "*") for role in ROLES}
    for (method, template), allowed in ROUTES.items():
        path = template.replace("{", "").replace("}", "")
        for key in (None, "not-a-key"):
            assert problem(api.with_key(key).request(method, path)) == (401, "unauthorized"), (method, path)
        for role, caller in callers.items():
            status = caller.request(method, path).status_code
            assert status != 401 and status < 500
            assert (status != 403) == (role in {"admin", *allowed}), (role, method, path)
    for method, path in OPEN:
        assert api.with_key(None).request(method, path).status_code == 200


def add_routes_that_forgot_the_key(app):
    """One of every kind. Returns the list to which each adds its name when it runs."""
    reached = []

    async def page(request: Request):
        reached.append(request.url.path)
        return PlainTextResponse("reached")

    async def talk(websocket: WebSocket):
        reached.append(websocket.url.path)
        await websocket.accept()
        await websocket.send_text("reached")
        await websocket.close()

    app.add_api_route("/new/api", page)
    app.add_api_route("/docs", page, methods=["POST"])
    app.add_route("/new/plain", page)
    app.add_api_websocket_route("/new/socket", talk)
    app.add_api_websocket_route("/healthz", talk)
    app.mount("/new/mount", Starlette(routes=[Route("/inner", page)]))
    return reached


def socket_status(api, path):
    try:
        with api.http.websocket_connect(path, headers={"Authorization": f"Bearer {api.key}"} if api.key else {}):
            return 101
    except WebSocketDenialResponse as refusal:
        return refusal.status_code


def test_every_route_socket_and_mount_needs_a_key_unless_it_is_public(sqlite_site):
    with sqlite_site.app() as api:
        reached, open_paths = add_routes_that_forgot_the_key(api.http.app), set()
        for route, caller in product(api.http.app.routes, (api.with_key(None), api.with_key("not-a-key"))):
            path = re.sub("[{}]", "", route.path) + ("/inner" if isinstance(route, Mount) else "")
            if isinstance(route, WebSocketRoute):
                assert socket_status(caller, path) == 401, path
                continue
            methods = {"GET", "POST"} if isinstance(route, Mount) else route.methods
            for method in methods | ({"HEAD"} if "GET" in methods else set()):
                if caller.request(method, path).status_code != 401:
                    assert method in ("GET", "HEAD"), (method, path)
                    open_paths.add(route.path)
    assert open_paths == PUBLIC and reached == []


def test_route_that_names_no_roles_is_for_admins_alone(sqlite_site):
    with sqlite_site.app() as api:
        add_routes_that_forgot_the_key(api.http.app)
        included = APIRouter()
        included.add_api_route("/new/included", lambda: "reached")
        api.http.app.include_router(included)
        for caller, expected in ((api.with_key(None), 401), (api.as_role("door", "*"), 403), (api, 200)):
            for path in ("/new/api", "/new/plain", "/new/mount/inner", "/new/included"):
                assert caller.request("GET", path).status_code == expected, path
            assert socket_status(caller, "/new/socket") == (101 if expected == 200 else expected)


def test_socket_lets_in_the_roles_that_it_names(sqlite_site):
    @allow(Role.DOOR)
    async def talk(websocket: WebSocket):
        await websocket.accept()
        await websocket.close()

    with sqlite_site.app() as api:
        api.http.app.add_api_websocket_route("/new/socket", talk)
        statuses = {role: socket_status(api.as_role(role, "*"), "/new/socket") for role in ROLES}
    assert statuses == {"admin": 101, "door": 101, "enroller": 403, "monitor": 403}


@pytest.mark.parametrize("role", ["door", "monitor"])
def test_key_revoked_a_moment_ago_learns_nothing_from_a_refusal(sqlite_site, monkeypatch, role):
    monkeypatch.setattr("voxgate.api.access.CACHE_KEY_SECONDS", 3600)
    with sqlite_site.app() as api:
        key = api.create_key(role, "*")
        caller = api.with_key(key["key"])
        assert caller.try_verify("ada", b"not audio").status_code in (403, 415)
        api.request("DELETE", f"/v1/keys/{key['id']}")
        assert problem(caller.try_verify("ada", b"not audio")) == (401, "unauthorized")


def test_key_is_checked_before_the_body_is_read(sqlite_site):
    with sqlite_site.serve() as server:
        for line in ("POST /v1/identify", "POST /v1/speakers/alice/enrollments", "POST /v1/keys"):
            with socket.create_connection(("127.0.0.1", urlsplit(server.url).port), timeout=10) as link:
                link.sendall(f"{line} HTTP/1.1\r\nHost: x\r\nContent-Length: 9999\r\n\r\n".encode())
                assert link.recv(100).startswith(b"HTTP/1.1 401")


def test_wrong_paths_and_methods_are_problems_too(sqlite_site):
    with sqlite_site.app() as api:
        assert problem(api.request("GET", "/v1/nothing")) == (404, "not_found")
        assert problem(api.request("GET", "/v1/identify")) == (405, "method_not_allowed")
        assert api.request("PUT", "/v1/keys").headers["Allow"] == "GET, HEAD, POST"
        assert "Content-Type" in api.request("POST", "/v1/keys", data={"name": "x"}).json()["detail"]


def test_api_page_needs_no_internet(sqlite_site):
    with sqlite_site.app() as api:
        page = api.http.get("/docs").text
        assert "://" not in page and "docs/assets/swagger-ui-bundle.js" in page
        assert api.http.get("/docs/assets/swagger-ui-bundle.js").status_code == 200
        identify = api.http.get("/openapi.json").json()["paths"]["/v1/identify"]["post"]
        assert identify["security"] and identify["requestBody"] and {"200", "4XX"} <= identify["responses"].keys()
