import zipfile

import numpy as np
from playwright.sync_api import expect

from tests.console.visitor import INSECURE_HOST
from tests.support.audio import wav
from tests.support.service import enrolment, speaker_path, speech
from voxgate_models.synthetic import Voice

MARKUP = '<img src=x onerror="alert(1)"> & <b>bold'
# Each test enrols voices of its own, since they share a server.
MEMBER, STRANGER, FILED, OTHER, LEAVER, TWICE = 2, 6, 8, 11, 5, 1


def test_person_enrolled_at_the_microphone_is_recognised_and_a_stranger_is_not(visitor, server):
    visitor.sign_in()
    visitor.type("Name", "Synthetic member")
    visitor.page.get_by_label("They agree").check()
    visitor.press("Continue")
    visitor.say(Voice.numbered(MEMBER).say(7, seed=0))
    visitor.sees("They can be recognised now")
    assert server.api.read("/v1/speakers/synthetic-member")["consent"]["recorded_by"] == "admin"
    visitor.open("Try it")
    visitor.sees("No decision yet")
    visitor.say(Voice.numbered(MEMBER).say(3, seed=1))
    visitor.sees("Recognised as synthetic-member", within=".verdict")
    visitor.sees("Synthetic member", within=".candidates .matched")
    visitor.sees("Shortlist", within=".stages")
    visitor.choose_file(speech(STRANGER))
    visitor.sees("Not recognised", within=".verdict")


def test_enrolment_from_files_explains_silence_and_another_voice(visitor, server):
    server.api.request("PUT", "/v1/speakers/filed", json={})
    visitor.sign_in()
    visitor.open("People")
    visitor.open("filed")
    visitor.open("Add speech")
    visitor.choose_file(wav(np.zeros(32000)))
    visitor.sees("No speech was heard")
    visitor.choose_file(enrolment(FILED))
    visitor.sees("They can be recognised now")
    visitor.choose_file(enrolment(OTHER))
    visitor.sees("That sounds like another voice")
    assert len(server.api.read("/v1/speakers/filed")["enrollments"]) == 1


def test_second_id_for_one_voice_is_refused_until_confirmed_and_then_pointed_out(visitor, server):
    server.api.enroll("first-id", enrolment(TWICE), force=True)
    server.api.request("PUT", "/v1/speakers/second-id", json={})
    visitor.sign_in()
    visitor.open("People")
    visitor.open("second-id")
    visitor.open("Add speech")
    visitor.choose_file(enrolment(TWICE))
    visitor.sees("is the voice of 'first-id', so nothing was added.")
    visitor.press("Add it anyway…")
    visitor.press("Add the speech")
    visitor.sees("A familiar voice")
    visitor.open("Their details")
    visitor.sees("This voice is also enrolled as first-id")
    for speaker_id in ("first-id", "second-id"):
        server.api.request("DELETE", speaker_path(speaker_id))


def test_names_stay_text_on_every_page(visitor, server):
    speaker_id = f"{MARKUP} 100%?#"
    server.api.request("PUT", speaker_path(speaker_id), json={"name": MARKUP, "zones": [MARKUP], "consent": MARKUP})
    server.api.request("POST", "/v1/keys", json={"name": MARKUP, "role": "door", "zone": MARKUP})
    visitor.sign_in()
    for link, title in (("Keys", "Keys"), ("Events", "Events"), ("People", "People"), (MARKUP, MARKUP)):
        visitor.open(link)
        visitor.sees(title, within="h1")
        visitor.sees(MARKUP, within="main")
        assert visitor.page.locator("main img, main b").count() == 0
    visitor.sees(speaker_id)


