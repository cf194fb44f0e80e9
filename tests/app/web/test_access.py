import socket
from urllib.parse import urlsplit

from tests.support.service import problem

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
    ("GET", "/metrics"): {"monitor"},
    ("GET", "/v1/events"): set(),
    ("GET", "/v1/events.csv"): set(),
    ("GET", "/v1/speakers/{speaker_id}/export"): set(),
    ("POST", "/v1/webhooks"): set(),
    ("GET", "/v1/webhooks"): set(),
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
        assert "Content-Type" in api.request("POST", "/v1/keys", data={"name": "x"}).json()["detail"]


def test_api_page_needs_no_internet(sqlite_site):
    with sqlite_site.app() as api:
        page = api.http.get("/docs").text
        assert "://" not in page and "/docs/assets/swagger-ui-bundle.js" in page
        assert api.http.get("/docs/assets/swagger-ui-bundle.js").status_code == 200
        identify = api.http.get("/openapi.json").json()["paths"]["/v1/identify"]["post"]
        assert identify["security"] and identify["requestBody"] and {"200", "4XX"} <= identify["responses"].keys()
