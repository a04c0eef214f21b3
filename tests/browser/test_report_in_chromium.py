"""A report in a real browser, with no script and no network."""

import subprocess
import sys
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[2] / "examples"
REPORTS = ["lecture", "calibration", "meta_analysis"]
CUT_OFF = """() => [...document.querySelectorAll("main *")]
    .filter(each => each.scrollWidth > each.clientWidth + 1 && getComputedStyle(each).overflowX == "auto")
    .map(each => getComputedStyle(each).backgroundImage)"""
RIGHT_EDGE = """() => Math.max(...[...document.querySelectorAll("table, math, img, pre")]
    .map(each => each.getBoundingClientRect().right))"""


@pytest.fixture(scope="module", params=REPORTS)
def address(request, tmp_path_factory):
    script = EXAMPLES / f"{request.param}.bayes"
    path = tmp_path_factory.mktemp("report") / f"{request.param}.html"
    subprocess.run(
        [sys.executable, "-m", "bayeslang", script, "--report", path], check=True, capture_output=True
    )
    return path.as_uri()


@pytest.mark.parametrize("width", [340, 1200])
def test_a_report_fits_and_needs_nothing_else(browser, address, width):
    with browser.new_context(viewport={"width": width, "height": 700}, java_script_enabled=False) as context:
        page, requests = context.new_page(), []
        page.on("request", lambda request: requests.append(request.url))
        page.goto(address)
        assert [url for url in requests if not url.startswith("data:")] == [address]
        assert page.evaluate("document.documentElement.scrollWidth") == width
        assert page.get_by_role("img").first.evaluate("image => image.naturalWidth") > 600
        assert "none" not in page.evaluate(CUT_OFF), "what scrolls has a shadow to say so"
        if address.endswith("lecture.html"):
            top, bottom = (each.bounding_box() for each in page.locator("mfrac").first.locator("> *").all())
            assert top["y"] + top["height"] <= bottom["y"]


def test_a_printed_report_loses_nothing_at_the_margin(browser, address):
    width = round((210 - 2 * 18) / 25.4 * 96)  # A4, less the margins.
    with browser.new_context(viewport={"width": width, "height": 700}) as context:
        page = context.new_page()
        page.goto(address)
        page.emulate_media(media="print")
        assert page.evaluate(RIGHT_EDGE) <= width
