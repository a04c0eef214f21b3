"""The example application in a real browser: `pytest tests/browser`, with the `browser` dependency group."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

APP = Path(__file__).parents[2] / "examples" / "webapp" / "app.py"
QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]


@pytest.fixture(scope="module")
def address():
    """Starts the application as its README does, on a free port."""
    with subprocess.Popen(
        [sys.executable, APP, "0"], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True
    ) as server:
        try:
            yield next(
                found[0] for line in server.stderr if (found := re.search(r"http://127\.0\.0\.1:\d+", line))
            )
        finally:
            server.terminate()


@pytest.fixture(scope="module")
def browser():
    chromium = os.environ.get("CHROMIUM") or shutil.which("chromium") or shutil.which("chromium-browser")
    assert chromium, "put chromium on PATH, or its path in CHROMIUM"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=QUIET)


@pytest.fixture
def page(browser, address):
    # Without the page's own policy, so that escaping alone must stop a visitor's script.
    with browser.new_context(bypass_csp=True) as context:
        page = context.new_page()
        page.goto(address)
        yield page


def submit(page, script):
    page.get_by_label("Script").fill(script)
    with page.expect_navigation():
        page.get_by_role("button", name="Run").click()


def test_the_first_page_has_answers_and_a_plot(page):
    expect(page.get_by_text("P(rate[B] > rate[A])")).to_be_visible()
    assert page.get_by_role("img").evaluate("image => image.naturalWidth") > 600


def test_an_edited_script_is_answered(page):
    submit(page, "prior p ~ beta(1, 1)\nobserve 4 of 18\nprob p <= 0.5")
    expect(page.get_by_text("129813/131072")).to_be_visible()


def test_an_error_shows_its_place_and_keeps_the_script(page):
    script = "\nprior p ~ beta(1, 1)\nobserve 19 of 18"
    submit(page, script)
    expect(page.get_by_role("alert")).to_contain_text("script:3:9")
    expect(page.get_by_label("Script")).to_have_value(script)


def test_a_visitors_markup_stays_text(page):
    markup = "</textarea><img src=x onerror=document.title=1><script>document.title=2</script>"
    submit(page, f'prior x ~ {{"{markup}", b}}\nposterior x\nprint "{markup}"\nprob x = "{markup}!"')
    expect(page.get_by_role("cell", name=markup)).to_be_visible()
    expect(page.get_by_role("alert")).to_contain_text("<img src=x")
    assert page.locator("img, script").count() == 0
    assert page.title() == "bayeslang"
