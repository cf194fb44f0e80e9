"""Faults that must not stop the doors: damaged rows, held locks, a rollback, and abused connections on loopback."""

import itertools
import resource
import threading
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import partial

import numpy as np

from tests.support.audio import written
from tests.support.door import at_once, open_lobby
from tests.support.people import ADA, BEN, CLEO, DEV, STRANGER
from tests.support.raw import announced, connect, send_until_closed
from tests.support.service import Api, LiveServer, Site, enrolment, problem, speech, wait_until
from tests.support.stored import all_rows, flip_a_bit, locked, put_back

SILENT_CONNECTIONS = 1100
LEAST_VISITS = 10
_seeds = itertools.count(1000)


@contextmanager
def door_in_use(name: str, site: Site, api: Api) -> Iterator[None]:
    """Ben keeps coming to a door with new speech. Each try must be answered and recorded, and name nobody else."""
    door, stop = api.as_role("door", "lobby"), threading.Event()
    answers, seconds = [], []

    def visit() -> None:
        while not stop.wait(0.02):
            response = door.try_identify(speech(BEN, seed=next(_seeds)))
            assert response.status_code == 200, response.text
            answers.append(response.json())
            seconds.append(response.elapsed.total_seconds())

    with ThreadPoolExecutor(1) as pool:
        visits = pool.submit(visit)
        try:
            yield
            wait_until(lambda: visits.done() or len(answers) >= LEAST_VISITS)
        finally:
            stop.set()
        visits.result()
    named = Counter(answer["speaker_id"] for answer in answers)
    assert named.keys() <= {"ben", None} and named["ben"], named
    require_recorded(site, {int(answer["event_id"]) for answer in answers})
    slowest = f"the slowest in {max(seconds) * 1000:.0f} ms"
    print(f"  {name}: another door got {len(answers)} answers, {named['ben']} of them matches, {slowest}", flush=True)


def require_recorded(site: Site, event_ids: set[int]) -> None:
    lost = event_ids - {event_id for (event_id,) in site.sql("SELECT id FROM events WHERE kind = 'identify'")}
    assert not lost, f"Decisions {lost} were answered and are not in the audit trail"


def damage_rows(site: Site, server: LiveServer) -> None:
    api = server.api
    with door_in_use("Damaged rows", site, api):
        (clip,) = api.enroll("dev", enrolment(DEV))["enrollments"]
        flip_a_bit(site, "summaries", clip_id=clip["id"])
        for table in ("voiceprints", "clips"):
            flip_a_bit(site, table, speaker_id="dev")
        for table in ("voiceprints", "fingerprints"):
            flip_a_bit(site, table, speaker_id="ada")
        site.sql("UPDATE subgroups SET stamp = id")  # the workers load every subgroup again, as at a start
        api.patch("cleo", name="Cleo")
        wait_until(lambda: {"ada", "dev"} <= {event["speaker_id"] for event in api.events(kind="speaker.mended")})
        assert api.identify(speech(ADA))["speaker_id"] == "ada" and api.identify(speech(DEV))["speaker_id"] is None
        assert api.as_role("door", "lobby").identify(enrolment(ADA))["reason"] == "replay"
        assert f"{clip['id']} of 'dev'" in api.read("/v1/status")["warnings"][0]["detail"]
        assert api.request("DELETE", "/v1/speakers/dev").is_success and not api.read("/v1/status")["warnings"]


def hold_locks(site: Site, server: LiveServer) -> None:
    """No door can be admitted while nothing can be recorded, so each must get a prompt 503 and leave no event."""
    api = server.api
    door, spare, probe = api.as_role("door", "lobby"), api.create_key("door", "*"), speech(BEN, seed=next(_seeds))
    calls = [partial(door.try_identify, probe)] * 2 + [partial(api.request, "DELETE", f"/v1/keys/{spare['id']}")]
    last_event = api.events()[0]
    for by_voxgate in (False,) if site.database_url else (False, True):
        with locked(site, by_voxgate=by_voxgate):
            time.sleep(1.1)  # for this long, /readyz trusts the last write
            responses = at_once([*calls, partial(api.request, "GET", "/readyz")])
        assert {problem(response)[0] for response in responses} == {503}
        slowest_seconds = max(response.elapsed.total_seconds() for response in responses)
        holder = "a frozen worker" if by_voxgate else "another program"
        print(f"  Lock held by {holder}: doors, revocation and /readyz got 503, the slowest in {slowest_seconds:.1f} s")
    assert api.events()[0] == last_event and door.identify(probe)["speaker_id"] == "ben"
    if site.database_url:
        with door_in_use("One speaker's row locked", site, api), site.database() as other, other.write() as connection:
            connection.exec_driver_sql("SELECT id FROM speakers WHERE id = 'ada' FOR UPDATE")
            assert problem(door.try_identify(speech(ADA, seed=next(_seeds)))) == (503, "database_unavailable")


def roll_back(site: Site, server: LiveServer) -> None:
    """One id is given to two people, in two histories of the same length."""
    api = server.api
    with site.serve() as replica:
        earlier = all_rows(site)
        api.enroll("guest", enrolment(DEV))
        assert {api.identify(speech(DEV))["speaker_id"] for _ in range(4)} == {"guest"}
        put_back(site, earlier)
        replica.api.enroll("guest", enrolment(STRANGER))
    with door_in_use("Rolled back", site, api):
        for voice, speaker_id in [(DEV, None), (STRANGER, "guest"), (CLEO, "cleo")] * 4:
            assert api.identify(speech(voice))["speaker_id"] == speaker_id


def abuse_connections(site: Site, server: LiveServer) -> None:
    faulty = server.api.as_role("door", "*")
    bomb = written(np.zeros((31 * 16000, 8)), "FLAC", rate=192_000)
    resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
    with door_in_use("Abused connections", site, server.api), ExitStack() as held:
        for _ in range(SILENT_CONNECTIONS):
            held.enter_context(connect(server))
        with connect(server) as link:
            link.sendall(b"GET /healthz HTTP/1.1\r\nX: ")
            assert send_until_closed(link, b"x" * 65536, most=1000), "Endless headers were taken"
        for _ in range(20):
            link, _ = held.enter_context(announced(server, "/v1/identify", 12_000_000, faulty.key))
            link.sendall(bytes(100_000))
        assert {problem(each) for each in at_once([partial(faulty.try_identify, bomb)] * 8)} == {
            (413, "audio_too_long")
        }


def suffer_mishaps(site: Site) -> None:
    with site.serve(workers=2) as server:
        open_lobby(server.api)
        for mishap in (damage_rows, hold_locks, roll_back, abuse_connections):
            mishap(site, server)
        kept = {speaker["speaker_id"]: speaker["status"] for speaker in server.api.read("/v1/speakers")["items"]}
        assert kept == dict.fromkeys(("ada", "ben", "cleo", "guest"), "ready"), kept
