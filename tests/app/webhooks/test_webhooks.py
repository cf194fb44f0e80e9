import base64
import threading
from datetime import datetime

import pytest
from sqlalchemy import event
from standardwebhooks import Webhook, WebhookVerificationError

from tests.support.people import ADA, BEN, SILENCE
from tests.support.receiver import receiving
from tests.support.service import problem, speech, wait_until
from tests.support.stored import all_rows, enroll_three
from voxgate.jobs import courier
from voxgate.webhooks import deliveries


def state_of(api):
    (webhook,) = api.read("/v1/webhooks")["items"]
    return webhook


@pytest.fixture
def quick_retries(monkeypatch):
    monkeypatch.setattr(deliveries, "RETRY_SECONDS", (0.05, 0.1))
    monkeypatch.setattr(courier, "POLL_SECONDS", 0.02)


def test_match_arrives_signed_without_waiting_for_a_poll(site, monkeypatch):
    monkeypatch.setattr(courier, "POLL_SECONDS", 3600)
    with site.app() as api, receiving() as receiver:
        enroll_three(api)
        secret = receiver.subscribe(api)["secret"]
        answer = api.as_role("door", "lobby").identify(speech(ADA))
        (received,) = receiver.wait_for(1)
        message = Webhook(secret).verify(received.body, received.headers)
        (decision,) = api.events(kind="identify")
        assert (message["type"], message["timestamp"]) == ("decision.match", decision["created_at"])
        expected = {"event_id": answer["event_id"], "speaker_id": "ada", "name": "Ada Ñg", "metadata": {"badge": 17}}
        assert expected.items() <= message["data"].items() and message["data"]["zone"] == "lobby"
        with pytest.raises(WebhookVerificationError):
            Webhook(secret).verify(received.body.replace(b"ada", b"ben"), received.headers)
        wait_until(lambda: state_of(api)["pending"] == 0)


def test_refused_claim_names_nobody_and_filters_choose_decisions(api):
    enroll_three(api)
    with receiving() as everything, receiving() as lobby_matches:
        everything.subscribe(api, zone="*")
        lobby_matches.subscribe(api, decision="match", zone="lobby")
        api.verify("ada", speech(BEN), zone="lobby")
        api.identify(speech(ADA))
        api.patch("ben", name="Ben")
        wanted = api.identify(speech(ADA), zone="lobby")["event_id"]
        wait_until(lambda: not any(webhook["pending"] for webhook in api.read("/v1/webhooks")["items"]))
    assert [received.json["data"]["event_id"] for received in lobby_matches.received] == [wanted]
    (refusal,) = [received.json["data"] for received in everything.received if b'"verify"' in received.body]
    assert (refusal["speaker_id"], refusal["name"], refusal["metadata"]) == (None, None, None)
    assert len(everything.received) == 3


def test_secret_is_shown_once_and_stored_encrypted(api, site):
    with receiving() as receiver:
        webhook = receiver.subscribe(api)
    key = base64.b64decode(webhook["secret"].removeprefix("whsec_"))
    assert "secret" not in state_of(api) and webhook["secret"][6:] not in str(all_rows(site))
    assert key not in all_rows(site)["webhooks"][0]["sealed"]
    path = f"/v1/webhooks/{webhook['id']}"
    assert api.request("DELETE", path).status_code == 204
    assert problem(api.request("DELETE", path)) == (404, "not_found")
    assert [entry["kind"] for entry in api.events()[:2]] == ["webhook.deleted", "webhook.created"]


def test_url_must_be_http_and_hold_no_password(sqlite_site):
    with sqlite_site.app() as api, receiving() as receiver:
        for url in ("", "door", receiver.url.replace("http", "ftp"), receiver.url.replace("//", "//me:secret@")):
            assert problem(api.request("POST", "/v1/webhooks", json={"url": url})) == (422, "invalid_request")


