"""Real `voxgate serve` processes that share one database."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from tests.support.people import ADA, BEN, CLEO
from tests.support.service import enrolment, free_port, problem, speaker_path, speech, wait_until
from tests.support.vectors import save_other_calibration


@contextmanager
def asking_all_the_while(*questions):
    """Yields a list that grows by the result of each question, asked again and again until the block ends."""
    results, stop = [], threading.Event()

    def ask(question):
        while not stop.is_set():
            results.append(question())

    with ThreadPoolExecutor(len(questions)) as pool:
        askers = [pool.submit(ask, question) for question in questions]
        try:
            yield results
        finally:
            stop.set()
        for asker in askers:
            asker.result()


def test_once_a_deletion_is_answered_no_replica_admits_that_person(site):
    deleted = threading.Event()
    with site.serve(ready=False) as first, site.serve() as second:
        first.wait_until_ready()
        first.api.enroll("ada", enrolment(ADA))
        assert first.api.identify(speech(ADA))["speaker_id"] == second.api.verify("ada", speech(ADA))["speaker_id"]
        with asking_all_the_while(
            lambda: (deleted.is_set(), first.api.try_identify(speech(ADA))),
            lambda: (deleted.is_set(), second.api.try_identify(speech(ADA))),
            lambda: (deleted.is_set(), second.api.try_verify("ada", speech(ADA))),
        ) as answers:
            wait_until(lambda: len(answers) > 10)
            assert first.api.request("DELETE", speaker_path("ada")).status_code == 204
            deleted.set()
            wait_until(lambda: sum(is_after for is_after, _ in answers) > 10)
        assert {response.status_code for _, response in answers} <= {200, 404}
        assert {is_after for is_after, response in answers if response.json().get("decision") == "match"} == {False}
        # Not even a request that was under way recorded a match after the deletion, or left her id behind.
        (deletion,) = second.api.events(kind="speaker.deleted")
        assert max(int(event["id"]) for event in second.api.events(decision="match")) < int(deletion["id"])
        assert second.api.events(speaker_id="ada") == []


def test_rolling_upgrade_to_another_engine_gives_right_answers_throughout(site, tmp_path):
    second_model = save_other_calibration(tmp_path / "second.json")

    def named(api):
        response = api.try_identify(speech(ADA))
        return response.json()["speaker_id"] if response.is_success else problem(response)

    with site.serve() as old:
        old.api.enroll("ada", enrolment(ADA))
        old.api.enroll("ben", enrolment(BEN))
        with site.serve(ready=False, calibration=second_model) as new:
            wait_until(lambda: len(site.sql("SELECT 1 FROM voiceprints")) == 4)
            with asking_all_the_while(lambda: named(new.api)) as answers:
                wait_until(lambda: answers)
                old.api.enroll("cleo", enrolment(CLEO))
                old.api.request("DELETE", speaker_path("ben"))
                assert named(old.api) == "ada" and new.api.read("/v1/status")["rebuilding"]
                old.process.terminate()
                wait_until(lambda: new.api.read("/v1/status")["rebuilding"] is None)
            assert set(answers) == {"ada"}
            assert [new.api.identify(speech(voice))["speaker_id"] for voice in (BEN, CLEO)] == [None, "cleo"]


def test_older_code_stops_answering_and_will_not_start_on_a_newer_schema(site, live):
    site.sql("UPDATE alembic_version SET version_num = '9999'")
    for refused in (live.api.try_identify(speech(ADA)), live.api.try_enroll("ada", enrolment(ADA))):
        assert problem(refused) == (503, "not_ready_to_serve")
    assert not live.api.is_ready()
    start = site.command("serve", port=free_port())
    assert start.returncode == 2 and "newer" in start.stderr
    assert site.sql("SELECT version_num FROM alembic_version") == [("9999",)]
