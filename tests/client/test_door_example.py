import itertools
import os
import subprocess
import sys

import httpx
import pytest

from examples import door as example
from tests.support.people import ADA, CLEO, SILENCE, STRANGER
from tests.support.service import speech
from voxgate_client import Client

UNHEARD_SEEDS = itertools.count(600)


def fresh(voice):
    return speech(voice, seed=next(UNHEARD_SEEDS))


@pytest.fixture
def door_key(server):
    return server.api.create_key("door", "lobby")


@pytest.fixture
def door(server, door_key):
    with Client(server.url, door_key["key"]) as client:
        yield client


def visit(client, record):
    pulses, said = [], []
    opened = example.attend(client, record, pulses.append, said.append)
    assert opened == bool(pulses)
    return [result.speaker_id for result in pulses], said


def saying(*clips):
    return iter(clips).__next__


def test_member_is_prompted_again_and_then_let_in(door):
    pulses, said = visit(door, saying(SILENCE, fresh(ADA)))
    assert pulses == ["ada"] and said[1:] == [example.ADVICE["no_speech"], "Welcome, Ada Ng."]


@pytest.mark.parametrize("voice", [STRANGER, CLEO])
def test_stranger_or_member_of_another_zone_stays_out(door, voice):
    assert visit(door, saying(fresh(voice))) == ([], ["Please say a sentence.", "Sorry, I cannot let you in."])


def test_door_gives_up_on_silence(door):
    pulses, said = visit(door, lambda: SILENCE)
    assert pulses == [] and len(said) == example.TRIES + 1


def test_door_stays_shut_when_its_key_or_microphone_fails(door, door_key, server):
    def unplugged():
        raise OSError("no such device")

    server.api.request("DELETE", f"/v1/keys/{door_key['id']}")
    for record in (saying(fresh(ADA)), unplugged):
        pulses, said = visit(door, record)
        assert pulses == [] and "out of order" in said[-1]


def test_locked_out_visitor_is_told_how_long_to_wait():
    answer = httpx.Response(429, json={"code": "locked_out", "detail": "Wait."}, headers={"Retry-After": "30"})
    with Client("http://voxgate.test", "key", transport=httpx.MockTransport(lambda request: answer)) as client:
        pulses, said = visit(client, saying(SILENCE))
    assert pulses == [] and "30 seconds" in said[-1]


def test_example_runs_as_a_program(server, door_key, tmp_path):
    (tmp_path / "ada.wav").write_bytes(fresh(ADA))
    environment = os.environ | {"VOXGATE_URL": server.url, "VOXGATE_KEY": door_key["key"]}
    command = [sys.executable, example.__file__, tmp_path / "ada.wav"]
    assert "relay pulsed" in subprocess.run(command, env=environment, capture_output=True, text=True, check=True).stdout