def test_redirect_is_not_followed_and_retries_back_off_to_an_end(quick_retries, api):
    with receiving(307) as receiver:
        receiver.subscribe(api)
        api.identify(SILENCE)
        wait_until(lambda: state_of(api)["abandoned"] == 1)
    webhook = state_of(api)
    assert webhook["pending"] == 0 and "Redirects" in webhook["last_error"]
    assert [received.path for received in receiver.received] == ["/hook"] * 3
    assert len({(received.headers["webhook-id"], received.body) for received in receiver.received}) == 1
    assert not any("cookie" in map(str.lower, received.headers) for received in receiver.received)
    decided_at = datetime.fromisoformat(receiver.received[0].json["timestamp"])
    assert (datetime.fromisoformat(webhook["last_attempt_at"]) - decided_at).total_seconds() >= 0.15


def test_message_outlives_the_service_and_names_nobody_once_they_are_erased(site):
    with receiving(503) as receiver:
        with site.app() as api:
            enroll_three(api)
            receiver.subscribe(api)
            api.identify(speech(ADA))
            wait_until(lambda: state_of(api)["last_error"])
            api.request("DELETE", "/v1/speakers/ada")
        receiver.status = 200
        with site.app() as api:
            wait_until(lambda: state_of(api)["pending"] == 0)
            assert state_of(api)["last_error"] is None
    first, last = receiver.received[0].json, receiver.received[-1].json
    assert first["data"]["speaker_id"] == "ada" and first["timestamp"] == last["timestamp"]
    assert last["data"]["speaker_id"].startswith("erased-") and last["data"]["name"] is last["data"]["metadata"] is None


def test_silent_receiver_holds_up_neither_answers_nor_other_receivers(monkeypatch, api):
    monkeypatch.setattr(courier, "ATTEMPT_SECONDS", 3600)
    with receiving() as silent, receiving() as quick:
        silent.open.clear()
        silent.subscribe(api)
        quick.subscribe(api)
        for _ in range(courier.IN_FLIGHT + 4):
            api.identify(SILENCE)
        quick.wait_for(courier.IN_FLIGHT + 4)
        assert len(silent.wait_for(courier.IN_FLIGHT)) == courier.IN_FLIGHT


def test_attempt_that_gets_no_answer_is_given_up(monkeypatch, sqlite_site):
    monkeypatch.setattr(courier, "ATTEMPT_SECONDS", 0.1)
    with sqlite_site.app() as api, receiving() as receiver:
        receiver.open.clear()
        receiver.subscribe(api)
        api.identify(SILENCE)
        wait_until(lambda: "did not answer" in str(state_of(api)["last_error"]))


def test_replicas_deliver_each_decision_once(quick_retries, site):
    with site.app() as first, site.app() as second, receiving() as receiver:
        receiver.subscribe(first)
        decided = [api.identify(SILENCE)["event_id"] for api in (first, second) * 15]
        wait_until(lambda: state_of(first)["pending"] == 0)
    assert sorted(received.json["data"]["event_id"] for received in receiver.received) == sorted(decided)


def test_message_claimed_by_a_worker_that_stopped_is_sent_again(monkeypatch, site):
    monkeypatch.setattr(deliveries, "CLAIM_SECONDS", 1)
    monkeypatch.setattr(courier, "STOP_SECONDS", 0)
    with receiving() as receiver:
        receiver.open.clear()
        with site.app() as api:
            receiver.subscribe(api)
            api.identify(SILENCE)
            receiver.wait_for(1)
        receiver.open.set()
        with site.app() as api:
            wait_until(lambda: state_of(api)["pending"] == 0)
    assert len(receiver.received) >= 2


def test_decision_runs_no_statement_for_webhooks_when_there_are_none(sqlite_site):
    statements = []

    def note(sql):
        if threading.current_thread().name.startswith("recognition"):
            statements.append(sql)

    with sqlite_site.app() as api:
        event.listen(api.service.repository.database.engine, "checkout", lambda link, *_: link.set_trace_callback(note))
        api.identify(SILENCE)
    about_webhooks = {sql for sql in statements if "webhooks" in sql or "outbox" in sql}
    assert [sql.split()[:3] for sql in about_webhooks] == [["INSERT", "INTO", "events"]]
