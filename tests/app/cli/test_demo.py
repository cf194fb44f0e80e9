import os
import re
import shlex
import subprocess
import sys
from itertools import takewhile
from pathlib import Path


def test_demos_commands_do_what_it_says_and_it_leaves_only_the_samples(offline, monkeypatch, tmp_path):
    own_database = tmp_path / "own.db"
    environment = os.environ | {"TMPDIR": str(tmp_path), "VOXGATE_DATABASE_URL": f"sqlite:///{own_database}"}
    command = [sys.executable, "-m", "voxgate", "demo", "--samples", "kept"]
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as demo:
        try:
            invitation = "".join(takewhile(lambda line: "Ctrl-C" not in line, demo.stdout))
            url, key_file = re.search(r"VOXGATE_URL=(\S+) VOXGATE_KEY=\$\(cat (.+)\)", invitation).groups()
            monkeypatch.setenv("VOXGATE_URL", url)
            monkeypatch.setenv("VOXGATE_KEY", Path(shlex.split(key_file)[0]).read_text())
            monkeypatch.chdir("kept")
            runs = [offline(*line.split()) for line in re.findall(r"^  voxgate (.+?) +#", invitation, re.MULTILINE)]
            assert [ran.status for ran in runs] == [0, 1, 3, 1, 0, 0, 0]
            assert runs[5].out.count("a synthetic voice") == 4
            assert offline("identify", "stranger.wav").out.startswith("Match: eve")
        finally:
            demo.terminate()
    assert demo.returncode == 0 and [path.name for path in tmp_path.iterdir()] == ["kept"]


def test_demo_overwrites_no_files(offline, tmp_path):
    (tmp_path / "ada.wav").write_text("mine")
    command = [sys.executable, "-m", "voxgate", "demo", "--samples", "."]
    ran = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert ran.returncode == 2 and "not empty" in ran.stderr and (tmp_path / "ada.wav").read_text() == "mine"
