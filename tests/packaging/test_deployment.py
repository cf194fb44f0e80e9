"""What can be checked of the deployment files without a container engine."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from tests.support.service import free_port
from voxgate.settings import Settings

ROOT = Path(__file__).parents[2]
SERVICES = yaml.safe_load((ROOT / "docker-compose.yml").read_text())["services"]
DEPLOYMENT = next(yaml.safe_load_all((ROOT / "deploy/kubernetes.yaml").read_text()))["spec"]


def make_password(folder):
    shell, flags, script, name, _owner = SERVICES["database-password"]["command"]
    folder.mkdir(exist_ok=True)
    subprocess.run([shell, flags, script.replace("$$", "$"), name, str(os.getuid())], cwd=folder, check=True)
    return (folder / "password").read_text()


def health(port):
    environment = os.environ | {"VOXGATE_PORT": str(port)}
    return subprocess.run([sys.executable, ROOT / "deploy/healthcheck.py"], env=environment, capture_output=True)


def test_each_installation_gets_a_private_database_password_and_keeps_it(tmp_path):
    password = make_password(tmp_path / "one")
    assert len(password) == 64
    assert make_password(tmp_path / "one") == password != make_password(tmp_path / "other")
    assert (tmp_path / "one/pgpass").read_text() == f"*:*:*:voxgate:{password}\n"
    assert {file.stat().st_mode & 0o777 for file in (tmp_path / "one").iterdir()} == {0o600}


def test_ports_are_published_on_loopback_alone():
    ports = {name: service["ports"] for name, service in SERVICES.items() if "ports" in service}
    assert ports.keys() == {"voxgate", "proxy"}
    assert all(port.startswith("127.0.0.1:") for published in ports.values() for port in published)


def test_the_database_never_sees_the_keys():
    holders = {name for name, service in SERVICES.items() if any(v.startswith("keys:") for v in service["volumes"])}
    assert holders == {replica.split(":")[0] for replica in SERVICES["proxy"]["environment"]["REPLICAS"].split()}


def test_deployments_set_only_settings_that_exist():
    [container] = DEPLOYMENT["template"]["spec"]["containers"]
    names = {variable["name"] for variable in container["env"]} | SERVICES["voxgate"]["environment"].keys()
    assert names - {"PGPASSFILE"} <= {f"VOXGATE_{name.upper()}" for name in Settings.model_fields}


def test_the_health_check_follows_readiness(sqlite_site):
    port = free_port()
    with sqlite_site.serve(port=port):
        assert health(port).returncode == 0
        sqlite_site.sql("UPDATE alembic_version SET version_num = 'newer'")
        not_ready = health(port)
        assert not_ready.returncode == 1 and b"503" in not_ready.stderr
    stopped = health(port)
    assert stopped.returncode == 1 and b"No answer" in stopped.stderr


@pytest.mark.parametrize(("status", "kept"), [(0, "new"), (2, "old")])
def test_documented_backup_command_keeps_the_last_backup_unless_it_succeeds(tmp_path, status, kept):
    page = (ROOT / "docs/deployment.md").read_text().replace("\\\n", "")
    (command,) = [line for line in page.splitlines() if "voxgate backup -" in line]
    (tmp_path / "voxgate.backup").write_text("old")
    stand_ins = f"docker() {{ printf new; return {status}; }}; sync() {{ :; }}"
    subprocess.run(["bash", "-c", f"{stand_ins}; {command}"], cwd=tmp_path)
    assert (tmp_path / "voxgate.backup").read_text() == kept
