"""The shared recordings and the peer's model, which live outside the repository."""

import os
from pathlib import Path

import pytest


def shared(name):
    path = Path(os.environ.get("VOXGATE_SHARED", Path(__file__).parents[3] / "shared")) / name
    if not path.exists():
        pytest.skip(f"needs {path}: set VOXGATE_SHARED")
    return path
