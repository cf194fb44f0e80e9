import shutil
import subprocess
from pathlib import Path

ROOT = Path(__file__).parents[2]
# In place of the environment's programs. Its pip has no ONNX Runtime to install.
PROGRAM = """#!/bin/sh
case "$*" in *neural*) exit 1;; esac
echo "ran $(basename "$0") $*"
"""


def test_run_serves_where_onnx_runtime_has_no_build(tmp_path):
    for name in ("Makefile", "pyproject.toml", "requirements.lock"):
        shutil.copy(ROOT / name, tmp_path)
    (programs := tmp_path / "venv/bin").mkdir(parents=True)
    for name in ("pip", "python", "voxgate"):
        (programs / name).write_text(PROGRAM)
        (programs / name).chmod(0o755)
    ran = subprocess.run(
        ["make", "--silent", "run", "VENV=venv", "ARGS="], cwd=tmp_path, capture_output=True, text=True
    )
    assert ran.returncode == 0 and "--editable .\nran voxgate serve" in ran.stdout
