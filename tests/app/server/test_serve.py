import json
import os
import pty
import shlex
import socket
import subprocess
import sys

import httpx

from tests.support.service import enrolment, free_port, speech, wait_until


def test_enrolment_survives_a_kill_after_its_201(site):
    with site.serve() as server:
        server.api.enroll("alice", enrolment(1))
        server.kill()
    with site.app() as api:
        assert api.identify(speech(1))["speaker_id"] == "alice"


def test_replicas_that_start_together_migrate_once_and_stop_gracefully(site):
    with site.serve(ready=False, workers=2) as first, site.serve(ready=False) as second:
        for server in (first, second):
            server.wait_until_ready()
        first.api.enroll("alice", enrolment(1))
        assert second.api.identify(speech(1))["speaker_id"] == "alice"
        assert len(second.api.events(kind="key.created")) == 1
        first.process.terminate()
        assert first.process.wait(30) == 0 and "Traceback" not in first.log.read_text()


def test_workers_leave_with_a_killed_supervisor_and_free_the_port(sqlite_site):
    def port_is_free():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) != 0

    port = free_port()
    with sqlite_site.serve(workers=2, port=port) as server:
        server.process.kill()
        wait_until(port_is_free)


def test_generated_admin_key_stays_out_of_the_log_and_the_logged_command_shows_it(sqlite_site):
    with sqlite_site.serve(admin_key=None) as server:
        advice = next(json.loads(line) for line in server.log.read_text().splitlines() if "show-admin" in line)
        command = shlex.split(advice["message"].partition("run: voxgate ")[2])
        key = sqlite_site.command(*command, admin_key=None, data_dir=None).stdout.strip()
        assert server.api.with_key(key).read("/v1/speakers")["items"] == []
        assert key not in server.log.read_text()


def test_first_start_in_a_terminal_prints_a_curl_line_that_works(sqlite_site):
    screen, terminal = pty.openpty()
    environment = sqlite_site.environment(admin_key=None, port=free_port(), workers=1)
    with subprocess.Popen([sys.executable, "-m", "voxgate", "serve"], env=environment, stdout=terminal) as process:
        os.close(terminal)
        try:
            with os.fdopen(screen) as lines, httpx.Client(trust_env=False, timeout=60) as http:
                _, _, header, url = shlex.split(next(line for line in lines if "curl" in line))
                assert http.get(url, headers=[header.split(": ")]).status_code == 200
        finally:
            process.kill()


def test_bad_settings_stop_the_start_with_one_clear_line(sqlite_site, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        for settings, complaint in (
            ({"admin_key": "hunter2"}, "VOXGATE_ADMIN_KEY"),
            ({"database_url": "hunter2"}, "VOXGATE_DATABASE_URL"),
            ({"background_model": tmp_path / "absent.npz"}, "absent.npz"),
            ({"port": taken.getsockname()[1]}, "--port"),
        ):
            result = sqlite_site.command("serve", **{"port": free_port()} | settings)
            assert result.returncode == 2 and complaint in result.stderr
            assert "Traceback" not in result.stderr and "hunter2" not in result.stderr


def test_help_imports_nothing_heavy():
    script = "import sys, voxgate.cli; voxgate.cli.build_cli(); print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert not {"numpy", "sqlalchemy", "fastapi", "pydantic"} & set(modules)
