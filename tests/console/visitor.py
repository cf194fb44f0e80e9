"""Someone at the console, who finds things by their labels."""

import numpy as np
from playwright.sync_api import expect

from tests.support.audio import wav
from tests.support.service import ADMIN_KEY
from voxgate_models.arrays import RATE

# Chromium maps it to loopback, but treats it as any other http:// address.
INSECURE_HOST = "voxgate.test"
PATIENCE_MS = 30_000
REPORT_VIOLATIONS = "addEventListener('securitypolicyviolation', (event) => reportError(event.violatedDirective))"


class Visitor:
    def __init__(self, page, url, microphone):
        self.page, self.url, self.microphone = page, url, microphone
        self.faults = []
        page.add_init_script(REPORT_VIOLATIONS)
        page.on("pageerror", lambda error: self.faults.append(error.message))

    def sign_in(self, key=ADMIN_KEY):
        self.page.goto(self.url)
        self.type("Key", key)
        self.press("Sign in")

    def open(self, link):
        self.page.get_by_role("link", name=link, exact=True).last.click()

    def type(self, label, text):
        self.page.get_by_label(label, exact=True).fill(text)

    def press(self, button):
        self.page.get_by_role("button", name=button, exact=True).click()

    def say(self, samples):
        """Chromium plays the file in a loop, so it ends with enough silence for the recording to stop."""
        self.microphone.write_bytes(wav(np.pad(samples, (0, 5 * RATE))))
        self.press("Record")

    def choose_file(self, clip):
        self.page.get_by_label("browse").set_input_files({"name": "clip.wav", "mimeType": "audio/wav", "buffer": clip})

    def sees(self, text, within="body"):
        expect(self.page.locator(within)).to_contain_text(text, timeout=PATIENCE_MS)
