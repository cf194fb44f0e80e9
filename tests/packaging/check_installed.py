"""An installed voxgate, used from another folder. `make test-wheel` runs this, with VOXGATE_TEST_INSTALLED its venv."""

import os
import subprocess
from pathlib import Path

import httpx
import pytest

from tests.support.service import Api, LiveServer, Site, enrolment, free_port, speech

ROOT = Path(__file__).parents[2]
PACKAGES = ("app/voxgate", "client/voxgate_client", "migrations/voxgate_migrations", "models/voxgate_models")


@pytest.fixture
def venv():
    return Path(os.environ["VOXGATE_TEST_INSTALLED"]).absolute()


def files_in(folder):
    files = (file.relative_to(folder) for file in folder.rglob("*") if file.is_file())
    return {file for file in files if not any(part.startswith((".", "__pycache__")) for part in file.parts)}


@pytest.mark.parametrize("package", PACKAGES)
def test_every_file_of_a_package_is_installed(venv, package):
    [installed] = venv.glob(f"lib/*/site-packages/{Path(package).name}")
    assert files_in(installed) == files_in(ROOT / package)


def test_a_first_start_enrols_identifies_and_shows_the_console(venv, tmp_path):
    port, log = free_port(), tmp_path / "serve.log"
    environment = Site(tmp_path).environment(admin_key=None, port=port, workers=2) | {"PYTHONPATH": ""}
    command, apart = venv / "bin/voxgate", {"cwd": tmp_path, "env": environment}
    url = f"http://127.0.0.1:{port}"
    with log.open("wb") as output, httpx.Client(base_url=url, timeout=60, trust_env=False) as http:
        process = subprocess.Popen([command, "serve"], stdout=output, stderr=output, start_new_session=True, **apart)
        server = LiveServer(url, Api(http), process, log)
        try:
            server.wait_until_ready()
            key = subprocess.check_output([command, "keys", "show-admin"], text=True, **apart).strip()
            api = server.api.with_key(key)
            api.enroll("ada", enrolment(1))
            api.enroll("ben", enrolment(0))
            assert api.identify(speech(1))["speaker_id"] == "ada"
            (tmp_path / "probe.wav").write_bytes(speech(0))
            assert "ben" in subprocess.check_output([command, "identify", "probe.wav"], text=True, **apart)
            for page in ("/", "/docs"):
                assert "<title>" in http.get(page).raise_for_status().text
            assert key not in log.read_text()
        finally:
            server.kill()
