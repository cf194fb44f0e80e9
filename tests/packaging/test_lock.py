import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parents[2]
LOCK = (ROOT / "requirements.lock").read_text()


def requirements_on(python, lines):
    environment = {"python_version": python, "python_full_version": f"{python}.0"}
    requirements = (Requirement(line) for line in lines if not line.startswith("#"))
    return {canonicalize_name(r.name): r for r in requirements if not r.marker or r.marker.evaluate(environment)}


@pytest.mark.parametrize("python", ["3.11", "3.12", "3.13"])
def test_the_lock_pins_every_dependency_within_its_range(python):
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    extras = project["optional-dependencies"]
    pins = requirements_on(python, LOCK.splitlines())
    for name, wanted in requirements_on(python, project["dependencies"] + extras["neural"] + extras["dev"]).items():
        assert name in pins, "run `make lock`"
        [pin] = pins[name].specifier
        assert pin.operator == "==" and pin.version in wanted.specifier, "run `make lock`"


def test_the_lock_names_no_host_and_leaves_out_pytorch():
    assert "://" not in LOCK
    assert "torch" not in requirements_on("3.11", LOCK.splitlines())
