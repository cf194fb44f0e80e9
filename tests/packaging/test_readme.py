"""The README's examples, as written, against a live server."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.service import enrolment, speech

ROOT = Path(__file__).parents[2]


def blocks(language):
    return re.findall(rf"^```{language}\n(.*?)^```", (ROOT / "README.md").read_text(), re.MULTILINE | re.DOTALL)


@pytest.mark.skipif(not shutil.which("curl"), reason="needs curl")
def test_readme_examples_enrol_and_identify(sqlite_site, tmp_path):
    _, with_curl, with_command = blocks("sh")
    (tmp_path / "me.wav").write_bytes(enrolment(0))
    (tmp_path / "hello.wav").write_bytes(speech(0))
    (tmp_path / "example.py").write_text(*blocks("python"))
    (tmp_path / ".venv").symlink_to(sys.prefix)
    with sqlite_site.serve(admin_key=None) as server:
        script = f"{with_curl}\n{with_command}\n.venv/bin/python example.py".replace(
            "http://127.0.0.1:8000", server.url
        )
        environment = sqlite_site.environment(admin_key=None) | {"no_proxy": "127.0.0.1"}
        ran = subprocess.run(["bash", "-ec", script], cwd=tmp_path, env=environment, capture_output=True, text=True)
        assert ran.returncode == 0, ran.stderr
        opened = server.api.with_key((sqlite_site.data_dir / "admin.key").read_text().strip()).events()[0]
    assert (opened["key_name"], opened["zone"]) == ("Front door", "lobby")
    enrolled, end = json.JSONDecoder().raw_decode(ran.stdout)
    identified, _ = json.JSONDecoder().raw_decode(ran.stdout[end:])
    assert enrolled["status"] == "ready"
    assert (identified["decision"], identified["speaker_id"]) == ("match", "me")
    assert ran.stdout.endswith("Open for me\n")


@pytest.mark.parametrize("page", [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))], ids=lambda page: page.name)
def test_links_between_pages_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings], path