def test_person_is_found_edited_exported_and_deleted(visitor, server):
    server.api.enroll("leaver", enrolment(LEAVER), force=True)
    visitor.sign_in()
    visitor.open("Subgroups")
    visitor.sees("People by pitch")
    visitor.open("People")
    visitor.type("Search by name or id", "LEAV")
    expect(visitor.page.locator("tbody tr")).to_have_count(1)
    visitor.open("leaver")
    visitor.type("Zones", "lab\n\nloading bay ")
    server.api.patch("leaver", name="Renamed meanwhile")
    visitor.page.get_by_label("Enabled").uncheck()
    visitor.press("Save")
    visitor.sees("Disabled", within=".figures")
    saved = server.api.read("/v1/speakers/leaver")
    assert (saved["name"], saved["zones"], saved["enabled"]) == ("Renamed meanwhile", ["lab", "loading bay"], False)
    with visitor.page.expect_download() as download:
        visitor.press("Export")
    assert zipfile.is_zipfile(download.value.path())
    visitor.press("Delete…")
    visitor.press("Delete")
    visitor.sees("People", within="h1")
    assert server.api.request("GET", "/v1/speakers/leaver").status_code == 404


def test_key_shows_only_its_own_pages_and_is_signed_out_when_revoked(visitor, server):
    visitor.sign_in("not-a-key")
    visitor.sees("This key is unknown")
    door = server.api.create_key("door", "*")
    visitor.sign_in(door["key"])
    expect(visitor.page.locator("nav a")).to_have_text(["Try it"])
    server.api.request("DELETE", f"/v1/keys/{door['id']}")
    visitor.choose_file(speech(STRANGER))
    visitor.sees("has been revoked", within=".sign-in")
    assert visitor.page.evaluate("() => sessionStorage.length") == 0


def test_new_key_works_and_later_events_appear_by_themselves(visitor, server):
    visitor.sign_in()
    visitor.open("Keys")
    visitor.press("New key")
    visitor.type("Name", "Side door")
    visitor.type("Zone", "yard")
    visitor.press("Create")
    door = server.api.with_key(visitor.page.get_by_label("Key", exact=True).input_value())
    visitor.press("Done")
    visitor.open("Events")
    visitor.sees("Key created", within="tbody tr:first-child")
    door.identify(speech(STRANGER))
    visitor.sees("No match", within="tbody tr:first-child")


def test_locked_door_is_shown_and_cleared(visitor, server):
    door = server.api.as_role("door", "vault")
    statuses = (door.try_verify("nobody", speech(STRANGER, 2, seed)).status_code for seed in range(20))
    assert 429 in statuses
    visitor.sign_in()
    visitor.open("Keys")
    visitor.sees("locked until")
    visitor.page.get_by_role("listitem").filter(has_text="Verifying nobody").get_by_role("button").click()
    visitor.sees("lock-outs are cleared")
    assert door.verify("nobody", speech(STRANGER, 2, 20))["decision"] == "no_match"


def test_insecure_address_explains_why_there_is_no_microphone(visitor):
    visitor.url = visitor.url.replace("127.0.0.1", INSECURE_HOST)
    visitor.sign_in()
    visitor.open("Try it")
    visitor.sees("only at an https:// address")
    expect(visitor.page.get_by_role("button", name="Record")).to_be_disabled()


def test_policy_refuses_markup_and_covers_every_file(visitor, server):
    visitor.page.goto(server.url)
    write_markup = "() => { try { document.body.innerHTML = '<b>' } catch (error) { return error.name } }"
    with visitor.page.expect_event("pageerror"):
        assert visitor.page.evaluate(write_markup) == "TypeError"
    assert visitor.faults.pop() == "require-trusted-types-for"
    for path in ("/", "/console/index.html", "/console/main.js"):
        policy = server.api.http.get(path).headers["content-security-policy"]
        assert "default-src 'none'" in policy and "unsafe" not in policy


def test_admin_is_told_of_a_fallback_to_the_built_in_encoder(visitor, sqlite_site):
    with sqlite_site.serve(neural_model="auto") as offline:
        visitor.url = offline.url
        visitor.sign_in()
        visitor.sees("Running on the built-in encoder", within=".service-status")
        visitor.open("People")
        visitor.sees("Could not download", within=".service-status")


def test_unticking_consent_withdraws_it(visitor, server):
    server.api.request("PUT", "/v1/speakers/withdrawer", json={"consent": "form 7"})
    visitor.sign_in()
    visitor.open("People")
    visitor.open("withdrawer")
    visitor.page.get_by_label("They agree").uncheck()
    visitor.press("Save")
    visitor.sees("Refused or withdrawn")
    assert server.api.read("/v1/speakers/withdrawer")["consent"] is False
