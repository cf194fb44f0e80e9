"""The demo's throw-away server, its synthetic speakers and its sample recordings."""

import os
import shlex
import signal
import socket
import subprocess
import sys
import tempfile
import time
import wave
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np

from voxgate.cli.connection import connected
from voxgate.errors import SetupError
from voxgate.terminal import note, say
from voxgate_client import Client, VoxgateError
from voxgate_models.arrays import RATE, Samples
from voxgate_models.synthetic import Voice

HOST = "127.0.0.1"
START_SECONDS = 120
# Numbers of synthetic voices that are clearly unlike one another.
MEMBERS = {"ada": 1, "ben": 0, "cleo": 11, "dev": 3}
STRANGER = 188
ENROLMENT_SECONDS = 30
PROBE_SECONDS = 4

COMMANDS = (
    ("voxgate identify ada.wav", "a match"),
    ("voxgate identify stranger.wav", "no match"),
    ("voxgate identify silence.wav", "retry"),
    ("voxgate verify ben ada.wav", "no match: that is not ben"),
    ("voxgate enroll eve stranger-enrolment.wav", "from now on, stranger.wav is eve"),
    ("voxgate speakers", "who is enrolled"),
    ("voxgate events", "the audit trail"),
)


def run_demo(port: int | None, samples: Path | None) -> None:
    for name in ("SIGTERM", "SIGHUP"):
        signal.signal(getattr(signal, name, signal.SIGTERM), signal.default_int_handler)
    with suppress(KeyboardInterrupt), tempfile.TemporaryDirectory(prefix="voxgate-demo-") as temporary:
        folder = Path(temporary)
        samples = _new_folder(samples or folder / "samples")
        note("Starting a throw-away server and enrolling synthetic voices...")
        port = port or _free_port()
        with _server(folder, port) as process:
            _write_samples(samples)
            key_file = folder / "data" / "admin.key"
            with _client(f"http://{HOST}:{port}", key_file, process, folder) as client:
                for speaker_id, number in MEMBERS.items():
                    recording = _save(folder / "enrolment.wav", Voice.numbered(number).say(ENROLMENT_SECONDS))
                    name = f"{speaker_id.title()}, a synthetic voice"
                    client.put_speaker(speaker_id, name=name, zones=["lobby"], metadata={"synthetic": True})
                    client.enroll(speaker_id, recording)
                _invite(client.url, key_file, samples)
            process.wait()
            raise _stopped(folder)
    note("The demo has stopped, and its data is erased.")


@contextmanager
def _server(folder: Path, port: int) -> Iterator["subprocess.Popen[bytes]"]:
    # None of the user's settings: VOXGATE_DATABASE_URL would put the synthetic voices among real ones.
    environment = {name: value for name, value in os.environ.items() if not name.upper().startswith("VOXGATE_")}
    flags = ["--data-dir", str(folder / "data"), "--host", HOST, "--port", str(port), "--workers", "1"]
    flags += ["--neural-model", "none"]  # the built-in encoder tells these voices apart, and needs no download
    with (folder / "server.log").open("wb") as log:
        command = [sys.executable, "-m", "voxgate", "serve", *flags]
        process = subprocess.Popen(command, env=environment, stdin=subprocess.DEVNULL, stdout=log, stderr=log)
    try:
        yield process
    finally:
        process.terminate()
        process.wait()


@contextmanager
def _client(url: str, key_file: Path, process: "subprocess.Popen[bytes]", folder: Path) -> Iterator[Client]:
    """The key is written after the port is bound, so nothing is sent to another program that holds the port."""
    deadline = time.monotonic() + START_SECONDS

    def pause() -> None:
        if process.poll() is not None or time.monotonic() > deadline:
            raise _stopped(folder)
        time.sleep(0.05)

    while not key_file.exists():
        pause()
    with connected(url, key_file.read_text(encoding="utf-8"), None) as client:
        while not _is_ready(client):
            pause()
        yield client


def _is_ready(client: Client) -> bool:
    try:
        client.ready()
    except VoxgateError:
        return False
    return True


def _stopped(folder: Path) -> SetupError:
    log = (folder / "server.log").read_text(errors="replace").strip().removeprefix("Error: ")
    return SetupError(f"The demo's server stopped. {log[-2000:].replace(' or --host', '')}")


def _free_port() -> int:
    with socket.create_server((HOST, 0)) as probe:
        return int(probe.getsockname()[1])


def _new_folder(folder: Path) -> Path:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        if any(folder.iterdir()):
            raise SetupError(f"{folder} is not empty. Give --samples a new folder, so that nothing is overwritten.")
    except OSError as error:
        raise SetupError(f"Cannot write to {folder}: {error.strerror}. Choose another --samples.") from error
    return folder.resolve()


def _write_samples(folder: Path) -> None:
    for name, number in (MEMBERS | {"stranger": STRANGER}).items():
        _save(folder / f"{name}.wav", Voice.numbered(number).say(PROBE_SECONDS, seed=1))
    _save(folder / "stranger-enrolment.wav", Voice.numbered(STRANGER).say(ENROLMENT_SECONDS))
    _save(folder / "silence.wav", np.zeros(PROBE_SECONDS * RATE, np.float32))


def _save(file: Path, samples: Samples) -> Path:
    with wave.open(str(file), "wb") as writer:
        writer.setparams((1, 2, RATE, 0, "NONE", ""))
        writer.writeframes((np.clip(samples, -1, 1) * 32767).astype("<i2").tobytes())
    return file


def _invite(url: str, key_file: Path, samples: Path) -> None:
    # As with `voxgate serve`, only a terminal is shown the key itself.
    key = key_file.read_text().strip() if sys.stdout.isatty() else f"$(cat {shlex.quote(str(key_file))})"
    width = max(len(command) for command, _ in COMMANDS)
    lines = [
        "",
        f"The demo is running, with {', '.join(MEMBERS)} enrolled.",
        "Their voices are synthetic: they are not people, and say nothing about accuracy.",
        "",
        "In another terminal:",
        "",
        f"  export VOXGATE_URL={url} VOXGATE_KEY={key}",
        f"  cd {shlex.quote(str(samples))}",
        "",
        *(f"  {command:{width}}  # {outcome}" for command, outcome in COMMANDS),
        "",
        f"Or open {url} and sign in with that key, to try your own voice.",
        "Press Ctrl-C to stop the demo and erase its data.",
    ]
    for line in lines:
        say(line)
