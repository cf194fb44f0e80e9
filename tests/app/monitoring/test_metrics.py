import httpx
from prometheus_client.parser import text_string_to_metric_families

from tests.support.door import open_lobby
from tests.support.people import ADA, SILENCE
from tests.support.service import Api, speech


def total(text, name, **labels):
    samples = (sample for family in text_string_to_metric_families(text) for sample in family.samples)
    return sum(each.value for each in samples if each.name == name and labels.items() <= each.labels.items())


def test_metrics_count_true_reasons_and_stages_and_name_nobody(sqlite_site):
    with sqlite_site.app() as api:
        door = open_lobby(api)
        for clip in (speech(ADA), speech(ADA), SILENCE):
            door.identify(clip)
        door.verify("secret-name", speech(ADA))
        api.request("SECRET", "/secret-path")
        text = api.as_role("monitor").request("GET", "/metrics").text
    for labels in ({"decision": "match"}, {"reason": "replay"}, {"decision": "retry"}, {"reason": "unknown_speaker"}):
        assert total(text, "voxgate_decisions_total", **labels) == 1
    for stage in ("upload", "queue", "decode", "hear", "search", "record"):
        assert total(text, "voxgate_stage_seconds_count", stage=stage) == 4
    assert total(text, "voxgate_request_seconds_count", route="/v1/speakers/{speaker_id}/verify", status="200") == 1
    assert total(text, "voxgate_gallery_speakers") == 3 and "secret" not in text.lower()


def test_series_that_alerts_watch_start_at_zero(sqlite_site):
    with sqlite_site.app() as api:
        text = api.request("GET", "/metrics").text
    assert 'voxgate_decisions_total{decision="no_match",kind="identify",reason="replay"} 0.0' in text
    assert 'voxgate_request_seconds_count{method="POST",route="/v1/identify",status="429"} 0.0' in text


def test_any_worker_reports_the_sum_of_all(sqlite_site):
    one_connection_a_request = httpx.Limits(max_keepalive_connections=0)
    with (
        sqlite_site.serve(workers=2) as server,
        httpx.Client(base_url=server.url, limits=one_connection_a_request, trust_env=False, timeout=60) as http,
    ):
        api = Api(http)
        open_lobby(api)
        for _ in range(20):
            api.identify(speech(ADA))
        for _ in range(4):
            text = api.request("GET", "/metrics").text
            assert total(text, "voxgate_decisions_total") == 20 and total(text, "voxgate_gallery_speakers") == 3
