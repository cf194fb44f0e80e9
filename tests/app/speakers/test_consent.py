import pytest

from tests.support.door import ADMITTED, UNKNOWN, told
from tests.support.people import ADA
from tests.support.service import enrolment, problem, speech

PATH = "/v1/speakers/ada"


def test_refusal_bars_under_every_key_until_an_admin_reverses_it(api, door):
    enroller = api.as_role("enroller")
    assert enroller.patch("ada", consent="Withdrawn")["consent"] is False
    assert told(door.identify(speech(ADA))) == told(door.verify("ada", speech(ADA, seed=101))) == UNKNOWN
    assert told(api.identify(speech(ADA))) == ("no_match", "not_allowed")
    assert api.events()[0]["detail"] == {"because": "consent"}
    for method in ("PUT", "PATCH"):
        for consent in (True, None, "pending"):
            assert problem(enroller.request(method, PATH, json={"consent": consent})) == (403, "forbidden")
    assert enroller.request("PUT", PATH, json={"name": "Ada"}).json()["consent"] is False
    assert api.patch("ada", consent="form 7")["has_consent"]
    assert told(door.identify(speech(ADA, seed=102))) == ADMITTED


def test_words_for_no_and_not_yet_are_no_consent_and_a_refusal_can_always_be_recorded(sqlite_site):
    with sqlite_site.app(require_consent=True) as api:
        for text, stored in {"no": False, " NO. ": False, "Refused": False, "Pending": "Pending"}.items():
            speaker = api.request("PUT", PATH, json={"consent": text}).json()
            assert (speaker["consent"], speaker["has_consent"]) == (stored, False)
            assert problem(api.try_enroll("ada", enrolment(ADA))) == (409, "consent_required")
        api.patch("ada", consent="form no. 7")
        api.enroll("ada", enrolment(ADA))
        assert api.patch("ada", consent=False)["consent"] is False
        assert problem(api.request("PATCH", PATH, json={"consent": None})) == (409, "consent_required")


@pytest.mark.parametrize("bar", [{"enabled": False}, {"valid_until": "2001-01-01T00:00:00Z"}, {"consent": False}])
def test_put_lifts_only_a_bar_that_it_names(sqlite_site, bar):
    with sqlite_site.app() as api:
        api.request("PUT", PATH, json={"name": "Ada", **bar})
        kept = api.request("PUT", PATH, json={}).json()
        assert bar.items() <= kept.items() and kept["name"] is None
        lifted = {"enabled": True, "valid_until": None, "consent": None}
        assert lifted.items() <= api.request("PUT", PATH, json=lifted).json().items()
