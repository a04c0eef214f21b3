import os
import shutil

import pytest
from playwright.sync_api import sync_playwright

QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]


@pytest.fixture(scope="session")
def browser():
    chromium = os.environ.get("CHROMIUM") or shutil.which("chromium") or shutil.which("chromium-browser")
    assert chromium, "put chromium on PATH, or its path in CHROMIUM"
    with sync_playwright() as playwright:
        # People's browsers keep the page that they leave, which Playwright would turn off.
        yield playwright.chromium.launch(
            executable_path=chromium, args=QUIET, ignore_default_args=["--disable-back-forward-cache"]
        )
