"""Time the console's pages in headless Chromium, from a click until the page has its data."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager

from playwright.sync_api import Browser, sync_playwright

from benchmarks.support.meter import Meter
from tests.console.conftest import CHROMIUM_NAMES, FLAGS
from tests.console.visitor import Visitor

PAGES = ("try", "people", "people/{speaker_id}", "subgroups", "events", "keys", "enrol/{speaker_id}", "enrol")
IS_SHOWN = "document.querySelector('main h1') && !document.querySelector('.loading')"
OPEN = f"""async (hash) => {{
  const changed = new Promise((resolve) => addEventListener("hashchange", resolve, {{ once: true }}));
  location.hash = hash;
  await changed;
  for (let frame = 0; frame < 600 && !({IS_SHOWN}); frame++) await new Promise(requestAnimationFrame);
  return Boolean({IS_SHOWN}) && !document.querySelector('[role=alert]');
}}"""


@contextmanager
def chromium() -> Iterator[Browser | None]:
    path = next(filter(None, map(shutil.which, CHROMIUM_NAMES)), None)
    if path is None:
        print("The console is skipped: Chromium is not on PATH.")
        yield None
        return
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=FLAGS, chromium_sandbox=os.geteuid() != 0)


def time_pages(meter: Meter, browser: Browser, speaker_id: str) -> None:
    with browser.new_context() as context:
        visitor = Visitor(context.new_page(), meter.server.url, microphone=None)
        with meter.timing("Console: load and sign in"):
            visitor.sign_in()
            visitor.page.locator("main h1").wait_for()
        for page in PAGES:
            with meter.timing(f"Console: {page}"):
                assert visitor.page.evaluate(OPEN, f"#/{page.format(speaker_id=speaker_id)}"), page
        assert not visitor.faults, visitor.faults
