"""The console in headless Chromium, against `voxgate serve` on loopback, with a WAV file as the microphone."""

import os
import shutil

import pytest
from playwright.sync_api import sync_playwright

from tests.console.visitor import INSECURE_HOST, Visitor
from tests.support.service import Site

CHROMIUM_NAMES = ("chromium", "chromium-browser", "google-chrome")
FLAGS = (
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--disable-quic",
    "--disable-sync",
    "--no-proxy-server",
    f"--host-resolver-rules=MAP {INSECURE_HOST} 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    "--use-fake-device-for-media-stream",
    "--use-fake-ui-for-media-stream",
)


@pytest.fixture(scope="module")
def microphone(tmp_path_factory):
    """Chromium reads this file each time a recording starts."""
    return tmp_path_factory.mktemp("microphone") / "microphone.wav"


@pytest.fixture(scope="module")
def browser(microphone):
    path = os.environ.get("VOXGATE_TEST_CHROMIUM") or next(filter(None, map(shutil.which, CHROMIUM_NAMES)), None)
    if path is None:
        pytest.skip("Chromium is not on PATH, and VOXGATE_TEST_CHROMIUM is not set")
    is_root = hasattr(os, "geteuid") and os.geteuid() == 0
    flags = [*FLAGS, f"--use-file-for-fake-audio-capture={microphone}"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=flags, chromium_sandbox=not is_root)


@pytest.fixture(scope="module")
def server(browser, tmp_path_factory):
    with Site(tmp_path_factory.mktemp("site")).serve() as server:
        yield server


@pytest.fixture
def visitor(browser, server, microphone):
    """Every test also fails on an uncaught error or a breach of the content security policy."""
    with browser.new_context() as context:
        visitor = Visitor(context.new_page(), server.url, microphone)
        yield visitor
        assert visitor.faults == []
