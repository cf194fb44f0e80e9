"""What the service does not understand is refused, and never taken for "no zone"."""

import re
from urllib.parse import urljoin

import pytest

from tests.support.people import ADA
from tests.support.service import Site, problem, speech

INVALID = (422, "invalid_request")


@pytest.fixture(scope="module")
def api(tmp_path_factory):
    with Site(tmp_path_factory.mktemp("site")).app() as api:
        yield api


def test_every_route_takes_its_documented_parameters_and_no_other(api):
    for template, operations in api.read("/openapi.json")["paths"].items():
        for method, operation in operations.items():
            path = template.replace("{", "").replace("}", "")
            refused = api.request(method, path, params={"zones": "lab"})
            assert problem(refused) == INVALID and "'zones'" in refused.json()["detail"], (method, path)
            documented = {each["name"] for each in operation.get("parameters", ()) if each["in"] == "query"}
            taken = refused.json()["detail"].rpartition("takes ")[2].rstrip(".").split(", ")
            assert set(taken) == (documented or {"none"}), (method, path)


@pytest.mark.parametrize("query", ["zone=", "zone", "zone=%20", "zone=lab&zone=*", "Zone=lab"])
def test_blank_repeated_or_misspelt_zone_is_refused(api, query):
    for method, path in (("POST", "/v1/identify"), ("POST", "/v1/speakers/ada/verify"), ("GET", "/v1/events")):
        refused = api.request(method, f"{path}?{query}", content=speech(ADA))
        assert problem(refused) == INVALID and "zone" in refused.json()["detail"].lower()


def test_zone_in_a_form_is_refused(api):
    for path in ("/v1/identify", "/v1/speakers/ada/verify", "/v1/speakers/ada/enrollments"):
        refused = api.request("POST", path, data={"zone": "lab"}, files={"audio": speech(ADA)})
        assert problem(refused) == INVALID and "'zone'" in refused.json()["detail"]


def test_refused_method_is_told_all_that_the_path_takes(api):
    allowed = {
        "/v1/speakers/ada": "DELETE, GET, HEAD, PATCH, PUT",
        "/console/main.js": "GET, HEAD",
        "/docs": "GET, HEAD",
    }
    assert {path: api.request("POST", path).headers["Allow"] for path in allowed} == allowed


def test_documentation_stays_under_a_proxys_prefix(api):
    page = "http://proxy/voice/docs"
    links = re.findall(r"""(?:href=|src=|url: )["']([^"']+)""", api.request("GET", "/docs").text)
    assert len(links) == 4
    for link in (urljoin(page, link) for link in links):
        assert link.startswith("http://proxy/voice/")
        assert api.with_key(None).request("GET", link.removeprefix("http://proxy/voice")).status_code == 200
    (server,) = api.read("/openapi.json")["servers"]
    assert urljoin("http://proxy/voice/openapi.json", server["url"]) == "http://proxy/voice/"
