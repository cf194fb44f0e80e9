"""A live service with a few clearly different people, and a way to run the commands against it."""

import json
import sys
from contextlib import contextmanager
from typing import NamedTuple

import pytest

from tests.support.audio import wav
from tests.support.service import Site, enrolment
from voxgate.cli import main

ADA, BEN, CLEO, DEV, STRANGER = 1, 0, 11, 3, 188
SILENCE = wav([0.0] * 32000)


@contextmanager
def lobby(folder, **settings):
    """Ada and Ben may enter the lobby; Cleo is enrolled, but may not."""
    with Site(folder).serve(**settings) as server:
        for speaker_id, voice in {"ada": ADA, "ben": BEN, "cleo": CLEO}.items():
            server.api.enroll(speaker_id, enrolment(voice))
        server.api.patch("ada", name="Ada Ng", zones=["lobby"], metadata={"badge": 17})
        server.api.patch("ben", zones=["lobby"])
        yield server


class Ran(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


def run_command(monkeypatch, capsys, *arguments):
    """`voxgate …` in this process."""
    monkeypatch.setattr(sys, "argv", ["voxgate", *map(str, arguments)])
    with pytest.raises(SystemExit) as end:
        main()
    return Ran(end.value.code or 0, *capsys.readouterr())
